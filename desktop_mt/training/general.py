"""General text, which a fine-tuned model rehearses and is then checked on."""

import random
from dataclasses import replace

from desktop_mt import paths
from desktop_mt.monitor import Monitor
from desktop_mt.search.settings import SearchSettings
from desktop_mt.text.languages import Direction
from desktop_mt.training.batches import Example
from desktop_mt.translation.engine import Engine


def _lines(name: str) -> list[str]:
    path = paths.resources() / "general" / name
    return path.read_text("utf-8").splitlines() if path.exists() else []


def check_pairs(direction: Direction) -> list[tuple[str, str]]:
    """Empty for languages that we have no such text in."""
    for stored, step in (direction, 1), (direction.reversed, -1):
        if lines := _lines(f"check.{stored}.tsv"):
            return [(cells[0], cells[1]) for line in lines for cells in [line.split("\t")[::step]]]
    return []


def rehearsal(engine: Engine, trained: Direction, tokens: int, monitor: Monitor) -> list[Example]:
    """About this many tokens of the base model's own translations, in both directions."""
    able = [d for d in (trained, trained.reversed) if str(d) in engine.model.manifest.directions]
    examples: list[Example] = []
    for direction in able:
        lines = _lines(f"rehearsal.{direction.source}.txt")
        sources, left = [], tokens / 2 / len(able)
        for line in random.Random(0).sample(lines, len(lines)):
            if left > 0:
                sources.append(engine.tokenizer.encode_source(line, str(direction)))
                left -= len(sources[-1])
        rules = replace(engine.rules(direction.target, SearchSettings()), beam=2)
        found = engine.search([engine.problem(source) for source in sources], rules, monitor)
        examples += [
            Example(source, best.tokens) for source, (best,) in zip(sources, found, strict=True)
        ]
    return examples
