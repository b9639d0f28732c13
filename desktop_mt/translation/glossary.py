"""Finds a glossary's terms in a sentence, in their inflected forms too."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import cache, lru_cache
from typing import NamedTuple

import regex

from desktop_mt.text.languages import Direction, language_name

_PART = regex.compile(r"(?V1)\p{Han}|[\w--\p{Han}]+")
LONGEST_ENDING = 3


class Term(NamedTuple):
    start: int
    end: int
    translation: str


@cache
def _stemmer(language: str) -> Callable[[str], str]:
    from nltk.stem.snowball import SnowballStemmer  # a slow import

    name = language_name(language).lower()
    stem = SnowballStemmer(name).stem if name in SnowballStemmer.languages else str
    return lru_cache(maxsize=100_000)(lambda word: stem(word.lower()))


def _is_form_of(word: str, term: str, language: str) -> bool:
    """Given equal stems. A stemmer also joins words that are only related, like use and useful."""
    if term.isupper() and len(term) <= 4:  # IT is not "it"
        return word.removesuffix("s") == term
    word, term = word.lower(), term.lower()
    if language == "en":
        root = regex.sub("[ey]$", "", term)
        return word == term or bool(
            regex.fullmatch(rf"{regex.escape(root)}\w?(?:e?s|ed|ing)", word)
        )
    return -1 <= len(word) - len(term) <= LONGEST_ENDING


class Glossary:
    """Of several translations for one term, the last is used."""

    def __init__(self, pairs: Iterable[tuple[str, str]], direction: Direction) -> None:
        self.direction = direction
        self._terms: dict[tuple[str, ...], list[tuple[list[str], str]]] = defaultdict(list)
        for term, translation in pairs:
            if words := _PART.findall(term):
                self._terms[tuple(map(_stemmer(direction.source), words))].append(
                    (words, translation)
                )
        self._lengths = sorted({len(stems) for stems in self._terms}, reverse=True)

    def find(self, sentence: str) -> list[Term]:
        """From left to right, and the longest term where several begin."""
        if not self._terms:
            return []
        language, matches = self.direction.source, list(_PART.finditer(sentence))
        words = [match[0] for match in matches]
        stems = tuple(map(_stemmer(language), words))
        found: list[Term] = []
        for first, match in enumerate(matches):
            for length in self._lengths:
                if (found and match.start() < found[-1].end) or first + length > len(words):
                    continue
                here = words[first : first + length]
                fitting = [
                    (term != here, translation)
                    for term, translation in self._terms.get(stems[first : first + length], ())
                    if all(_is_form_of(*pair, language) for pair in zip(here, term, strict=True))
                ]
                if fitting:
                    best = min(reversed(fitting), key=lambda fit: fit[0])[1]
                    found.append(Term(match.start(), matches[first + length - 1].end(), best))
        return found


def uses_term(text: str, term: str, direction: Direction) -> bool:
    """Whether a translation has the term: as it is, inflected, or in a German compound."""
    in_compounds = direction.target != "en" and len(term) > 4
    before, after = ("", "") if in_compounds else (r"(?<!\p{Latin})", r"(?!\p{Latin}{3})")
    if regex.search(before + regex.escape(term) + after, text, regex.IGNORECASE):
        return True
    return bool(Glossary([(term, term)], direction.reversed).find(text))
