"""Groups examples of like length into batches, and batches into updates."""

import random
from collections.abc import Sequence
from typing import NamedTuple

from desktop_mt.training.recipe import LoopSettings


class Example(NamedTuple):
    source: Sequence[int]
    target: Sequence[int]
    """Closed by the end token, without the start token."""


Batch = list[Example]
Update = list[Batch]


def make_batches(examples: Sequence[Example], tokens: int) -> list[Batch]:
    """Batches of at most `tokens`, padding included, or of one example that is longer."""

    def like_lengths(example: Example) -> tuple[int, int]:
        # Bands of target length, walked back and forth by source length, keep both sides tight.
        band = int(len(example.target) ** 0.7)
        return band, len(example.source) * (-1) ** band

    batches: list[Batch] = []
    source = target = 0
    for example in sorted(examples, key=like_lengths):
        source, target = max(source, len(example.source)), max(target, len(example.target))
        if not batches or (len(batches[-1]) + 1) * (source + target) > tokens:
            batches.append([])
            source, target = len(example.source), len(example.target)
        batches[-1].append(example)
    return batches


def plan_epoch(examples: Sequence[Example], settings: LoopSettings, epoch: int) -> list[Update]:
    """The same arguments give the same plan, so a checkpoint needs only its place in it."""
    chance = random.Random(f"{settings.seed} {epoch}")
    shuffled = chance.sample(examples, len(examples))
    if size := settings.update_pairs:
        draws = (shuffled[first : first + size] for first in range(0, len(shuffled), size))
        return [make_batches(draw, settings.batch_tokens) for draw in draws]
    total = sum(len(example.source) + len(example.target) for example in examples)
    batches = make_batches(shuffled, min(settings.batch_tokens, max(200, total * 3 // 4)))
    chance.shuffle(batches)
    updates = max(1, round(len(batches) / max(1, settings.update_tokens // settings.batch_tokens)))
    return [batches[first::updates] for first in range(updates)]
