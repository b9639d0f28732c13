"""Reads parallel text from any supported file, and says what it left out."""

import gzip
import io
import re
import zlib
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import Path
from typing import IO, NamedTuple, cast

from desktop_mt.archives import open_archive
from desktop_mt.corpus import localisation, sheets
from desktop_mt.corpus.columns import choose_columns
from desktop_mt.corpus.table import Row, Table
from desktop_mt.errors import UserError
from desktop_mt.monitor import Monitor
from desktop_mt.text.decoding import decode_text
from desktop_mt.text.languages import WITHOUT_SPACES, Direction, known_code
from desktop_mt.text.tidying import tidy

LARGEST_TEXT = 500 << 20
LARGEST_XML = 4 << 30
LONGEST_SIDE = 1000
XML_SUFFIXES = (".tmx", ".tbx", ".xlf", ".xliff", ".sdlxliff", ".mqxliff", ".xml")
SUFFIXES = (*XML_SUFFIXES, ".po", ".xlsx", ".tsv", ".csv", ".txt", ".gz")

Pair = tuple[str, str]
Objection = Callable[[Pair, Direction], str | None]


class Skipped(NamedTuple):
    line: int
    reason: str
    pair: Pair


@dataclass
class Corpus:
    direction: Direction
    pairs: list[Pair] = field(default_factory=list)
    skipped: list[Skipped] = field(default_factory=list)

    @property
    def summary(self) -> str:
        kept = f"{len(self.pairs):,} pair{'s' * (len(self.pairs) != 1)}, {self.direction.name}"
        reasons = Counter(skipped.reason for skipped in self.skipped).most_common()
        left_out = ", ".join(f"{count:,} {reason}" for reason, count in reasons)
        return f"{kept}. Skipped: {left_out}." if reasons else f"{kept}."


def unfit_for_training(pair: Pair, direction: Direction) -> str | None:
    if pair[0] == pair[1]:
        return "untranslated"
    source, target = (
        len(text) * (3 if language in WITHOUT_SPACES else 1)
        for text, language in zip(pair, direction, strict=True)
    )
    if max(source, target) > LONGEST_SIDE:
        return "too long"
    return "lengths far apart" if max(source, target) > 2.5 * min(source, target) + 20 else None


def read_corpus(
    paths: Sequence[Path],
    source: str | None = None,
    target: str | None = None,
    monitor: Monitor | None = None,
    *,
    objection: Objection | None = unfit_for_training,
    keep_duplicates: bool = False,
) -> Corpus:
    """One file of pairs, or two line-aligned files. Languages left out are worked out."""
    monitor = monitor or Monitor()
    if len(paths) not in (1, 2):
        raise UserError("Give one file of pairs, or two files whose lines match.")
    if source and source == target:
        raise UserError("The source and the target language must differ.")
    name = " and ".join(path.name for path in paths)
    try:
        tables = _tables(paths[0], monitor.part(0, 0.8)) if len(paths) == 1 else [_aligned(*paths)]
    except (gzip.BadGzipFile, zlib.error, EOFError) as error:
        raise UserError(f"{name} is damaged: it cannot be unpacked ({error}).") from error
    corpus, seen = None, set()
    for table in tables:
        direction, first, second = choose_columns(table, source, target, name)
        corpus, (source, target) = corpus or Corpus(direction), direction
        for index, row in enumerate(table.rows):
            if index % 2000 == 0:
                monitor.report(0.8 + 0.2 * index / len(table.rows))
            pair = tidy(row.cell(first)), tidy(row.cell(second))
            if table.width and "".join(row.cells[table.width :]).strip():
                reason: str | None = "with a stray separator"
            elif not all(pair):
                reason = "empty"
            elif pair in seen and not keep_duplicates:
                reason = "duplicate"
            else:
                reason = objection and objection(pair, direction)
            row.cells.clear()  # a large memory need not be held twice
            if reason:
                corpus.skipped.append(Skipped(row.line, reason, pair))
            else:
                corpus.pairs.append(pair)
                seen.add(pair)
    if corpus is None:
        raise UserError(f"{name} has no pairs: it needs a source and a target in each row.")
    return corpus


def _unpacked(path: Path, raw: IO[bytes]) -> IO[bytes]:
    return cast("IO[bytes]", gzip.GzipFile(fileobj=raw)) if path.suffix.lower() == ".gz" else raw


def _read_bytes(path: Path) -> bytes:
    too_large = path.stat().st_size > LARGEST_TEXT
    with path.open("rb") as raw:
        if too_large or len(data := _unpacked(path, raw).read(LARGEST_TEXT + 1)) > LARGEST_TEXT:
            raise UserError(f"{path.name} is over the limit of {LARGEST_TEXT >> 20} MB. Split it.")
    return data


def _tables(path: Path, monitor: Monitor) -> list[Table]:
    plain_name = path.name.lower().removesuffix(".gz")
    if plain_name.endswith(XML_SUFFIXES):
        return [_xml_table(path, monitor)]
    if plain_name.endswith((".xls", ".ods", ".docx", ".pdf", ".zip")):
        raise UserError(f"{path.name} cannot be read as pairs. Save it as xlsx, CSV or TMX.")
    data = _read_bytes(path)
    if plain_name.endswith((".xlsx", ".xlsm")):
        with open_archive(io.BytesIO(data), path.name):
            tables = sheets.read_workbook(io.BytesIO(data), path, monitor)
    elif plain_name.endswith((".po", ".pot")):
        tables = [localisation.read_po(decode_text(data, path.name), path.name)]
    else:
        tables = [sheets.read_delimited(decode_text(data, path.name), path.name, monitor)]
    codes = [known_code(part) for part in re.split(r"[\W_\d]+", plain_name) if part != "to"]
    for table in tables:
        table.named = next(([a, b] for a, b in pairwise(codes) if a and b and a != b), [])
    return tables


def _xml_table(path: Path, monitor: Monitor) -> Table:
    size, units = path.stat().st_size, 0
    with path.open("rb") as raw:
        file = _unpacked(path, raw)

        def on_unit() -> None:
            nonlocal units
            if units % 500 == 0:
                if max(size, file.tell()) > LARGEST_XML:
                    raise UserError(
                        f"{path.name} is over the limit of {LARGEST_XML >> 30} GB. Split it."
                    )
                monitor.report(raw.tell() / size)
            units += 1

        return localisation.read_xml(file, path.name, on_unit)


def _aligned(*paths: Path) -> Table:
    texts = [decode_text(_read_bytes(path), path.name) for path in paths]
    first, second = (
        sheets.split_lines(text.removesuffix("\n").removesuffix("\r")) for text in texts
    )
    if len(first) != len(second):  # blank lines at the end shift nothing
        first, second = (sheets.split_lines(text.rstrip()) for text in texts)
    if len(first) != len(second):
        raise UserError(
            f"The files do not line up: {paths[0].name} has {len(first):,} lines and "
            f"{paths[1].name} has {len(second):,}."
        )
    named = [
        next(filter(None, map(known_code, reversed(re.split(r"[\W_]+", path.name)))), None)
        for path in paths
    ]
    rows = [Row(line, [*cells]) for line, cells in enumerate(zip(first, second, strict=True), 1)]
    return Table(
        rows, named=[code for code in named if code] if all(named) and named[0] != named[1] else []
    )
