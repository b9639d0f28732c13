"""Spans that must come through a translation exactly."""

from collections.abc import Callable

import regex

from desktop_mt.results import Span
from desktop_mt.text.languages import NAMES, NOT_LATIN

_LAST = r"""[^\s<>"„“”»«.,;:!?'’()\[\]\p{Co}]"""
_TAIL = rf"""(?:[^\s<>"„“”»«()\p{{Co}}]|\([^\s()]{{0,80}}\))*(?:{_LAST}|\([^\s()]{{0,80}}\))"""
_ENDINGS = (
    "com|org|net|edu|gov|info|io|de|at|ch|eu|uk|txt|pdf|docx?|xlsx?|pptx?|csv|json|xml|html?|md|"
    "py|js|css|exe|zip|gz|png|jpe?g|gif|svg|mp[34]|ini|cfg|conf|log|ya?ml|toml|sh"
)
_DECORATION = r"""
    (?=[\p{Extended_Pictographic}\p{Regional_Indicator}])\X | [\d#*]\uFE0F?\u20E3    # emoji
  | (?<!\S)(?:[:;=]-?[)(DPp/]+|[xX]D|<3|\^[_.-]?\^|[-oO>T]_[-oO<T])(?![\w/])       # emoticons
"""
_CODE = rf"""
    (?<![\w+.-])(?:[a-zA-Z][\w+.-]{{1,15}}://|www\.|mailto:){_TAIL}                # links
  | (?<![\w.+-])[\w.+-]++@[\w-]++(?:\.[\w-]+)+                                     # e-mail
  | (?<![\w\\])(?:[A-Za-z]:|\\|%\w+%)\\(?:[\w()-]+(?:\ [\w()-]+){{0,2}}\\)*(?:{_TAIL})?  # C:
  | (?<![^\s("„“'])(?:~|\.\.?)?/[\w.]{_TAIL}                                       # Unix paths
  | (?<![\w./\\-])[\w./\\-]*\w\.(?:{_ENDINGS})\b(?:/{_TAIL})?                      # files, domains
  | (?<!`)(?P<ticks>`++)[^`\n]{{1,300}}(?P=ticks)                                  # code
  | [$%]?\{{\{{?[^{{}}\n]{{0,60}}\}}\}}? | \$[A-Z_]{{2,}}\b                        # placeholders
  | (?<!\d)%(?:\d+\$|\(\w+\))?[-+0\#]?\d*(?:\.\d+)?l{{0,2}}[sdifuxXgc@](?![a-zäöü]{{2}}) | %\d\b
  | </?[A-Za-z0-9][\w:-]*+(?:\s[^<>\n]{{0,300}}=[^<>\n]{{0,300}})?\s?/?> | &\#?\w{{2,8}}; | \\[nrt]
  | >>\w+<< | (?<![\w.])[A-Za-z][\w.]*+\(\) | \b(?=\w*_)(?=\w*[^\W_])\w++          # identifiers
  | (?<!\S)--[a-z][\w-]+ | (?<![\w&])[@\#][^\W\d]\w+                               # flags, handles
  | (?<![\w-])[A-Z]{{1,5}}-?\d{{4,}}[A-Z\d-]*\b                                    # references
  | [▁\p{{Co}}\x00-\x08\x0e-\x1f\x7f]
"""
PROTECTED = regex.compile(f"{_CODE}|{_DECORATION}", regex.VERBOSE)
DECORATION = regex.compile(_DECORATION, regex.VERBOSE)
_OTHER_SCRIPT = regex.compile(
    r"(?V1)(?P<word>[\p{L}--\p{Latin}--\p{Common}][[\p{L}\p{M}ー、，]--\p{Latin}]*+)(?: (?&word))*"
)
_CHARACTER = regex.compile(r"(?V1)[\p{Latin}\p{M}]++|\X")
_IGNORED = frozenset("\u00ad\u200b\ufeff")


def protected_spans(text: str, language: str, known: Callable[[str], bool]) -> list[Span]:
    """Links, code, emoji and the like, and whatever has a character that the model lacks."""
    spans = [match.span() for match in PROTECTED.finditer(text)]
    if language in NAMES and language not in NOT_LATIN and not text.isascii():
        spans += [match.span() for match in _OTHER_SCRIPT.finditer(text)]
    if not all(known(character) or character.isspace() for character in set(text) - _IGNORED):
        spans += [
            match.span()
            for match in _CHARACTER.finditer(text)
            if not (match[0].isspace() or match[0] in _IGNORED or known(match[0]))
        ]
    merged: list[Span] = []
    for start, end in sorted(spans):
        if merged and start <= merged[-1][1]:
            merged[-1] = merged[-1][0], max(end, merged[-1][1])
        else:
            merged.append((start, end))
    return merged
