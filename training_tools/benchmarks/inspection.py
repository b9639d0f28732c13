"""Whether the links between words and the underlines can be trusted, on dev/flores."""

from pathlib import Path

import numpy as np

from desktop_mt.results import DOUBTFUL_BELOW
from desktop_mt.text.words import WORD
from desktop_mt.translation.translator import Translator
from training_tools.alignment import Dictionary
from training_tools.benchmarks.common import DE_EN, bundled
from training_tools.bundled.corpora import read_raw


def run(corpus: Path, *, quick: bool) -> None:
    """`quick` takes every third sentence."""
    engine, pairs = bundled(), read_raw(corpus / "dev/flores.de-en.tsv.gz")[:: 3 if quick else 1]
    for direction in DE_EN, DE_EN.reversed:
        dictionary, sources = Dictionary(corpus, direction), [p[direction.source] for p in pairs]
        translations = Translator(engine, direction).translate(sources, record=range(len(pairs)))
        right, doubtful, absent = [], [], []
        for pair, translation in zip(pairs, translations, strict=True):
            reference = {word[0] for word in WORD.finditer(pair[direction.target].lower())}
            for sentence, *_ in translation.sentences:
                if alignment := sentence.alignment:
                    right += [alignment.links[t] == s for t, s in dictionary.sure_links(sentence)]
                    doubtful += list(alignment.confidence < DOUBTFUL_BELOW)
                    absent += [
                        sentence.text[a:b].lower() not in reference
                        for a, b in alignment.target_words
                    ]
        marked, missing = np.array(doubtful), np.array(absent)
        print(
            f"{direction.name}: {np.mean(right):.1%} of {len(right):,} links are right. "
            f"{marked.mean():.1%} of words are underlined, and those are absent from the reference "
            f"{missing[marked].mean() / missing[~marked].mean():.2f} times as often."
        )
