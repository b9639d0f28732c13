"""Looks sentences up among stored translations."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable
from typing import NamedTuple

from desktop_mt.text.tidying import tidy

NEAR_ENOUGH = 0.7


class Match(NamedTuple):
    percent: int
    source: str
    target: str


class Memory:
    def __init__(self, pairs: Iterable[tuple[str, str]] = ()) -> None:
        """Of several translations for one source, the last is used."""
        self._targets = dict(pairs)
        self._by_length = sorted(self._targets, key=len)

    def exact(self, source: str) -> str | None:
        return self._targets.get(tidy(source)) if self._targets else None

    def near(self, source: str, most: int = 5) -> list[Match]:
        """By edit distance in characters. Only an exact match gets 100%."""
        from rapidfuzz import distance, process  # translating does not need it

        source, sources = tidy(source), self._by_length
        shortest = bisect_left(sources, len(source) * NEAR_ENOUGH, key=len)
        longest = bisect_right(sources, len(source) / NEAR_ENOUGH, key=len)
        found = process.extract(
            source,
            sources[shortest:longest],
            scorer=distance.Levenshtein.normalized_similarity,
            score_cutoff=NEAR_ENOUGH,
            limit=most,
        )
        return [Match(int(100 * score), text, self._targets[text]) for text, score, _ in found]
