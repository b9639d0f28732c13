"""Writes pairs for other programs to read."""

import csv
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from lxml import etree

from desktop_mt.atomic import replacing
from desktop_mt.safe_xml import XML
from desktop_mt.text.languages import Direction

_FORMULA = re.compile(r"^(?='*[=+\-@])")


def write_csv(path: Path, rows: Iterable[Sequence[object]]) -> None:
    """Text that a spreadsheet would run as a formula gets an apostrophe, which our reader drops."""
    with replacing(path) as draft, draft.open("w", encoding="utf-8-sig", newline="") as file:
        csv.writer(file, quoting=csv.QUOTE_NONNUMERIC).writerows(
            [_FORMULA.sub("'", cell) if isinstance(cell, str) else cell for cell in row]
            for row in rows
        )


def write_tmx(path: Path, pairs: Iterable[tuple[str, str]], direction: Direction) -> None:
    header = {
        "creationtool": "Desktop MT",
        "creationtoolversion": "1",
        "segtype": "sentence",
        "o-tmf": "SQLite",
        "adminlang": "en",
        "srclang": direction.source,
        "datatype": "plaintext",
    }
    root = etree.Element("tmx", version="1.4")
    etree.SubElement(root, "header", header)
    body = etree.SubElement(root, "body")
    for pair in pairs:
        unit = etree.SubElement(body, "tu")
        for language, text in zip(direction, pair, strict=True):
            etree.SubElement(
                etree.SubElement(unit, "tuv", {f"{XML}lang": language}), "seg"
            ).text = text
    with replacing(path) as draft:
        draft.write_bytes(
            etree.tostring(root, encoding="UTF-8", xml_declaration=True, pretty_print=True)
        )
