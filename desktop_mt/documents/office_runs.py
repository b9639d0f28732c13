"""The runs of a Word or PowerPoint paragraph or an Excel string, which are all built alike."""

import copy
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby

from lxml import etree

from desktop_mt.documents.inline import Item, Paragraph, Styled
from desktop_mt.safe_xml import XML, Element, local_name

_WRAPPERS = (
    "hyperlink",
    "ins",
    "moveTo",
    "smartTag",
    "sdt",
    "sdtContent",
    "customXml",
    "dir",
    "bdo",
)
_BREAKS = ("br", "cr", "tab", "ptab")
_WORDS = ("drawing", "pict", "object", "sym", "fld", "fldSimple", "oMath", "oMathPara", "m")
_HYPHENS = {"noBreakHyphen": "-", "softHyphen": ""}
_FIRST, _LAST = ("Pr",), ("endParaRPr", "rPh", "phoneticPr", "extLst")
_PROOFING = ("lang", "noProof", "dirty", "err", "altLang", "smtClean")


@dataclass(frozen=True, eq=False)
class _Format:
    """A run's properties element, if it has one."""

    properties: Element = None

    @property
    def key(self) -> str:
        """Equal for runs that look alike. Editors split runs over spelling marks."""
        if self.properties is None:
            return ""
        return "".join(
            f"{local_name(element)}{attributes}"
            * bool(attributes or element is not self.properties)
            for element in self.properties.iter()
            if local_name(element) not in _PROOFING
            for attributes in [sorted(i for i in element.items() if i[0] not in _PROOFING)]
        )


def _is_content(element: Element) -> bool:
    return not local_name(element).endswith(_FIRST) and local_name(element) not in _LAST


def read_runs(container: Element) -> Paragraph:
    """The commonest format wraps the whole, and each other format is a stretch inside it."""
    pieces = list(_pieces(container))
    lengths: Counter[str] = Counter()
    for form, node in pieces:
        if form and isinstance(node, str):
            lengths[form.key] += len(node)
    usual = lengths.most_common(1)[0][0] if lengths else ""
    base = next((form for form, _ in pieces if form and form.key == usual), _Format())
    keys, key = [], usual
    for form, node in pieces:  # an anchor must not cut a stretch in two
        is_anchor = isinstance(node, Item) and node.role == "anchor"
        keys.append(key := form.key if form else key if is_anchor else usual)
    nodes: list[str | Item | Styled] = []
    for key, group in groupby(zip(keys, pieces, strict=True), key=lambda keyed: keyed[0]):
        forms, children = zip(*(piece for _, piece in group), strict=True)
        nodes += children if key == usual else [Styled(forms[0], None, children)]
    return [Styled(base, None, nodes)]


def _pieces(container: Element) -> Iterator[tuple[_Format | None, str | Item | Styled]]:
    children = [child for child in container if _is_content(child)]
    index = 0
    while index < len(children):
        child, name = children[index], local_name(children[index])
        if length := _field_length(children, index):
            yield None, _field(container, children[index : index + length])
        elif name == "t":
            yield _Format(), child.text or ""
        elif name == "r":
            yield from _run(child)
        elif name in _WRAPPERS:
            yield None, Styled(child, None, read_runs(child))
        elif name != "proofErr":
            yield None, _item([child], name)
        index += length or 1


def _item(elements: list[Element], name: str) -> Item:
    is_break = name in (*_BREAKS, "fldChar", "instrText")
    return Item(elements, "break" if is_break else "word" if name in _WORDS else "anchor")


def _run(run: Element) -> Iterator[tuple[_Format | None, str | Item]]:
    form = _Format(run.find("{*}rPr"))
    for part in filter(_is_content, run):
        name = local_name(part)
        if name == "t" or name in _HYPHENS:
            yield form, _HYPHENS.get(name, part.text or "")
        else:
            yield None, _item([_RunPart(form, part)], name)


@dataclass(frozen=True, eq=False)
class _RunPart:
    form: _Format
    element: Element


def _field_marks(element: Element) -> list[str]:
    marks = element.iterchildren("{*}fldChar")
    return [value for mark in marks for key, value in mark.items() if key.endswith("fldCharType")]


def _field_length(children: list[Element], start: int) -> int:
    """How many children a Word field that begins here takes up; 0 if none ends in the paragraph."""
    if _field_marks(children[start])[:1] != ["begin"] or children[start].find("{*}t") is not None:
        return 0
    depth = 0
    for index in range(start, len(children)):
        marks = _field_marks(children[index])
        depth += marks.count("begin") - marks.count("end")
        if depth == 0:
            return index - start + 1
    return 0


def _field(container: Element, runs: list[Element]) -> Item | Styled:
    """A link's text is translated. Other fields are worked out by Word, and stay."""
    code = "".join(text.text or "" for run in runs for text in run.iter("{*}instrText"))
    shown = next((i + 1 for i, run in enumerate(runs) if "separate" in _field_marks(run)), 0)
    if not (shown and code.strip().startswith("HYPERLINK")):
        return Item(runs, "word" if shown or "PAGE" in code else "anchor")
    inner = etree.Element(container.tag, nsmap=container.nsmap)
    inner.extend(map(copy.deepcopy, runs[shown:-1]))
    return Styled(runs[:shown], runs[-1:], read_runs(inner))


def write_runs(container: Element, paragraph: Paragraph) -> None:
    old = list(container)
    bare = any(local_name(child) == "t" for child in old)
    container[:] = [
        child for child in old if not _is_content(child) and local_name(child) not in _LAST
    ]
    _write(container, paragraph, None if bare else _Format())
    container.extend(child for child in old if local_name(child) in _LAST)


def _write(parent: Element, paragraph: Paragraph, form: _Format | None) -> None:
    """Without a format, text goes straight into the parent, as in a plain Excel string."""
    namespace = parent.tag.removesuffix(local_name(parent))

    def new_run(form: _Format) -> Element:
        run = etree.SubElement(parent, namespace + "r")
        run.extend([] if form.properties is None else [copy.deepcopy(form.properties)])
        return run

    for node in paragraph:
        if isinstance(node, str):
            text = etree.SubElement(new_run(form) if form else parent, namespace + "t")
            text.text = node
            if node != node.strip() and "drawingml" not in namespace:
                text.set(f"{XML}space", "preserve")
        elif isinstance(node, Item):
            for part in node.payload:
                if isinstance(part, _RunPart):
                    new_run(part.form).append(part.element)
                else:
                    parent.append(part)
        elif isinstance(node.opening, _Format):
            _write(parent, node.children, form and node.opening)
        elif isinstance(node.opening, list):
            parent.extend(node.opening)
            _write(parent, node.children, form)
            parent.extend(node.closing)
        else:
            parent.append(node.opening)
            write_runs(node.opening, node.children)
