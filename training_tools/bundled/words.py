"""Single words, each with the translation that real sentences give it most often.

The dictionary alone would teach slang as readily as the usual sense, and it has no plurals.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from functools import cache

from desktop_mt.text.languages import Direction
from training_tools.bundled.corpora import Pair

ENDINGS = {"de": ("", "e", "en", "n", "s", "es", "er", "em"), "en": ("", "s", "es", "d", "ed")}
FEWEST_USES, COMMON = 3, 30
_WORD = re.compile(r"[^\W\d]+")
_PLAIN = str.maketrans("äöü", "aou")


@cache
def _stems(word: str, language: str) -> frozenset[str]:
    """What the word may be a form of. A German plural may have gained an umlaut."""
    forms = {word.lower(), word.lower().translate(_PLAIN)}
    stems = {form.removesuffix(ending) for form in forms for ending in ENDINGS[language]}
    return frozenset(stem for stem in stems if len(stem) > 1)


def _uses(
    dictionary: Sequence[Pair], prose: Iterable[Pair], direction: Direction
) -> dict[str, Counter[str]]:
    """For each source word, the words opposite it that the dictionary accepts."""
    source, target = direction
    meanings: dict[str, set[str]] = defaultdict(set)
    for entry in dictionary:
        meanings[entry[source].lower()].add(entry[target].lower())

    @cache
    def accepted(word: str) -> set[str]:
        return {meaning for stem in _stems(word, source) for meaning in meanings.get(stem, ())}

    uses: dict[str, Counter[str]] = defaultdict(Counter)
    for pair in prose:
        # A sentence's first word does not show whether it is written with a capital.
        words, opposite = (_WORD.findall(pair[side])[1:] for side in direction)
        forms = {stem: word for word in opposite for stem in _stems(word, target)}
        for word in words:
            if len(word) > 3 and (found := accepted(word) & forms.keys()):
                uses[word].update({forms[stem] for stem in found})
    return uses


def usual_translations(
    dictionary: Sequence[Pair], prose: Iterable[Pair], direction: Direction
) -> list[Pair]:
    """The dictionary, with one sense and all the forms of each word that the prose attests."""
    source, target = direction
    senses: dict[str, list[str]] = defaultdict(list)
    for entry in dictionary:
        senses[entry[source]].append(entry[target])
    for word, seen in _uses(dictionary, prose, direction).items():
        best, count = seen.most_common(1)[0]
        if count < FEWEST_USES:
            continue
        if word in senses:  # a headword gets a headword, unless that sense is far rarer
            by_sense = Counter[str]()
            for sense in senses[word]:
                by_sense[sense] = sum(
                    n for form, n in seen.items() if sense.lower() in _stems(form, target)
                )
            sense, attested = by_sense.most_common(1)[0]
            best = sense if 2 * attested >= count else best
        senses[word] = [best] * (1 + (count >= COMMON))
    return [{source: word, target: sense} for word, own in senses.items() for sense in own]
