"""Marks the words in which two texts differ."""

import html
import re
from collections.abc import Iterable, Sequence
from difflib import SequenceMatcher

from desktop_mt.results import Span


def differences(text: str, other: str) -> list[Span]:
    """The stretches of `text` that `other` lacks."""
    words, others = (list(re.finditer(r"\w+|\S", each)) for each in (text, other))
    matcher = SequenceMatcher(None, [w[0] for w in words], [w[0] for w in others], autojunk=False)
    return [
        (words[start].start(), words[end - 1].end())
        for kind, start, end, *_ in matcher.get_opcodes()
        if kind in ("replace", "delete")
    ]


def marked(text: str, other: str, tint: str) -> str:
    """`text` as HTML, with a tint on its differences."""
    parts, done = [], 0
    for start, end in differences(text, other):
        parts += [
            html.escape(text[done:start]),
            f'<span style="background:{tint}">{html.escape(text[start:end])}</span>',
        ]
        done = end
    return "".join([*parts, html.escape(text[done:])])


def html_table(headings: Sequence[str], rows: Iterable[Sequence[str]], muted: str) -> str:
    """Columns of equal width. The cells are HTML already."""
    width = f"{100 // len(headings)}%"
    head = "".join(
        f'<td width="{width}" style="color:{muted}">{html.escape(name)}</td>' for name in headings
    )
    body = "".join(f"<tr><td>{'</td><td>'.join(cells)}</td></tr>" for cells in rows)
    return f'<table width="100%" cellpadding="4"><tr>{head}</tr>{body}</table>'
