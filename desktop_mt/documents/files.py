"""Opens a document of any supported format, and writes its translation."""

import os
from collections.abc import Callable, Collection, Sequence
from itertools import count
from pathlib import Path

from desktop_mt.documents import html, localisation, markdown, office, plain, subtitles
from desktop_mt.documents.carrying import Flat
from desktop_mt.documents.inline import Document, plain_text
from desktop_mt.errors import UserError
from desktop_mt.monitor import Monitor
from desktop_mt.results import Translation
from desktop_mt.text.languages import Direction, known_code

LARGEST_FILE = 500 << 20
MOST_CHARACTERS = 20_000_000
CHARACTERS_AT_ONCE = 250_000
"""The searches that alignment needs are large, and are kept for only this much text."""
BINARY_SUFFIXES = (".docx", ".pptx", ".xlsx")

Translate = Callable[[Sequence[str], Monitor, Collection[int]], list[Translation]]


READERS: dict[str, Callable[[bytes, str], Document]] = {
    **dict.fromkeys([".txt", ".text", ""], plain.read_text),
    **dict.fromkeys([".md", ".markdown"], markdown.read_markdown),
    **dict.fromkeys([".html", ".htm", ".xhtml"], html.read_html),
    **dict.fromkeys(BINARY_SUFFIXES, office.read_office),
    **dict.fromkeys([".srt", ".vtt"], subtitles.read_subtitles),
    **dict.fromkeys([".po", ".pot"], localisation.read_po),
    **dict.fromkeys([".xlf", ".xliff"], localisation.read_xliff),
    ".pdf": plain.read_pdf,
}


def open_document(path: Path) -> Document:
    is_named_by_language = known_code(path.suffix[1:])  # such as letter.de
    reader = READERS.get(path.suffix.lower(), plain.read_text if is_named_by_language else None)
    if reader is None:
        raise UserError(
            f"{path.name} is not a kind of document that can be translated. "
            f"Save it as one of: {' '.join(filter(None, READERS))}."
        )
    if path.stat().st_size > LARGEST_FILE:
        raise UserError(f"{path.name} is over the limit of {LARGEST_FILE >> 20} MB.")
    document = reader(path.read_bytes(), path.name)
    if sum(len(plain_text(paragraph)) for paragraph in document.paragraphs) > MOST_CHARACTERS:
        raise UserError(
            f"{path.name} has more than the limit of {MOST_CHARACTERS:,} characters. Split it."
        )
    return document


def sample_text(document: Document) -> str:
    """Text from all through the document, to tell its language by."""
    paragraphs = document.paragraphs[:: max(1, len(document.paragraphs) // 40)]
    return " ".join(plain_text(paragraph)[: 4000 // len(paragraphs)] for paragraph in paragraphs)


def output_suffix(path: Path) -> str:
    return {".pdf": ".txt", ".pot": ".po"}.get(path.suffix.lower(), path.suffix)


def suggested_output(path: Path, language: str) -> Path:
    """Beside the source, under a name that is still free."""
    names = (f"{path.stem}.{language}{f' ({n})' * (n > 1)}{output_suffix(path)}" for n in count(1))
    return next(path.with_name(name) for name in names if not path.with_name(name).exists())


def check_output(source: Path, output: Path) -> None:
    if output.exists() and output.samefile(source):
        raise UserError("The translation would overwrite its source. Choose another name.")
    if output.is_dir():
        raise UserError(f"{output} is a folder. Give the name of a file.")
    if output.parent.exists() and not output.exists() and not os.access(output.parent, os.W_OK):
        raise UserError(f"Nothing can be saved in {output.parent}. Use another folder.")
    wanted, given = output_suffix(source).lower(), output.suffix.lower()
    if given != wanted and {given, wanted} & {*BINARY_SUFFIXES, ".pdf"}:
        raise UserError(
            f"The translation of {source.name} is a {wanted or 'text'} file. Name it so."
        )


def _parts(flats: Sequence[Flat]) -> list[list[Flat]]:
    """Sorted, so that repeated paragraphs meet in one part and are translated once."""
    parts: dict[int, list[Flat]] = {}
    characters = 0
    for flat in sorted(flats, key=lambda flat: flat.text):
        parts.setdefault(characters // CHARACTERS_AT_ONCE, []).append(flat)
        characters += len(flat.text)
    return [*parts.values()]


def translate_document(
    document: Document, translate: Translate, direction: Direction, monitor: Monitor
) -> bytes:
    flats = [Flat(paragraph) for paragraph in document.paragraphs]
    total, done, rebuilt = sum(len(flat.text) for flat in flats) or 1, 0.0, {}
    for part in _parts(flats):
        texts = [flat.text for flat in part]
        aligned = [index for index, flat in enumerate(part) if flat.needs_alignment]
        start, done = done, done + sum(map(len, texts))
        translations = translate(texts, monitor.part(start / total, done / total), aligned)
        for flat, translation in zip(part, translations, strict=True):
            rebuilt[flat] = flat.rebuild(translation)
    return document.render([rebuilt[flat] for flat in flats], direction)
