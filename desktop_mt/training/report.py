"""Before and after: how a run's model compares with its base."""

from collections.abc import Sequence
from typing import NamedTuple

from desktop_mt.monitor import Monitor
from desktop_mt.scores import score
from desktop_mt.search.settings import SearchSettings
from desktop_mt.text.languages import Direction
from desktop_mt.training.events import Compared, Comparison
from desktop_mt.training.general import check_pairs
from desktop_mt.training.runs import Pair
from desktop_mt.translation.engine import Engine
from desktop_mt.translation.translator import Translator


class Check(NamedTuple):
    title: str
    direction: Direction
    pairs: Sequence[Pair]

    def translate(self, engine: Engine, monitor: Monitor) -> list[str]:
        translator = Translator(engine, self.direction, SearchSettings(beam=1))
        return [t.text for t in translator.translate([source for source, _ in self.pairs], monitor)]

    def compare(self, before: list[str] | None, after: list[str], *, lowercase: bool) -> Comparison:
        def scores(translations: list[str]) -> tuple[float, float]:
            references = [reference for _, reference in self.pairs]
            return score(translations, references, self.direction.target, lowercase=lowercase)[:2]

        rows = zip(self.pairs, before or [""] * len(after), after, strict=True)
        sentences = [Compared(*pair, old, new) for pair, old, new in rows]
        return Comparison(self.title, scores(before) if before else None, scores(after), sentences)


def checks(
    trained: Direction, held_out: Sequence[Pair], known: Sequence[str], most: int
) -> list[Check]:
    """The held-out pairs, and general text in each direction that the base model knew."""
    general = [
        Check(f"General text, {direction.name}", direction, pairs[:most])
        for direction in (trained, trained.reversed)
        if str(direction) in known and (pairs := check_pairs(direction))
    ]
    return [Check("Your held-out pairs", trained, held_out[:most]), *general]
