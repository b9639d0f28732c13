"""Words, as a reader would point at them."""

import regex

from desktop_mt.results import Span

WORD = regex.compile(
    r"(?V1)\p{Han}|(?P<run>[\w--\p{Han}]++)(?:(?:['’-]|(?<=\d)[.,:](?=\d))(?&run))*"
)


def word_spans(text: str) -> list[Span]:
    return [match.span() for match in WORD.finditer(text)]


def word_and_sign_spans(text: str) -> list[Span]:
    return [match.span() for match in regex.finditer(WORD.pattern + r"|(?!\s)\X", text)]
