"""XML from elsewhere. External entities are never loaded."""

from collections.abc import Iterator
from contextlib import contextmanager
from io import BytesIO
from typing import IO, Any, TypeAlias

from lxml import etree

from desktop_mt.errors import UserError

Element: TypeAlias = Any
XML = "{http://www.w3.org/XML/1998/namespace}"
_SAFE: dict[str, Any] = {"resolve_entities": "internal", "load_dtd": False, "no_network": True}


def local_name(element: Element) -> str:
    return element.tag.rpartition("}")[2] if isinstance(element.tag, str) else ""


@contextmanager
def _explained(name: str) -> Iterator[None]:
    try:
        yield
    except etree.XMLSyntaxError as error:
        raise UserError(
            f"{name} is damaged, or uses external entities, which are never loaded ({error.msg})."
        ) from error


def parse_xml(data: bytes, name: str) -> Element:
    with _explained(name):
        return etree.parse(BytesIO(data), etree.XMLParser(**_SAFE)).getroot()


def stream_xml(file: IO[bytes], name: str, wanted: list[str]) -> Iterator[Element]:
    """Each element with one of these names. It is freed once the caller has seen it."""
    with _explained(name):
        for _, element in etree.iterparse(file, tag=[f"{{*}}{tag}" for tag in wanted], **_SAFE):
            yield element
            element.clear()
            while element.getprevious() is not None:
                del element.getparent()[0]


def serialise(root: Element) -> bytes:
    tree = root.getroottree()
    standalone = tree.docinfo.standalone or None
    return etree.tostring(tree, encoding="UTF-8", xml_declaration=True, standalone=standalone)
