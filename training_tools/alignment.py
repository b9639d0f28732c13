"""Checks word alignments against a dictionary, and finds the heads that align best."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from desktop_mt.results import Matrix, Sentence
from desktop_mt.search.settings import Head
from desktop_mt.text.languages import Direction
from desktop_mt.translation.engine import Engine
from desktop_mt.translation.recording import align
from desktop_mt.translation.steering import all_attention
from training_tools.bundled.corpora import read_raw

SHARES = 8

Link = tuple[int, int]
"""A target word and its source word."""


class Dictionary:
    def __init__(self, corpus: Path, direction: Direction) -> None:
        self.sources: dict[str, set[str]] = defaultdict(set)
        for entry in read_raw(corpus / "train/wiktionary.de-en.tsv.gz"):
            self.sources[entry[direction.target].lower()].add(entry[direction.source].lower())

    def sure_links(self, sentence: Sentence) -> Iterator[Link]:
        """Wherever the dictionary pairs an output word with exactly one word of the source."""
        if sentence.alignment:
            words = [sentence.source[a:b].lower() for a, b in sentence.alignment.source_words]
            for target, (start, end) in enumerate(sentence.alignment.target_words):
                known = self.sources.get(sentence.text[start:end].lower(), ())
                if len(found := [index for index, word in enumerate(words) if word in known]) == 1:
                    yield target, found[0]


def mixed(cross: Matrix, heads: Sequence[Head]) -> Matrix:
    """What the search records for these heads, given [layer, head, target, source]."""
    total = np.zeros_like(cross[0, 0])
    for layer, head, weight, next_step in heads:
        total[: len(total) - next_step] += weight * cross[layer, head, int(next_step) :]
    return total / sum(head.weight for head in heads)


def best_heads(
    engine: Engine, cases: Iterable[tuple[Sentence, Sequence[Link]]]
) -> tuple[Head, ...]:
    """Add, one share at a time, the head that most improves the links."""
    prepared = [
        (sentence.recording, all_attention(engine, sentence.recording)["cross"], links)
        for sentence, links in cases
        if sentence.recording and links
    ]

    def correct(*heads: Head) -> int:
        total = 0
        for recording, cross, links in prepared:
            trace = replace(recording.trace, attention=mixed(cross, heads))
            found = align(replace(recording, trace=trace)).links
            total += sum(found[target] == source for target, source in links)
        return total

    places = np.ndindex(*prepared[0][1].shape[:2])
    every = [Head(layer, head, 1, late) for layer, head in places for late in (False, True)]
    ranked = sorted(every, key=correct, reverse=True)
    # Next-step heads match words by meaning. The dictionary cannot reward telling repeated words
    # apart, which takes a head that follows the position, so the best such head is always in.
    chosen = [ranked[0], next(head for head in ranked if not head.next_step)]
    while len(chosen) < SHARES:
        chosen.append(max(ranked[:8], key=lambda head: correct(*chosen, head)))
    return tuple(head._replace(weight=shares) for head, shares in Counter(chosen).items())
