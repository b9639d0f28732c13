"""Finds the stretches of a text to translate one by one. What lies between them is layout."""

import itertools
from collections.abc import Iterator, Sequence
from functools import cache, lru_cache
from typing import Any

import regex

from desktop_mt.results import Span
from desktop_mt.text.abbreviations import GERMAN_AFTER_ORDINAL, GERMAN_BEFORE_ORDINAL, abbreviations
from desktop_mt.text.languages import WITHOUT_SPACES
from desktop_mt.text.marks import PLACEHOLDERS
from desktop_mt.text.protected import DECORATION, PROTECTED

LONGEST = 420
"""Characters. Models drop clauses from longer input, so it is split at clause borders."""

_LINE = regex.compile(r"[^\r\n\v\f\x85\u2028\u2029]+")
_MARKER = regex.compile(
    r"\s*+(?P<marker>(?:(?:[-–—*+•◦▪·>]++|#{1,6}|\[[ xX]\]|\(?(?:\d{1,3}|[a-z]|[ivx]{2,4})\)"
    r"|\d{1,3}(?:\.\d{1,3})*\.)\s++)*+)"
)
_CLOSED = regex.compile(r"(?r)[.!?:…。！？][\"'“”’«»)\]]*$")
_CELL = regex.compile(r"\S(?:[^\t \n]++|\n[ \t]*+| (?! {2}))*+")
_MAY_END = regex.compile(r"[.!?]\S{0,3}\s+\S")
_REPLY = regex.compile(r'[-–—]\s"')
_WIDE_END = regex.compile(r"[。！？]++[”」』）]*+")
_WORDS_BEFORE = regex.compile(r"(?r)(?:(\S+)\s+)?(\S+)$")
_CLAUSE_BORDERS = [
    regex.compile(pattern)
    for pattern in (
        r"(?<=[;:])\s|\s(?=[–—] )|(?<=；)",
        r"(?<=,)\s(?=(?:und|aber|oder|denn|sondern|doch|wobei|während|and|but|or|so|while)\s)",
        r"(?<=,)\s|(?<=[，、])",
        r"\s(?=(?:und|aber|oder|weil|dass|and|but|or|because|which|et|mais)\s)",
        r"\s",
    )
]


def blocks(text: str) -> Iterator[Span]:
    """Lines without their indentation and list markers. Hard-wrapped lines are one block."""
    lines = [line for line in _LINE.finditer(text) if not line[0].isspace()]
    runs: list[list[Span]] = []
    for index, line in enumerate(lines):
        layout = _MARKER.match(line[0])
        assert layout is not None
        start, end = line.start() + layout.end(), line.start() + len(line[0].rstrip())
        if layout["marker"].strip().endswith(".") and _starts_with(
            text, start, GERMAN_AFTER_ORDINAL
        ):
            start = line.start() + layout.start("marker")  # "4. Mai" is a date, not an item
        adjacent = index and text[lines[index - 1].end() : line.start()] in ("\n", "\r\n")
        if adjacent and start == line.start() + layout.start("marker"):
            runs[-1].append((start, end))
        else:
            runs.append([(start, max(start, end))])
    for run in runs:
        yield from _join_wrapped(text, run)


def _join_wrapped(text: str, lines: list[Span]) -> Iterator[Span]:
    width = max(end - start for start, end in lines)
    is_prose = any(_CLOSED.search(text, start, end) for start, end in lines)
    first = lines[0][0]
    for (start, end), (next_start, next_end) in itertools.pairwise(lines):
        line, following = text[start:end], text[next_start:next_end]
        full = 40 <= width <= 130 and len(line) + len(following.partition(" ")[0]) >= 0.85 * width
        greeting = line.endswith(",") and len(line) < 45 and not full
        runs_on = following[:1].islower() and line.count(" ") >= 2 and not greeting
        if not is_prose or _CLOSED.search(line) or "\t" in line or not (full or runs_on):
            yield first, end
            first = next_start
    yield first, lines[-1][1]


@lru_cache(maxsize=8192)  # while a long text is edited, nearly all its blocks stay the same
def sentence_spans(block: str, language: str) -> Sequence[Span]:
    """The sentences of one block, none longer than the model can take."""
    spans: list[Span] = []
    for cell in _CELL.finditer(block):
        ends = [*_sentence_ends(cell[0], language), len(cell[0])]
        for start, end in itertools.pairwise([0, *ends]):
            longest = LONGEST // 4 if language in WITHOUT_SPACES else LONGEST
            for span in _clauses(block, cell.start() + start, cell.start() + end, longest):
                spans += _trimmed(block, *span)
    return spans


@cache
def _punkt(language: str) -> Any:
    from nltk.tokenize import punkt  # a slow import that one sentence can skip

    parameters = punkt.PunktParameters()
    parameters.abbrev_types = abbreviations(language)
    return punkt.PunktSentenceTokenizer(parameters)


def _sentence_ends(text: str, language: str) -> list[int]:
    ends = [match.end() for match in _WIDE_END.finditer(text)]
    if _MAY_END.search(text):
        # Same length, so offsets hold. Punkt knows only straight quotes, and splits inside links.
        plain = PROTECTED.sub(lambda match: "X" * len(match[0]), text)
        plain = regex.sub("[„“”»«]", '"', plain)
        for (_, end), (start, _) in itertools.pairwise(_punkt(language).span_tokenize(plain)):
            if end < start and _really_ends(plain, end, start, language):
                ends.append(end)
    return sorted(ends)


def _really_ends(text: str, end: int, following: int, language: str) -> bool:
    words = _WORDS_BEFORE.search(text, max(0, end - 60), end)
    before, last = words.groups("") if words else ("", "")
    if text[following].islower() and (last[-1:] in "\"')" or last.endswith("..")):
        return False
    if last.endswith('"') and _REPLY.match(text, following) and len(text) <= LONGEST // 3:
        return False  # a short reply needs its question, and the dash is not part of either
    if regex.fullmatch(r"\W*(?:\p{L}\.)+", last):  # initials, and "z. B."
        return False
    if language == "de" and regex.fullmatch(r"\W*(?:\d{1,3}\.|[IVX]+\.)+", last):
        ordinal = (
            last[0] == "(" or before.lower() in GERMAN_BEFORE_ORDINAL or text[following].isdigit()
        )
        return not (ordinal or _starts_with(text, following, GERMAN_AFTER_ORDINAL))
    return True


def _starts_with(text: str, start: int, words: frozenset[str]) -> bool:
    word = regex.match(r"\w{1,20}", text, pos=start)
    return word is not None and word[0].lower() in words


def _clauses(text: str, start: int, end: int, longest: int) -> Iterator[Span]:
    protected = [match.span() for match in PROTECTED.finditer(text, start, end)]
    most = len(PLACEHOLDERS) - 2
    first, limits = 0, (longest, longest * 2 // 3, longest // 4)
    while True:
        while first < len(protected) and protected[first][1] <= start:
            first += 1
        limit, nearby = start, protected[first : first + most + 1]
        room = longest
        for span_start, span_end in nearby[:most]:  # a protected span takes no room
            if span_start - limit < room:
                limit, room = span_end, room - (span_start - limit)
        limit = min([limit + room, *(span[0] for span in nearby[most:])])
        if limit >= end:
            yield start, end
            return
        if limit - start >= longest == limits[0]:
            # Its parts get less room, and less still if no comma shows the model its structure.
            longest = limits[1] if "," in text[start:limit] else limits[2]
            continue
        cut = _clause_border(text, start, limit, nearby)
        yield start, cut
        start = cut


def _clause_border(text: str, start: int, limit: int, protected: list[Span]) -> int:
    middle = start + (limit - start) // 2
    for pattern in _CLAUSE_BORDERS:
        cuts = [
            match.start()
            for match in pattern.finditer(text, start + (limit - start) // 4 + 1, limit)
            if not any(low < match.start() < high for low, high in protected)
        ]
        if cuts:
            return min(cuts, key=lambda cut: abs(cut - middle))
    return limit


def _trimmed(text: str, start: int, end: int) -> list[Span]:
    """Without the spaces and emoji at either end."""
    blanked = DECORATION.sub(lambda match: " " * len(match[0]), text[start:end])
    first, last = start + len(blanked) - len(blanked.lstrip()), start + len(blanked.rstrip())
    return [(first, last)] if first < last else []
