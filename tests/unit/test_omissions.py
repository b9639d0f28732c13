"""Choosing among a beam's translations by the way back."""

import pytest

from desktop_mt.monitor import Monitor
from desktop_mt.search.beam import Hypothesis
from desktop_mt.search.settings import SearchSettings
from desktop_mt.translation.omissions import prefer_complete
from tests.helpers import DE_EN

SOURCES = ["Sie kauft am Montag Äpfel und Kartoffeln.", "Er schläft."]


@pytest.mark.parametrize(
    ("beam", "winner"),
    [
        (["She buys apples on Monday.", "She buys apples and potatoes on Monday."], 1),
        (["She buys apples and potatoes on Monday.", "She buys apples on Monday."], 0),
        (["She buys apples and potatoes on Monday.", "She buys apples and potatoes in the old town on Monday."], 0),
    ],
)  # fmt: skip
def test_dropped_words_come_back_and_invented_ones_stay_out(to_english, beam, winner):
    engine = to_english.engine
    found = [
        [Hypothesis(engine.tokenizer.encode_target(text), -0.4, None) for text in texts]
        for texts in (beam, ["He sleeps."])
    ]
    prefer_complete(engine, DE_EN, SOURCES, found, Monitor())
    assert [engine.tokenizer.decode(best.tokens)[0] for best, *_ in found] == [
        beam[winner],
        "He sleeps.",
    ]
    assert [*map(len, found)] == [2, 1]


def test_likelihoods_of_a_padded_batch_are_the_scores_of_the_search(to_english):
    engine = to_english.engine
    sources = [engine.tokenizer.encode_source(text, "de-en") for text in SOURCES]
    rules = engine.rules("en", SearchSettings(length_penalty=0))
    found = engine.search([engine.problem(source) for source in sources], rules, Monitor())
    pairs = [(source, best.tokens) for source, (best,) in zip(sources, found, strict=True)]
    assert engine.likelihoods(pairs, Monitor()) == pytest.approx(
        [best.score for (best,) in found], abs=0.15
    )
