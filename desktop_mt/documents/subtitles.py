"""SRT and WebVTT. A sentence that spans cues is translated whole, and shared out among them."""

import html
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from itertools import accumulate

from desktop_mt.documents.inline import Document, Item, Paragraph, Tag, markup, nest, splice
from desktop_mt.errors import UserError
from desktop_mt.text.decoding import decode_text
from desktop_mt.text.languages import Direction

LONGEST_PAUSE = 3.0
MOST_LINES = 10
_TIME = r"(?:\d+:)?\d+:\d+[.,]\d+"
_CUE = re.compile(
    rf"(?m)^[ \t]*({_TIME})[ \t]*-->[ \t]*({_TIME})[^\n]*\n"
    rf"((?:(?!(?:\d+\s*\n)?{_TIME}[ \t]*-->)[ \t]*\S[^\n]*\n?)*)"
)
_TAG = re.compile(r"(</?[A-Za-z\d][^<>]*>|\{\\[^{}]*\})")
_EDGES = re.compile(rf"((?:\s|[-–♪]|{_TAG.pattern})*)(.*?)((?:\s|♪|{_TAG.pattern})*)")
_WORD = re.compile(rf"(?:{_TAG.pattern}|\S)+")
_SENTENCE_END = re.compile(r"(?:[!?\])。]|(?<!\.)\.)[\"'“”»«]*$")


@dataclass
class _Line:
    start: int
    end: int
    text: str
    break_before: int | None
    """Where the line break before it starts, unless it is its cue's first line."""


def _seconds(time: str) -> float:
    parts = time.replace(",", ".").split(":")
    return sum(float(part) * 60**power for power, part in enumerate(reversed(parts)))


def read_subtitles(data: bytes, name: str) -> Document:
    text = decode_text(data, name)
    is_vtt = text.lstrip().startswith("WEBVTT")
    groups: list[list[_Line]] = []
    ended, closed = 0.0, True
    for cue in _CUE.finditer(text):
        closed = closed or _seconds(cue[1]) - ended > LONGEST_PAUSE
        ended, previous_end = _seconds(cue[2]), None
        for line in re.compile(r"[^\r\n]+").finditer(text, *cue.span(3)):
            edges = _EDGES.fullmatch(line[0])
            assert edges is not None
            start, end = edges.span(3)
            if _TAG.search(edges[3]):  # tags that mark single words travel with them
                start, end = len(line[0]) - len(line[0].lstrip(" -–")), len(line[0].rstrip())
            if closed or re.search("[-–]|<v ", edges[1]) or len(groups[-1]) >= MOST_LINES:
                groups.append([])
            bare = line[0] == line[0][start:end]
            groups[-1].append(
                _Line(
                    line.start() + start,
                    line.start() + end,
                    line[0][start:end],
                    previous_end if bare else None,
                )
            )
            previous_end, closed = line.end(), bool(_SENTENCE_END.search(edges[3])) or not edges[3]
    if not groups and text.strip() and not is_vtt:
        raise UserError(f"{name} has no subtitles: no line in it gives a start and an end time.")
    paragraphs = [
        _paragraph(" ".join(line.text for line in group), is_vtt=is_vtt) for group in groups
    ]

    def render(translated: Sequence[Paragraph], _: Direction) -> bytes:
        escape = partial(html.escape, quote=False) if is_vtt else _defuse
        changes = [
            change
            for group, old, new in zip(groups, paragraphs, translated, strict=True)
            if new is not old
            for change in _share_out(markup(new, escape), group)
        ]
        return splice(text, changes).encode()

    return Document(paragraphs, render)


def _defuse(text: str) -> str:
    """SRT has no escapes, so what would become a tag or a time line gets a look-alike."""
    return _TAG.sub(lambda tag: f"‹{tag[0][1:-1]}›", text).replace("-->", "→")


def _paragraph(text: str, *, is_vtt: bool) -> Paragraph:
    tokens: list[str | Item | Tag] = []
    for index, part in enumerate(_TAG.split(text)):
        if index % 2 == 0:
            tokens.append(html.unescape(part) if is_vtt else part)
        elif tag := re.match(r"<(/?)([A-Za-z]+)", part):
            tokens.append(Tag(tag[2], not tag[1], part))
        else:
            tokens.append(Item(part, "anchor"))
    return nest(tokens)


def _share_out(text: str, lines: list[_Line]) -> list[tuple[int, int, str]]:
    """Give each line about the share that it had, cutting after punctuation where that is near."""
    words = [match[0] for match in _WORD.finditer(text)] or [""]
    ends = list(accumulate(len(word) + 1 for word in words))
    shares = list(accumulate(len(line.text) + 1 for line in lines))
    changes, first = [], 0
    still_open: list[str] = []
    for index, line in enumerate(lines):
        ideal, later = ends[-1] * shares[index] / shares[-1], len(lines) - index - 1
        cuts = range(first + 1, max(first + 1, len(words) - later) + 1)
        if first >= len(words):  # fewer words than lines: drop the line, or let the cue linger
            dropped = line.break_before is not None
            changes.append(
                (line.break_before or line.start, line.end, "" if dropped else words[-1])
            )
            continue
        cut = (
            min(cuts, key=lambda n: abs(ends[n - 1] - ideal) - 7 * (words[n - 1][-1:] in ",.;:?!"))
            if later
            else len(words)
        )
        part, first = "".join(still_open) + " ".join(words[first:cut]), cut
        still_open = []
        for tag in re.finditer(r"<(/?)(?:[ibuc]|font)\b[^<>]*>", part):
            still_open = still_open[:-1] if tag[1] else [*still_open, tag[0]]
        closers = (
            [re.sub(r"<(\w+).*", r"</\1>", tag) for tag in reversed(still_open)] if later else []
        )
        changes.append((line.start, line.end, part + "".join(closers)))
    return changes
