"""Keeps a sentence's digits, and gives its quantities the target language's separators."""

import re
from collections import Counter
from collections.abc import Iterator

from desktop_mt.text.languages import Direction
from desktop_mt.text.rewriting import Edit

NUMBER = re.compile(r"\d+(?:[.,]\d+)*")
_DIGITS = re.compile(r"\d+")
_GROUPED = re.compile(r"\d{1,3}(?:[ \u00a0\u202f]\d{3})+(?:[.,]\d+)?(?!\d)|" + NUMBER.pattern)

# Thousands, then decimals.
_SEPARATORS = {
    **dict.fromkeys("en he hi ja ko th zh".split(), ",."),
    **dict.fromkeys("ca da de el es hr id it nl pt ro sl tr vi".split(), ".,"),
    **dict.fromkeys("bg cs et fi fr hu lt lv no pl ru sk sv uk".split(), "\u00a0,"),
}
_LABEL_BEFORE = re.compile(
    r"(?:\b(?i:version|release|section|chapter|clause|article|figure|fig\.|table|item|step|"
    r"paragraph|rule|no\.|python|windows|android|ios|macos|ubuntu|usb|html|http|web|bluetooth)"
    r" ?|§ ?|[A-Za-z]-?)$"
)
_CLOCK_AFTER = re.compile(r" ?(?:[ap]\.?m\b|o'clock|GMT|BST|UTC|CET)")


def _digits(number: str) -> str:
    return "".join(_DIGITS.findall(number))


def localised(match: re.Match[str], direction: Direction) -> str | None:
    """A source number as the target should write it. None if it is no plain quantity."""
    here, there = _SEPARATORS.get(direction.source), _SEPARATORS.get(direction.target)
    if not here or not there:
        return None
    group, point = map(re.escape, here)
    if not re.fullmatch(rf"(?:[1-9]\d{{0,2}}(?:{group}\d{{3}})+|\d+)(?:{point}\d+)?", match[0]):
        return None
    before, after = (
        match.string[max(0, match.start() - 12) : match.start()],
        match.string[match.end() :],
    )
    if here[1] == "." and "," not in match[0]:
        if _LABEL_BEFORE.search(before) or _CLOCK_AFTER.match(after):
            return match[0]
    return match[0].translate(str.maketrans(here, there))


def separator_edits(source: str, target: str, direction: Direction) -> Iterator[Edit]:
    wanted: dict[str, set[str | None]] = {}
    for match in NUMBER.finditer(source):
        wanted.setdefault(_digits(match[0]), set()).add(localised(match, direction))
    for match in NUMBER.finditer(target):
        forms = wanted.get(_digits(match[0]), set())
        if len(forms) == 1 and (form := next(iter(forms))) and form != match[0]:
            if not (form.isdigit() and len(form) > 4):  # 25000 may become 25,000
                yield Edit(*match.span(), form)


def lost_numbers(source: str, target: str) -> list[re.Match[str]]:
    """The source's numbers whose digits the target does not have."""
    numbers = Counter(map(_digits, _GROUPED.findall(target)))
    runs = Counter(_DIGITS.findall(target))
    lost = []
    for match in _GROUPED.finditer(source):
        own = Counter(_DIGITS.findall(match[0]))
        if own <= runs:
            runs -= own
            numbers[_digits(match[0])] -= 1
        elif numbers[_digits(match[0])] > 0:
            numbers[_digits(match[0])] -= 1
        else:
            lost.append(match)
    return lost
