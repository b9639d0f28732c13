"""Catches dropped words, by asking how well a translation leads back to its source.

A translation that skips a hard phrase is often the likeliest, but the way back then has to invent
that phrase. This is noisy-channel reranking (Yee et al., 2019), kept to the cases that need it.
"""

from collections.abc import Sequence
from dataclasses import replace

from desktop_mt.monitor import Monitor
from desktop_mt.search.beam import Hypothesis, Problem, Rules
from desktop_mt.search.settings import DEFAULT_LENGTH_PENALTY
from desktop_mt.text.languages import Direction
from desktop_mt.translation.engine import Engine

LONGER_BY = 8
"""Characters. Only a rival this much longer than the winner may hold what the winner left out."""
WAY_BACK_WEIGHT = 0.5


def checked_search(
    engine: Engine,
    direction: Direction,
    sources: Sequence[str],
    problems: Sequence[Problem],
    rules: Rules,
    monitor: Monitor,
) -> list[list[Hypothesis]]:
    """Someone who sets a length penalty wants to see that penalty's choice, and gets no check."""
    knows_way_back = str(direction.reversed) in engine.model.manifest.directions
    if rules.beam == 1 or rules.length_penalty != DEFAULT_LENGTH_PENALTY or not knows_way_back:
        return engine.search(problems, rules, monitor)
    found = engine.search(problems, replace(rules, wanted=rules.beam), monitor.part(0, 0.9))
    prefer_complete(engine, direction, sources, found, monitor.part(0.9, 1))
    return [hypotheses[: rules.wanted] for hypotheses in found]


def prefer_complete(
    engine: Engine,
    direction: Direction,
    sources: Sequence[str],
    found: Sequence[list[Hypothesis]],
    monitor: Monitor,
) -> None:
    """Moves a fuller translation to the front of its list. Scores must be means over tokens."""
    tokenizer, back = engine.tokenizer, str(direction.reversed)
    places, pairs = [], []
    for sentence, (source, hypotheses) in enumerate(zip(sources, found, strict=True)):
        texts = [tokenizer.decode(hypothesis.tokens)[0] for hypothesis in hypotheses]
        rivals = [rank for rank, text in enumerate(texts) if len(text) >= len(texts[0]) + LONGER_BY]
        for rank in [0, *rivals] if rivals else ():
            places.append((sentence, rank))
            pairs.append(
                (tokenizer.encode_source(texts[rank], back), tokenizer.encode_target(source))
            )
    merits: dict[int, dict[int, float]] = {}
    for (sentence, rank), way_back in zip(places, engine.likelihoods(pairs, monitor), strict=True):
        tokens, score, _ = found[sentence][rank]
        merit = len(tokens) * score + WAY_BACK_WEIGHT * way_back
        merits.setdefault(sentence, {})[rank] = merit
    for sentence, own in merits.items():
        found[sentence].insert(0, found[sentence].pop(max(own, key=own.__getitem__)))
