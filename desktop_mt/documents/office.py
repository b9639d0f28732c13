"""Word, PowerPoint and Excel files. Parts without text are copied as they are."""

import io
import re
import zipfile
from collections.abc import Sequence

from desktop_mt.archives import open_archive
from desktop_mt.documents.inline import Document, Paragraph, plain_text
from desktop_mt.documents.office_runs import read_runs, write_runs
from desktop_mt.errors import UserError
from desktop_mt.safe_xml import Element, parse_xml, serialise
from desktop_mt.text.languages import Direction

_WITH_TEXT = re.compile(
    r"(?:word/(?:document|header|footer|footnotes|endnotes|comments)"
    r"|ppt/(?:slides/slide|notesSlides/notesSlide)"
    r"|xl/(?:sharedStrings|worksheets/sheet|tables/table|drawings/drawing)"
    r"|\w+/(?:charts/chart|diagrams/(?:data|drawing)))\d*\.xml"
)


def read_office(data: bytes, name: str) -> Document:
    with open_archive(io.BytesIO(data), name) as archive:
        names = [member for member in archive.namelist() if _WITH_TEXT.fullmatch(member)]
        parts = {member: parse_xml(archive.read(member), name) for member in names}
    if not parts:
        raise UserError(f"{name} is damaged, or is not an Office document: it has no content.")
    in_formulas = _strings_in_formulas(parts)
    found = [
        (member, element, paragraph)
        for member, root in parts.items()
        for element in root.iter("{*}p", "{*}si", "{*}is")
        if (text := plain_text(paragraph := read_runs(element))).strip()
        and text.casefold() not in in_formulas
    ]

    def render(translated: Sequence[Paragraph], _: Direction) -> bytes:
        columns = [c for root in parts.values() for c in root.iter("{*}tableColumn")]
        changes = [
            (*old, new) for old, new in zip(found, translated, strict=True) if new is not old[2]
        ]
        headers = _rename_columns(
            columns,
            {plain_text(old): plain_text(new) for *_, old, new in changes} if columns else {},
        )
        changed = {member for member in parts if "/tables/" in member and headers}
        for member, element, old, new in changes:
            if not headers or headers.get(plain_text(old), True):
                write_runs(element, new)
                changed.add(member)
        result = io.BytesIO()
        with open_archive(io.BytesIO(data), name) as archive, zipfile.ZipFile(result, "w") as copy:
            for info in archive.infolist():
                is_changed = info.filename in changed
                copy.writestr(
                    info, serialise(parts[info.filename]) if is_changed else archive.read(info)
                )
        return result.getvalue()

    return Document([paragraph for *_, paragraph in found], render)


def _strings_in_formulas(parts: dict[str, Element]) -> set[str]:
    """Cells that a formula or a drop-down list compares by their text must keep that text."""
    strings: set[str] = set()
    for member, root in parts.items():
        for formula in (
            root.iter("{*}f", "{*}formula", "{*}formula1") if member.startswith("xl/") else ()
        ):
            for quoted, column in re.findall(r'"([^"]+)"|\[@?([^\[\]]+)\]', formula.text or ""):
                options = quoted.split(",") if formula.tag.endswith("1") else [quoted, column]
                strings.update(option.casefold() for option in options)
    return strings


def _rename_columns(columns: list[Element], translations: dict[str, str]) -> dict[str, bool]:
    """Excel wants a table's column names to be distinct and to equal its header cells.

    Returns, for each header that has a translation, whether it may take it.
    """
    taken = {column.get("name").casefold() for column in columns}
    allowed: dict[str, bool] = {}
    for column in columns:
        if new := translations.get(old := column.get("name")):
            allowed.setdefault(old, new.casefold() not in taken)
            taken.add(new.casefold())
            column.set("name", new if allowed[old] else old)
    return allowed
