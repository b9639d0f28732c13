"""PO and XLIFF: empty targets are filled and marked for review, and the others are left alone."""

import copy
import re
from collections.abc import Iterator, Sequence

from lxml import etree

from desktop_mt.corpus.localisation import parse_po, xliff_languages
from desktop_mt.documents.inline import Document, Item, Paragraph, Styled, Tag, markup, nest
from desktop_mt.errors import UserError
from desktop_mt.safe_xml import Element, local_name, parse_xml, serialise
from desktop_mt.text.decoding import decode_text
from desktop_mt.text.languages import Direction, known_code

_WRAPPERS = ("g", "pc", "mrk")
_OPENERS, _CLOSERS = ("bpt", "bx", "sc"), ("ept", "ex", "ec")


def read_po(data: bytes, name: str) -> Document:
    catalogue = parse_po(decode_text(data, name), name)
    empty = [e for e in catalogue if not (e.obsolete or e.msgstr or any(e.msgstr_plural.values()))]
    paragraphs = [_lines(text) for entry in empty for text in (entry.msgid, entry.msgid_plural)]

    def render(translated: Sequence[Paragraph], direction: Direction) -> bytes:
        texts = (markup(paragraph, str) for paragraph in translated)
        for entry, singular, plural in zip(empty, texts, texts, strict=True):
            if entry.msgid_plural:
                forms = entry.msgstr_plural or range(2)
                entry.msgstr_plural = {form: plural if form else singular for form in forms}
            else:
                entry.msgstr = singular
            entry.flags += [] if entry.fuzzy else ["fuzzy"]
        catalogue.metadata["Language"] = catalogue.metadata.get("Language") or direction.target
        catalogue.metadata["Content-Type"] = "text/plain; charset=UTF-8"
        return str(catalogue).encode()

    return Document(paragraphs, render, (None, known_code(catalogue.metadata.get("Language", ""))))


def _lines(text: str) -> Paragraph:
    """A message's line breaks are part of the program's layout, so they all stay."""
    return [Item(part, "break") if part == "\n" else part for part in re.split("(\n)", text)]


def read_xliff(data: bytes, name: str) -> Document:
    root = parse_xml(data, name)
    if local_name(root) != "xliff":
        raise UserError(f"{name} is not XLIFF: its root element is {local_name(root)}.")
    sources = [s for s in root.iter("{*}source") if _needs_target(s.getparent())]
    paragraphs = [nest(_tokens(source)) for source in sources]

    def render(translated: Sequence[Paragraph], direction: Direction) -> bytes:
        for source, paragraph in zip(sources, translated, strict=True):
            unit = source.getparent()
            if (target := unit.find("{*}target")) is None:
                target = etree.Element(source.tag.removesuffix("source") + "target")
                before = next(unit.iterchildren("{*}seg-source"), source)
                before.addnext(target)
                target.tail = before.tail
            target.text, target[:] = None, []
            _write(target, paragraph)
            if local_name(unit) == "segment":
                unit.attrib.update({"state": "translated", "subState": "desktop-mt:needs-review"})
                root.set("trgLang", root.get("trgLang") or direction.target)
            else:
                target.set("state", "needs-review-translation")
                for file in unit.iterancestors("{*}file"):
                    file.set("target-language", file.get("target-language") or direction.target)
        return serialise(root)

    source, target = xliff_languages(sources[0]) if sources else ("", "")
    return Document(paragraphs, render, (source or None, target or None))


def _needs_target(unit: Element) -> bool:
    target = unit.find("{*}target")
    setting = next(filter(None, (e.get("translate") for e in (unit, *unit.iterancestors()))), "yes")
    is_empty = target is None or not "".join(target.itertext()).strip()
    return local_name(unit) in ("trans-unit", "segment") and setting != "no" and is_empty


def _tokens(element: Element) -> Iterator[str | Item | Styled | Tag]:
    yield element.text or ""
    for child in element:
        name = local_name(child)
        protected = name and (child.get("mtype") == "protected" or child.get("translate") == "no")
        if name in _WRAPPERS and not protected:
            yield Styled(child, None, nest(_tokens(child)))
        elif name in _OPENERS + _CLOSERS:
            pair = child.get("rid") or child.get("startRef") or child.get("id")
            yield Tag(pair, name in _OPENERS, child)
        else:
            yield Item(child, "word" if name else "anchor")
        yield child.tail or ""


def _write(parent: Element, paragraph: Paragraph) -> None:
    for node in paragraph:
        if isinstance(node, str):
            if len(parent):
                parent[-1].tail = (parent[-1].tail or "") + node
            else:
                parent.text = (parent.text or "") + node
        elif isinstance(node, Item):
            parent.append(copy.deepcopy(node.payload))
            parent[-1].tail = None
        elif node.closing is None:
            _write(etree.SubElement(parent, node.opening.tag, node.opening.attrib), node.children)
        else:
            _write(
                parent, [Item(node.opening, "anchor"), *node.children, Item(node.closing, "anchor")]
            )
