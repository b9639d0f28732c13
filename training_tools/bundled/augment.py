"""Rewrites training pairs into what people really type, and teaches the marks."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from random import Random

from desktop_mt.text.marks import PLACEHOLDERS, term_hint
from training_tools.bundled.corpora import Pair, house_style
from training_tools.bundled.words import ENDINGS

_NAME_OR_NUMBER = re.compile(
    r"(?<![\w.,'’-])(?:[A-ZÀ-Ž]\w{2,}|\d+|\w+(?:[./_@]\w+)+)(?![\w-]|[.,]\w)"
)
_CAPITALISED = re.compile(r"(?<= )[A-ZÀ-Ž][a-zà-ž]{2,}\b")
_COUNT = re.compile(r"(?<= )(?:[2-9]\d|[1-9]\d\d)(?= [^\W\d]{3})")
_NOT_A_COUNT = re.compile(r"(?i)year|cent|%|\b(?:age|old|aged|am|pm|minutes|article|rule|page)\b")
_WORD = re.compile(r"[^\W\d]{3,}")
_STOCK_NAMES = re.compile(r"\bTom(?=s?\b)"), re.compile(r"\bMar(?:y|ia)(?=s?\b)")
_ASCII_GERMAN = str.maketrans(
    {"ä": "ae", "ö": "oe", "ü": "ue", "Ä": "Ae", "Ö": "Oe", "Ü": "Ue", "ß": "ss"}
)
_ACCENTED = dict(
    zip(
        "acdegilnorstuyz", "áãåă čćç đď éęěê ğ íïı ł ńñň óøő ř šśş ț úůű ý žźż".split(), strict=True
    )
)


def _once_in_each(pattern: re.Pattern[str], source: str, target: str) -> list[str]:
    found = pattern.findall(target)
    return [
        text
        for text in pattern.findall(source)
        if text in found and source.count(text) == target.count(text) == 1
    ]


class Augmenter:
    def __init__(self, dictionary: Iterable[Pair], prose: Sequence[Pair]) -> None:
        self.dictionary: dict[tuple[str, str], list[str]] = defaultdict(list)
        for entry in dictionary:
            for language, other in ("de", "en"), ("en", "de"):
                self.dictionary[language, entry[language].lower()].append(entry[other])
        shared = Counter(
            name for pair in prose for name in _once_in_each(_CAPITALISED, pair["de"], pair["en"])
        )
        words = {word for pair in prose for word in pair["en"].split() if word.islower()}
        self.names = sorted(
            name
            for name, count in shared.items()
            if count <= 3 and name.lower() not in words and not name.endswith("s")
        )

    def rewrite(self, pair: Pair, direction: str, other: Pair, chance: Random) -> tuple[str, str]:
        """The source and target to train on. `other` is a second pair that may share the line."""
        language, into = direction.split("-")
        source, target = self._rename(pair[language], pair[into], chance)
        if source[-1] in ".?!" and target[-1] in ".?!" and len(source) + len(other["de"]) < 250:
            if chance.random() < 0.04:
                source, target = f"{source} {other[language]}", f"{target} {other[into]}"
        target = house_style(target, into)
        if chance.random() < 0.4:
            source = house_style(source, chance.choice([language, "en"]))
        if chance.random() < 0.25:
            source, target = _long_number(source, target, language, chance)
        if chance.random() < 0.1:
            source, target = _placeholders(source, target, chance)
        if chance.random() < 0.07:
            source = self._hint_terms(source, target, language, chance)
        return _retype(source, target, language, chance)

    def _rename(self, source: str, target: str, chance: Random) -> tuple[str, str]:
        """Tatoeba's people are nearly all Tom and Mary, and its Mary becomes Maria."""
        for stock in _STOCK_NAMES:
            if (found := stock.search(source)) and stock.search(target):
                name = found[0] if chance.random() < 0.5 else chance.choice(self.names)
                if name != found[0] and chance.random() < 0.15:
                    name = "".join(
                        chance.choice(_ACCENTED.get(letter, letter))
                        if chance.random() < 0.3
                        else letter
                        for letter in name
                    )
                source, target = stock.sub(name, source), stock.sub(name, target)
        return source, target

    def _hint_terms(self, source: str, target: str, language: str, chance: Random) -> str:
        """Give some words the dictionary form of the translation that the target uses."""
        into = "en" if language == "de" else "de"
        padded = f" {' '.join(re.findall(r'[^ .,;:!?()]+', target.lower()))} "

        def hint(match: re.Match[str]) -> str:
            word = match[0].lower()
            if len(word) < 5 or chance.random() > len(word) / 12:
                return match[0]
            for ending in ENDINGS[language]:
                for term in self.dictionary.get((language, word.removesuffix(ending)), ()):
                    if any(f" {term.lower()}{end} " in padded for end in ENDINGS[into]):
                        return term_hint(match[0], term)
            return match[0]

        return _WORD.sub(hint, source)


def _long_number(source: str, target: str, language: str, chance: Random) -> tuple[str, str]:
    counts = _once_in_each(_COUNT, source, target)
    if not counts or _NOT_A_COUNT.search(source + target):
        return source, target
    number = chance.uniform(1, 10) * 10 ** chance.randrange(9)
    english = f"{number:,.{chance.choice([0, 0, 1, 2, 2])}f}"
    german = english.translate(str.maketrans(",.", ".,"))
    written, wanted = (german, english) if language == "de" else (english, german)
    return source.replace(counts[0], written), target.replace(counts[0], wanted)


def _placeholders(source: str, target: str, chance: Random) -> tuple[str, str]:
    """Hide names, numbers and paths that both sides share, or add a mark as an emoji would be."""
    marks = chance.sample(PLACEHOLDERS, len(PLACEHOLDERS))
    for span in _once_in_each(_NAME_OR_NUMBER, source, target)[: len(marks) - 1]:
        if chance.random() < 0.75:
            mark = marks.pop()
            source, target = source.replace(span, mark), target.replace(span, mark)
    if chance.random() < 0.15:
        mark, place = marks.pop(), chance.random()
        if place < 0.4 and source.count(", ") == target.count(", ") == 1:
            return source.replace(", ", f" {mark} "), target.replace(", ", f" {mark} ")
        if place < 0.6:
            return f"{mark} {source}", f"{mark} {target}"
        return f"{source} {mark}", f"{target} {mark}"
    return source, target


def _without_stop(text: str) -> str:
    return text if text.endswith("..") else text.removesuffix(".")


def _retype(source: str, target: str, language: str, chance: Random) -> tuple[str, str]:
    """Headings, capitals, chat style and keyboards without umlauts."""
    short = len(source) < 90
    both: Callable[[str], str] = str
    if language == "de" and chance.random() < 0.025:
        source = source.translate(_ASCII_GERMAN)
    roll = chance.random()
    if roll < 0.05 and short:
        both = _without_stop
        if language == "en" and roll < 0.015:
            source = " ".join(
                word[0].upper() + word[1:] if len(word) > 3 else word for word in source.split()
            )
    elif 0.05 <= roll < 0.075:
        source = source.lower()
        if roll < 0.065 and short:
            source, target = source.replace(",", "").rstrip(".?") or source, _without_stop(target)
    elif 0.075 <= roll < 0.08 and len(source) < 50:
        both = str.upper
    return both(source), both(target)


def add_noise(source: str, chance: Random) -> str:
    """Drop and swap words, so that a machine's phrasing is no shortcut (Edunov et al., 2018)."""
    words = [word for word in source.split() if not word.islower() or chance.random() > 0.03]
    order = sorted(range(len(words)), key=lambda index: index + chance.random() * 1.4)
    return " ".join(words[index] for index in order) or source
