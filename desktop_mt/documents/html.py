"""HTML. All that is not translated stays byte for byte."""

import html
import re
from bisect import bisect_left
from collections.abc import Sequence
from functools import partial
from html.parser import HTMLParser
from itertools import accumulate, groupby

from desktop_mt.documents.inline import (
    Document,
    Item,
    Paragraph,
    Tag,
    markup,
    nest,
    plain_text,
    splice,
)
from desktop_mt.results import Span
from desktop_mt.text.decoding import decode_text
from desktop_mt.text.languages import Direction

INLINE = frozenset(
    "a abbr b bdi bdo big cite data del dfn em font i ins mark q s small span strike strong sub "
    "sup time u".split()
)
KEPT_INLINE = frozenset("code kbd samp var tt svg math".split())
KEPT_BLOCKS = frozenset("pre script style textarea".split())
VOID = {"img": "word", "input": "word", "br": "break", "wbr": "anchor"}
OTHER_VOID = frozenset("area base col embed hr link meta source track".split())
_WORDED_ATTRIBUTE = re.compile(
    r"""\s([\w:-]+)\s*=\s*(?:"([^"]*)"|'([^']*)')""",
)
WORDED_ATTRIBUTES = ("alt", "title", "placeholder", "aria-label")
_CHARSET = re.compile(
    r"""(?i)(<meta[^>]+charset\s*=\s*["']?|<\?xml[^>]+encoding=["'])(?!utf-8)[\w-]+"""
)


class _Scanner(HTMLParser):
    """Lists where each piece of the page starts, and what it is."""

    def __init__(self, text: str) -> None:
        super().__init__()
        self.line_starts = [0, *accumulate(len(line) + 1 for line in text.split("\n"))]
        self.pieces: list[tuple[int, str, str]] = []  # offset, kind, tag
        self.worded: list[int] = []  # the pieces whose attributes are to be translated
        self.kept, self.depth = "", 0
        self.feed(text)
        self.close()

    def _add(self, kind: str, tag: str = "") -> None:
        line, column = self.getpos()
        if not self.depth:
            self.pieces.append((self.line_starts[line - 1] + column, kind, tag))

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        values = dict(attrs)
        refused = (
            values.get("translate") == "no" or "notranslate" in (values.get("class") or "").split()
        )
        if self.depth:
            self.depth += tag == self.kept
        elif (
            tag not in VOID
            and tag not in OTHER_VOID
            and (refused or tag in KEPT_INLINE | KEPT_BLOCKS)
        ):
            self._add("word" if tag in INLINE | KEPT_INLINE else "block")
            self.kept, self.depth = tag, 1
        else:
            self.worded += [] if refused else [len(self.pieces)]
            self._add("open" if tag in INLINE else VOID.get(tag, "block"), tag)

    def handle_endtag(self, tag: str) -> None:
        if self.depth:
            self.depth -= tag == self.kept
        elif (
            not self.pieces
            or self.pieces[-1][0] != self.line_starts[self.getpos()[0] - 1] + self.getpos()[1]
        ):
            self._add("close" if tag in INLINE else "block", tag)

    def handle_data(self, data: str) -> None:
        self._add("text")

    def handle_comment(self, data: str) -> None:
        self._add("anchor")

    def handle_decl(self, decl: str) -> None:
        self._add("block")

    handle_pi = unknown_decl = handle_decl  # type: ignore[assignment]


def read_html(data: bytes, name: str) -> Document:
    text = _CHARSET.sub(r"\1utf-8", decode_text(data, name))
    scanner = _Scanner(text)
    ends = [start for start, *_ in scanner.pieces[1:]] + [len(text)]
    pieces = [
        ((start, end), kind, tag)
        for (start, kind, tag), end in zip(scanner.pieces, ends, strict=False)
    ]

    attributes = [
        match.span(match.lastindex or 0)
        for index in scanner.worded
        for match in _WORDED_ATTRIBUTE.finditer(text, *pieces[index][0])
        if match[1].lower() in WORDED_ATTRIBUTES
    ]
    stretches: list[Span] = []
    paragraphs: list[Paragraph] = []
    for is_block, group in groupby(pieces, key=lambda piece: piece[1] == "block"):
        run = list(group)
        whole = text[run[0][0][0] : run[-1][0][1]]
        start = run[0][0][0] + len(whole) - len(whole.lstrip())
        end = run[0][0][0] + len(whole.rstrip())
        if not is_block and any(
            kind == "text" and text[slice(*span)].strip() for span, kind, _ in run
        ):
            stretches.append((start, end))
            paragraphs.append(
                _paragraph(text, [((max(s, start), min(e, end)), k, t) for (s, e), k, t in run])
            )
    values: list[Paragraph] = [[html.unescape(text[slice(*span)])] for span in attributes]

    def render(translated: Sequence[Paragraph], _: Direction) -> bytes:
        changed = [
            (*span, html.escape(plain_text(new)))
            for span, old, new in zip(
                attributes, values, translated[len(paragraphs) :], strict=True
            )
            if new is not old
        ]

        def raw(span: Span) -> str:
            inside = changed[bisect_left(changed, (span[0],)) : bisect_left(changed, (span[1],))]
            return splice(
                text[slice(*span)], [(s - span[0], e - span[0], new) for s, e, new in inside]
            )

        parts, done = [], 0
        for (start, end), old, new in zip(stretches, paragraphs, translated, strict=False):
            if new is not old:
                parts += [raw((done, start)), markup(new, partial(html.escape, quote=False), raw)]
                done = end
        page = "".join([*parts, raw((done, len(text)))])
        if re.search(r"(?i)<meta[^>]+charset|<\?xml", page):
            return page.encode()
        if text.isascii():
            return page.encode("ascii", "xmlcharrefreplace")
        return page.encode("utf-8" if data == text.encode() else "utf-8-sig")

    return Document([*paragraphs, *values], render)


def _paragraph(text: str, run: list[tuple[Span, str, str]]) -> Paragraph:
    tokens: list[str | Item | Tag] = []
    for span, kind, tag in run:
        if kind == "text":
            tokens.append(re.sub(r"[ \t\r\n]+", " ", html.unescape(text[slice(*span)])))
        elif kind in ("open", "close"):
            tokens.append(Tag(tag, kind == "open", span))
        else:
            tokens.append(
                Item(span, "word" if kind == "word" else "break" if kind == "break" else "anchor")
            )
    nodes = nest(tokens)
    links = [node for node in nodes if not isinstance(node, str)]
    if len(links) > 1 and not any(isinstance(n, str) and re.search(r"\w", n) for n in nodes):
        if all(text.startswith("<a", getattr(node, "opening", (0,))[0]) for node in links):
            # A row of links is a menu, not a sentence.
            return [part for node in nodes for part in (node, Item((0, 0), "break"))]
    return nodes
