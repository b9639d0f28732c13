"""Edits to a text that remember where everything went."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from desktop_mt.results import Span


class Edit(NamedTuple):
    start: int
    end: int
    text: str


class Rewritten:
    """A text after edits. Where two edits overlap, the one given first is made."""

    def __init__(self, original: str, edits: Iterable[Edit]) -> None:
        self._before: list[Span] = []
        self._after: list[Span] = []
        parts, done, length = [], 0, 0
        for edit in without_overlaps(edits):
            parts += [original[done : edit.start], edit.text]
            start = length + edit.start - done
            done, length = edit.end, start + len(edit.text)
            self._before.append((edit.start, edit.end))
            self._after.append((start, length))
        self.text = "".join([*parts, original[done:]])

    def from_original(self, span: Span) -> Span:
        return _carry(span, self._before, self._after)

    def to_original(self, span: Span) -> Span:
        return _carry(span, self._after, self._before)


def without_overlaps(edits: Iterable[Edit]) -> list[Edit]:
    kept: list[Edit] = []
    for edit in edits:
        place = bisect_left(kept, edit)
        clear_before = place == 0 or kept[place - 1].end <= edit.start
        if clear_before and (place == len(kept) or edit.end <= kept[place].start):
            kept.insert(place, edit)
    return kept


def _carry(span: Span, here: Sequence[Span], there: Sequence[Span]) -> Span:
    """A span that touches an edit grows to take in all of it, unless the edit keeps the length."""
    if not here:
        return span

    def moved(offset: int, index: int, side: int) -> int:
        if index < 0:
            return offset
        (start, end), (new_start, new_end) = here[index], there[index]
        if offset >= end or end - start == new_end - new_start:
            return offset - end + new_end
        return there[index][side]

    start = moved(span[0], bisect_right(here, span[0], key=lambda edit: edit[0]) - 1, 0)
    if span[0] == span[1]:
        return start, start
    return start, moved(span[1], bisect_left(here, span[1], key=lambda edit: edit[0]) - 1, 1)
