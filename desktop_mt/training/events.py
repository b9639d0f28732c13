"""What a training run tells whoever loops over it. Importing this does not import torch."""

from collections.abc import Sequence
from typing import NamedTuple

from desktop_mt.text.languages import Direction

NOTICEABLE_CHRF = 2.0
"""On the few general sentences, smaller differences are noise."""


class Phase(NamedTuple):
    text: str


class Progress(NamedTuple):
    fraction: float
    seconds_left: float
    update: int
    loss: float


class Validated(NamedTuple):
    update: int
    epoch: int
    training_loss: float
    validation_loss: float
    samples: Sequence[tuple[str, str]]


class Compared(NamedTuple):
    source: str
    reference: str
    before: str
    after: str


class Comparison(NamedTuple):
    title: str
    before: tuple[float, float] | None
    """BLEU and chrF. None for a model trained from nothing."""
    after: tuple[float, float]
    sentences: Sequence[Compared]

    @property
    def change(self) -> float:
        return self.after[1] - self.before[1] if self.before else 0.0

    def __str__(self) -> str:
        olds = [f"{old:.1f} → " for old in self.before] if self.before else ["", ""]
        return f"{self.title}: BLEU {olds[0]}{self.after[0]:.1f}, chrF {olds[1]}{self.after[1]:.1f}"


class Finished(NamedTuple):
    name: str
    direction: Direction
    comparisons: Sequence[Comparison]
    """The held-out pairs first, then general text."""

    @property
    def verdict(self) -> str:
        own, *general = self.comparisons
        if own.before is None:
            return f"“{self.name}” is ready."
        if own.change < 0:
            return f"“{self.name}” is worse than its base on your held-out pairs. Try more pairs."
        how = "better than" if own.change else "as good as"
        verdict = f"“{self.name}” is {how} its base on your held-out pairs"
        if any(comparison.change < -NOTICEABLE_CHRF for comparison in general):
            return f"{verdict}, but worse on general text. Use it for text like yours."
        return f"{verdict}."


Event = Phase | Progress | Validated | Finished
