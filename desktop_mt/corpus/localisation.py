"""The files of translators' tools: TMX, TBX, XLIFF and PO."""

from collections.abc import Callable, Iterator
from typing import IO

import polib

from desktop_mt.corpus.table import SOURCE, TARGET, Row, Table
from desktop_mt.errors import UserError
from desktop_mt.safe_xml import XML, Element, local_name, stream_xml
from desktop_mt.text.languages import known_code

_NATIVE_CODE = {"bpt", "ept", "it", "ph", "ut"}
_UNITS = ["tu", "termEntry", "conceptEntry", "trans-unit", "segment"]
_UNFINISHED = ("new", "needs-translation", "needs-review-translation", "desktop-mt:needs-review")


def _code(label: str | None, otherwise: str) -> str:
    return (
        (known_code(label) or label.lower().replace("_", "-").partition("-")[0])
        if label
        else otherwise
    )


def read_xml(file: IO[bytes], name: str, on_unit: Callable[[], None]) -> Table:
    columns: dict[str, int] = {}
    rows = []
    for unit in stream_xml(file, name, ["header", *_UNITS]):
        if local_name(unit) == "header":
            if (source := unit.get("srclang", "*all*")) != "*all*":
                columns.setdefault(_code(source, SOURCE), len(columns))
            continue
        on_unit()
        texts: dict[int, str] = {}
        for language, text in _variants(unit):
            texts.setdefault(columns.setdefault(language, len(columns)), text)
        rows.append(Row(unit.sourceline, [texts.get(column, "") for column in range(len(columns))]))
    if not rows:
        raise UserError(f"{name} has no translation units. It should be TMX, TBX or XLIFF.")
    return Table(rows, {column: language for language, column in columns.items()})


def _variants(unit: Element) -> Iterator[tuple[str, str]]:
    if local_name(unit) in ("trans-unit", "segment"):
        source, target = xliff_languages(unit)
        yield source or SOURCE, _text(unit.find("{*}source"))
        translated = unit.find("{*}target")
        state = (
            unit.get("subState")
            if translated is None
            else translated.get("state", unit.get("subState"))
        )
        yield target or TARGET, "" if state in _UNFINISHED else _text(translated)
        return
    for variant in unit.iterchildren("{*}tuv", "{*}langSet", "{*}langSec"):
        text = _text(next(variant.iter("{*}seg", "{*}term"), None))
        yield _code(variant.get(f"{XML}lang") or variant.get("lang"), SOURCE), text


def xliff_languages(element: Element) -> tuple[str, str]:
    """The source and target that apply to an element; empty where the file does not say."""
    attributes = {
        k: v for holder in element.iterancestors("{*}file", "{*}xliff") for k, v in holder.items()
    }
    return (
        _code(attributes.get("source-language") or attributes.get("srcLang"), ""),
        _code(attributes.get("target-language") or attributes.get("trgLang"), ""),
    )


def _text(element: Element) -> str:
    if element is None:
        return ""
    parts = [element.text or ""]
    for child in element:
        if local_name(child) in _NATIVE_CODE:
            parts.append(" " if "<br" in (child.text or "") else "")
        elif local_name(child):
            parts.append(_text(child))
        parts.append(child.tail or "")
    return "".join(parts)


def parse_po(text: str, name: str) -> polib.POFile:
    try:
        # polib would take a text without a line break for the name of a file to open.
        return polib.pofile(text + "\n", wrapwidth=0)
    except (OSError, ValueError) as error:
        raise UserError(f"{name} is damaged: {error}.") from error


def read_po(text: str, name: str) -> Table:
    catalogue = parse_po(text, name)
    rows = []
    for entry in catalogue:
        forms = [] if entry.fuzzy else [*entry.msgstr_plural.values()] or [entry.msgstr]
        if not entry.obsolete:
            rows.append(Row(entry.linenum or 1, [entry.msgid, *forms[:1]]))
            if entry.msgid_plural and len(forms) > 1:
                rows.append(Row(entry.linenum or 1, [entry.msgid_plural, forms[1]]))
    return Table(rows, {0: SOURCE, 1: _code(catalogue.metadata.get("Language"), TARGET)})
