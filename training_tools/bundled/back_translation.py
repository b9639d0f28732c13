"""Gives German text an English side, so that it can teach English to German."""

import gzip
from collections.abc import Sequence
from pathlib import Path

from desktop_mt.atomic import replacing
from desktop_mt.search.settings import SearchSettings
from desktop_mt.text.languages import Direction
from desktop_mt.translation.engine import Engine
from desktop_mt.translation.translator import Translator

LINES_IN_A_PART = 10_000


def back_translate(engine: Engine, lines: Sequence[str], destination: Path) -> None:
    """Each finished part is kept, so an interruption loses a minute or two."""
    translator = Translator(engine, Direction("de", "en"), SearchSettings(beam=1))
    parts = []
    for first in range(0, len(lines), LINES_IN_A_PART):
        parts.append(destination.with_suffix(".parts") / f"{first}.gz")
        if not parts[-1].exists():
            translations = translator.translate(lines[first : first + LINES_IN_A_PART])
            pairs = "".join(f"{t.source}\t{t.text}\n" for t in translations)
            with replacing(parts[-1]) as draft:
                draft.write_bytes(gzip.compress(pairs.encode()))
    with replacing(destination) as draft:
        draft.write_bytes(b"".join(part.read_bytes() for part in parts))
