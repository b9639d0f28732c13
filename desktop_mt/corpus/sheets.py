"""Delimited text and spreadsheets."""

import csv
import itertools
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import IO

from desktop_mt.corpus.table import SOURCE, TARGET, Row, Table
from desktop_mt.errors import UserError
from desktop_mt.monitor import Monitor
from desktop_mt.text.languages import known_code

HEADER_WITHIN = 8
TALLEST_CELL = 50
_ROLES = {
    **dict.fromkeys(
        "source src original quelle quelltext ausgangstext ausgangssprache".split(), SOURCE
    ),
    **dict.fromkeys(
        "target tgt trg translation ziel zieltext zielsprache übersetzung".split(), TARGET
    ),
}
_TERM_WORDS = {"term", "begriff", "benennung", "word", "wort"}
_FILLER = _TERM_WORDS | {
    "text",
    "sentence",
    "segment",
    "satz",
    "phrase",
    "language",
    "sprache",
    "lang",
}
_QUOTED_CELL = re.compile(r'(?<![^\t\r\n])"(?:[^"]|"")*+"(?![^\t\r\n])')
_GUARDED_FORMULA = re.compile(r"^'(?='*[=+\-@])")


def read_delimited(text: str, name: str, monitor: Monitor) -> Table:
    def fit(separator: str) -> tuple[bool, float]:
        sample = [
            row for row in itertools.islice(_split(text[:50_000], separator), 200) if any(row.cells)
        ]
        widths = Counter(len(row.cells) for row in sample)
        agreeing = max((count for width, count in widths.items() if width > 1), default=0)
        # Sentences are full of commas, so any other separator that fits most rows is the real one.
        return bool(with_header(sample).labels), agreeing * (0.45 if separator == "," else 1)

    separator = max("\t;|,", key=fit)
    if text.strip() and not fit(separator)[1]:
        raise UserError(
            f"{name} has only one column. Separate source and target with a tab, comma or "
            "semicolon, or give two files with one sentence on each line."
        )
    rows = []
    for row in _split(text, separator):
        monitor.check()
        if "".join(row.cells).strip():
            rows.append(row)
    table = with_header(rows)
    if table.width is None and rows:
        widths = Counter(len(row.cells) for row in rows[:1000] if len(row.cells) > 1)
        table.width = widths.most_common(1)[0][0]
    return table


def _split(text: str, separator: str) -> Iterator[Row]:
    lines, index = split_lines(text), 0
    quoting = separator != "\t" or _quotes_its_cells(text)
    while index < len(lines):
        cells, used = lines[index].split(separator), 1
        if quoting and '"' in lines[index]:
            following = (
                lines[i] + "\n" for i in range(index, min(len(lines), index + TALLEST_CELL))
            )
            reader = csv.reader(following, delimiter=separator, skipinitialspace=True, strict=True)
            with suppress(csv.Error):  # then this row's quotation marks are only text
                cells, used = (
                    [_GUARDED_FORMULA.sub("", cell) for cell in next(reader)],
                    reader.line_num,
                )
        yield Row(index + 1, cells)
        index += used


def _quotes_its_cells(text: str) -> bool:
    """In most tab-separated text a quotation mark is only text. Spreadsheets quote with it."""
    quoted = _QUOTED_CELL.findall(text)
    if not quoted or '"' in (rest := _QUOTED_CELL.sub("", text)):
        return False
    needed = all(re.search(r'[",;\n]', cell[1:-1]) and "\t" not in cell for cell in quoted)
    return needed or not any(character.isalpha() for character in rest)


def split_lines(text: str) -> list[str]:
    """Unlike `str.splitlines`, this leaves form feeds and the like inside their lines."""
    return re.split(r"\r*\n" if text.count("\r") <= 2 * text.count("\n") else r"\r\n?|\n", text)


def read_workbook(file: IO[bytes], path: Path, monitor: Monitor) -> list[Table]:
    import openpyxl  # a slow import

    tables = []
    try:
        for sheet in openpyxl.load_workbook(file, read_only=True, data_only=True).worksheets:
            rows, expected = [], sheet.max_row or 0
            sheet.reset_dimensions()  # some programs state them wrongly
            for number, values in enumerate(sheet.iter_rows(values_only=True), start=1):
                if number % 500 == 0:
                    monitor.report(number / max(expected, number))
                cells = ["" if value is None else str(value) for value in values]
                if "".join(cells).strip():
                    rows.append(Row(number, cells))
            if any(sum(map(bool, row.cells)) > 1 for row in rows):
                tables.append(with_header(rows))
    except (KeyError, ValueError, SyntaxError, OSError) as error:
        raise UserError(f"{path.name} is damaged, or is not an Excel workbook.") from error
    return [table for table in tables if table.labels] or tables


def with_header(rows: list[Row]) -> Table:
    """A header names two languages, or a source and a target. What stands above it is a title."""
    for index, row in enumerate(rows[:HEADER_WITHIN]):
        labels = {column: label for column, cell in enumerate(row.cells) if (label := _label(cell))}
        # Below real pairs, a row such as “es, it” is one more pair.
        pairs_above = sum(all(map(above.cell, labels)) for above in rows[:index])
        if len(set(labels.values())) > 1 and pairs_above < 3:
            return Table(rows[index + 1 :], labels, width=len(row.cells))
    return Table(rows)


def _label(cell: str) -> str | None:
    if cell.strip().lower() == "id":  # a number far more often than Indonesian
        return None
    if code := known_code(cell):
        return code
    words = re.findall(r"[^\W\d_]+(?:-[A-Za-z]{2}\b)?", cell[:60].lower())
    telling = [word for word in words if word not in _FILLER]
    labels = [_ROLES.get(word) or known_code(word) for word in telling]
    if len(words) == 1 and words[0] in _TERM_WORDS:
        return SOURCE
    if not labels or None in labels or "id" in words or re.search(r"[.?!]\s*$", cell):
        return None
    return next((label for label in labels if label not in (SOURCE, TARGET)), labels[0])
