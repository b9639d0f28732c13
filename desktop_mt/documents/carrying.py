"""Carries a paragraph's formatting over to its translation, by word alignment."""

from bisect import bisect_left, bisect_right
from dataclasses import dataclass
from itertools import count

import numpy as np

from desktop_mt.documents.inline import Item, Paragraph, Styled, plain_text
from desktop_mt.results import Placed, Span, Translation
from desktop_mt.text.words import word_spans

BREAK = "\u2028"
FIRST_STAND_IN = 0xF0000
"""Items travel as private-use characters, which the translator keeps exactly."""


@dataclass
class _Mark:
    """A styled stretch or an anchor, and where it lies in the flat text."""

    node: Styled | Item
    start: int
    end: int
    children: "list[_Mark]"


class Flat:
    """A paragraph as the plain text that gets translated."""

    def __init__(self, paragraph: Paragraph) -> None:
        self.paragraph = paragraph
        self.items: dict[str, Item] = {}
        self._parts: list[str] = []
        self._length = 0
        own = {*plain_text(paragraph)}
        self._stand_ins = (chr(code) for code in count(FIRST_STAND_IN) if chr(code) not in own)
        self.marks = self._flatten(paragraph)
        self.text = "".join(self._parts)

    @property
    def needs_alignment(self) -> bool:
        return any(self._is_partial(mark) for mark in self.marks)

    def _is_partial(self, mark: _Mark) -> bool:
        at_edges = all(offset in (0, len(self.text)) for offset in (mark.start, mark.end))
        return not at_edges or any(map(self._is_partial, mark.children))

    def _flatten(self, paragraph: Paragraph) -> list[_Mark]:
        marks = []
        for node in paragraph:
            start = self._length
            if isinstance(node, Styled):
                children = self._flatten(node.children)
                marks.append(_Mark(node, start, self._length, children))
            elif isinstance(node, Item) and node.role == "anchor":
                marks.append(_Mark(node, start, start, []))
            else:
                if isinstance(node, Item):
                    self.items[text := next(self._stand_ins)] = node
                    node = text if node.role == "word" else BREAK + text + BREAK
                self._parts.append(node)
                self._length += len(node)
        return marks

    def rebuild(self, translation: Translation) -> Paragraph:
        if translation.text == self.text:
            return self.paragraph
        return _Carrier(self, translation).build(self.marks, 0, len(translation.text))


class _Carrier:
    """Gives each styled stretch one unbroken stretch of the translation, so no tag is repeated."""

    def __init__(self, flat: Flat, translation: Translation) -> None:
        self.flat, self.text, self.sentences = flat, translation.text, translation.sentences
        self.starts = [placed.source_start for placed in self.sentences]

    def build(self, marks: list[_Mark], low: int, high: int) -> Paragraph:
        taken: list[Span] = []
        places: list[tuple[int, int, int]] = []
        for index, mark in enumerate(marks):
            if mark.end > mark.start and (span := self._stretch(mark, low, high, taken)):
                taken.insert(bisect_left(taken, span), span)
                places.append((*span, index))
        placed, earliest = {index for *_, index in places}, low
        for index, mark in enumerate(marks):  # anchors keep their order, as their pairs need
            if index not in placed:
                point = min(max(self._point(mark.start), earliest), high)
                before = bisect_left(taken, (point, point)) - 1
                earliest = max(point, taken[before][1]) if before >= 0 else point
                places.append((earliest, earliest, index))
        nodes: list[str | Item | Styled] = []
        for start, end, index in sorted(places):
            node, children = marks[index].node, marks[index].children
            if isinstance(node, Styled):
                node = Styled(node.opening, node.closing, self.build(children, start, end))
            nodes += [*self._plain(low, start), node]
            low = end
        return [*nodes, *self._plain(low, high)]

    def _plain(self, start: int, end: int) -> Paragraph:
        nodes: list[str | Item] = []
        text, items = self.text, self.flat.items
        letters: list[str] = []
        for offset in range(start, end):
            if text[offset] in items:
                nodes += ["".join(letters), items[text[offset]]]
                letters = []
            elif text[offset] != BREAK or not any(
                neighbour in items and items[neighbour].role == "break"
                for neighbour in text[max(0, offset - 1) : offset + 2]
            ):
                letters.append(text[offset])
        return [node for node in [*nodes, "".join(letters)] if node]

    def _outside(self, offset: int) -> int | None:
        """Where an offset between sentences has moved to. None for one inside a sentence."""
        index = bisect_left(self.starts, offset) - 1
        if index < 0:
            return offset
        sentence, source_start, target_start = self.sentences[index]
        past_end = offset - source_start - len(sentence.source)
        if sentence.text == sentence.source:
            return target_start + offset - source_start
        return target_start + len(sentence.text) + past_end if past_end >= 0 else None

    def _point(self, offset: int) -> int:
        """An anchor follows the counterpart of the word before it."""
        if (outside := self._outside(offset)) is not None:
            return outside
        placed = self.sentences[bisect_left(self.starts, offset) - 1]
        sources, targets, weights = _words(placed)
        before = bisect_left(sources, (offset, 0)) - 1
        if before < 0 or not targets:
            return placed.target_start
        return targets[-1 if offset >= sources[-1][1] else int(weights[:, before].argmax())][1]

    def _stretch(self, mark: _Mark, low: int, high: int, taken: list[Span]) -> Span | None:
        start, end = self._outside(mark.start), self._outside(mark.end)
        first = bisect_right(self.starts, mark.start) - 1
        last = bisect_left(self.starts, mark.end) - 1
        if start is None or end is None:
            opening = (
                self._within(self.sentences[first], mark, low, high, taken)
                if start is None
                else None
            )
            closing = (
                self._within(self.sentences[last], mark, low, high, taken) if end is None else None
            )
            if first == last:  # one sentence: its word order decides, not the source's
                span = opening or closing
                if span and start is not None and start < self.sentences[first].target_start:
                    span = start, span[1]
                if not span:
                    return None
                start, end = span
            else:
                start = (
                    start
                    if start is not None
                    else opening[0]
                    if opening
                    else self._point(mark.start)
                )
                end = end if end is not None else closing[1] if closing else self._point(mark.end)
        start, end = max(start, low), min(end, high)
        for other_start, other_end in taken[max(0, bisect_left(taken, (start, start)) - 1) :]:
            if other_start <= start:
                start = max(start, other_end)
            else:
                end = min(end, other_start)
                break
        return (start, end) if start < end else None

    def _within(
        self, placed: Placed, mark: _Mark, low: int, high: int, taken: list[Span]
    ) -> Span | None:
        """The best free stretch of one sentence for the part of a mark that lies in it."""
        source, (sentence, source_start, target_start) = self.flat.text, placed
        marked = source[mark.start : mark.end].strip()
        sources, targets, weights = _words(placed)
        whole_word = any(mark.start <= start and end <= mark.end for start, end in sources)
        literal = not (whole_word and any(character.isalpha() for character in marked))
        if marked and literal and 0 < sentence.text.count(marked) == sentence.source.count(marked):
            start = -1  # numbers, items, signs and parts of words are found as they are
            for _ in range(source.count(marked, source_start, mark.start) + 1):
                start = sentence.text.find(marked, start + 1)
            if start >= 0:
                return target_start + start, target_start + start + len(marked)
        inside = np.array(
            [max(0, min(e, mark.end) - max(s, mark.start)) / (e - s) for s, e in sources]
        )
        if not inside.any():
            return None
        nearby = taken[max(0, bisect_left(taken, (target_start, 0)) - 1) :]
        best: tuple[float, int, int] | None = None
        total, run_start = 0.0, 0
        for (start, end), share in zip(targets, weights @ inside - 0.4, strict=True):
            if start < low or end > high or any(s < end and start < e for s, e in nearby):
                total = 0.0
                continue
            total, run_start = (total + share, run_start) if total > 0 else (share, start)
            if best is None or total > best[0]:
                best = total, run_start, end
        if best is None:
            return None
        _, start, end = best
        while not marked[0].isalnum() and start > target_start and _is_sign(self.text[start - 1]):
            start -= 1
        limit = target_start + len(sentence.text)
        while not marked[-1].isalnum() and end < limit and _is_sign(self.text[end]):
            end += 1
        return start, end


def _is_sign(character: str) -> bool:
    return not (character.isalnum() or character.isspace())


def _words(placed: Placed) -> tuple[list[Span], list[Span], np.ndarray]:
    """Words by their offsets in the paragraph. Without attention, they align by position."""
    sentence, source_start, target_start = placed
    sources, targets = word_spans(sentence.source), word_spans(sentence.text)
    weights = sentence.alignment.weights if sentence.alignment else None
    if weights is None:
        weights = np.zeros((len(targets), len(sources)), dtype=np.float32)
        for index in range(len(targets) if sources else 0):
            weights[index, int((index + 0.5) * len(sources) / len(targets))] = 1
    return (
        [(source_start + start, source_start + end) for start, end in sources],
        [(target_start + start, target_start + end) for start, end in targets],
        weights,
    )
