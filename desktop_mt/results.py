"""Finished values that cross every border: from the model to commands, documents and widgets."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import compress
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

Span = tuple[int, int]
"""Character offsets, from the first to one past the last."""

Matrix = NDArray[np.float32]

DOUBTFUL_BELOW = 0.35


class Token(NamedTuple):
    label: str
    start: int
    end: int
    """Equal to `start` for tokens that stand for no text: direction, end, and a bare space."""


class Candidate(NamedTuple):
    token: str
    probability: float

    @property
    def percent(self) -> str:
        return f"{self.probability:.0%}" if self.probability >= 0.005 else "<1%"

    def __str__(self) -> str:
        return f"{self.token} {self.percent}"


class Step(NamedTuple):
    token: str
    probability: float
    alternatives: tuple[Candidate, ...]


class Node(NamedTuple):
    """A continuation that the search weighed."""

    step: int
    parent: int
    """An index among the nodes, or -1 at the first step."""
    token: str
    log_probability: float
    """Of the whole path up to here."""
    fate: Literal["lived", "pruned", "finished"]
    won: bool


@dataclass(frozen=True, eq=False)
class Trace:
    """What the search saw for one sentence, as numbers."""

    probabilities: Matrix  # [target]
    best_ids: NDArray[np.int32]  # [target, rank]
    best_probabilities: Matrix  # [target, rank]
    attention: Matrix | None  # [target, source], the weighted mean of the heads asked for
    candidate_ids: NDArray[np.int32]  # [step, candidate]
    candidate_parents: NDArray[np.int32]  # [step, candidate], a place in the beam
    candidate_scores: Matrix  # [step, candidate]
    survivors: NDArray[np.int32]  # [step, beam], the candidate in each place
    finished: NDArray[np.bool_]  # [step, candidate]
    path: Sequence[int]  # [target], the winner's candidate at each step


@dataclass(frozen=True, eq=False)
class Recording:
    """The search that produced a translation, with its tokens tied to the two texts."""

    source: str
    target: str
    source_tokens: tuple[Token, ...]
    target_tokens: tuple[Token, ...]
    source_ids: Sequence[int]
    target_ids: Sequence[int]
    trace: Trace
    label: Callable[[int], str]

    @property
    def steps(self) -> list[Step]:
        trace = self.trace
        return [
            Step(
                token.label,
                float(trace.probabilities[step]),
                tuple(
                    Candidate(self.label(int(other)), float(probability))
                    for other, probability in zip(
                        trace.best_ids[step], trace.best_probabilities[step], strict=True
                    )
                    if other != self.target_ids[step] and probability > 0
                ),
            )
            for step, token in enumerate(self.target_tokens)
        ]

    @cached_property
    def attention(self) -> Matrix | None:
        """The default grid: attention on the text itself, each row summing to one."""
        if self.trace.attention is None:
            return None
        is_text = np.array([token.end > token.start for token in self.source_tokens])
        return normalise_rows(self.trace.attention * is_text + 1e-12)

    @property
    def tree(self) -> list[Node]:
        trace = self.trace
        nodes: list[Node] = []
        places = [-1]
        for step, scores in enumerate(trace.candidate_scores):
            survivors, numbers = trace.survivors[step].tolist(), {}
            last = step == len(trace.candidate_scores) - 1
            for index in np.flatnonzero(np.isfinite(scores)).tolist():
                lived = index in survivors and not last
                numbers[index] = len(nodes)
                nodes.append(
                    Node(
                        step,
                        places[trace.candidate_parents[step, index]],
                        self.label(int(trace.candidate_ids[step, index])),
                        float(scores[index]),
                        "finished"
                        if trace.finished[step, index]
                        else "lived"
                        if lived
                        else "pruned",
                        step < len(trace.path) and trace.path[step] == index,
                    )
                )
            places = [numbers.get(index, -1) for index in survivors]
        return nodes


@dataclass(frozen=True, eq=False)
class Alignment:
    """How the words of a translation relate to the words of its source."""

    source_words: Sequence[Span]
    target_words: Sequence[Span]
    weights: Matrix | None  # [target word, source word]; None without attention
    confidence: Matrix  # [target word]

    @cached_property
    def links(self) -> list[int]:
        """For each target word, its source word. Empty if nothing can be said."""
        if self.weights is None or not self.weights.size:
            return []
        return self.weights.argmax(axis=1).tolist()

    @property
    def doubtful(self) -> list[Span]:
        return list(compress(self.target_words, self.confidence < DOUBTFUL_BELOW))


@dataclass(frozen=True, eq=False)
class Sentence:
    source: str
    text: str
    origin: Literal["model", "memory", "unchanged"] = "model"
    recording: Recording | None = None
    alignment: Alignment | None = None


class Placed(NamedTuple):
    """A sentence, and where it starts in the whole source and the whole translation."""

    sentence: Sentence
    source_start: int
    target_start: int


@dataclass(frozen=True, eq=False)
class Translation:
    source: str
    text: str
    sentences: Sequence[Placed] = ()


@dataclass(frozen=True, eq=False)
class AttentionGrid:
    rows: Sequence[Token]
    columns: Sequence[Token]
    weights: Matrix  # [row, column]
    title: str = ""


AttentionKind = Literal["cross", "encoder", "decoder"]
AllAttention = dict[AttentionKind, Matrix]  # each [layer, head, query, key]


def normalise_rows(weights: Matrix) -> Matrix:
    return (weights / np.maximum(weights.sum(axis=-1, keepdims=True), 1e-30)).astype(np.float32)


def membership(words: Sequence[Span], tokens: Sequence[Token]) -> Matrix:
    """[word, token]: one where the token has a character of the word."""
    word = np.array(words, dtype=int).reshape(-1, 1, 2)
    token = np.array([token[1:] for token in tokens]).reshape(1, -1, 2)
    overlap = np.minimum(word[..., 1], token[..., 1]) > np.maximum(word[..., 0], token[..., 0])
    return overlap.astype(np.float32)
