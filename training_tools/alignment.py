"""Checks word alignments against a dictionary, and finds the heads that align best."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from desktop_mt.results import Sentence
from desktop_mt.text.languages import Direction
from desktop_mt.translation.engine import Engine
from desktop_mt.translation.recording import align
from desktop_mt.translation.steering import all_attention
from training_tools.bundled.corpora import read_raw

MOST_HEADS = 6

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


def best_heads(
    engine: Engine, cases: Iterable[tuple[Sentence, Sequence[Link]]]
) -> tuple[Link, ...]:
    """Add, one at a time, the (layer, head) that most improves the mean's links."""
    prepared = [
        (sentence.recording, all_attention(engine, sentence.recording)["cross"], links)
        for sentence, links in cases
        if sentence.recording and links
    ]

    def correct(heads: list[Link]) -> int:
        total = 0
        for recording, cross, links in prepared:
            mean = np.mean([cross[head] for head in heads], axis=0)
            found = align(replace(recording, trace=replace(recording.trace, attention=mean))).links
            total += sum(found[target] == source for target, source in links)
        return total

    every = [(layer, head) for layer, head in np.ndindex(*prepared[0][1].shape[:2])]
    promising = sorted(every, key=lambda head: -correct([head]))[: 3 * MOST_HEADS]
    chosen, score = [promising[0]], correct(promising[:1])
    while len(chosen) < MOST_HEADS:
        new_score, head = max((correct([*chosen, h]), h) for h in promising if h not in chosen)
        if new_score <= score:
            break
        chosen, score = [*chosen, head], new_score
    return tuple(sorted(chosen))
