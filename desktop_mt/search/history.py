"""Everything that a batch's search has weighed, from which paths and traces are read back."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from desktop_mt.results import Trace

RUNNERS_UP = 6


@dataclass(frozen=True)
class Candidates:
    """The continuations weighed at one step, each array [batch, candidate], best first."""

    scores: NDArray[np.float64]
    parents: NDArray[np.int64]
    tokens: NDArray[np.int64]


class History:
    """Arrays are [sentence, step, ...], and keep their rows when sentences leave the batch."""

    def __init__(self, sentences: int, steps: int, beam: int) -> None:
        self.shape = sentences, steps, beam
        self.tokens = np.zeros((sentences, steps, 2 * beam), dtype=np.int32)
        self.parents = np.zeros_like(self.tokens)
        self.scores = np.zeros(self.tokens.shape)
        self.finished = np.zeros(self.tokens.shape, dtype=bool)
        self.survivors = np.zeros(self.shape, dtype=np.int32)
        self.seen: dict[str, np.ndarray] = {}

    def add(self, rows: np.ndarray, step: int, weighed: Candidates, survivors: np.ndarray) -> None:
        self.tokens[rows, step] = weighed.tokens
        self.parents[rows, step] = weighed.parents
        self.scores[rows, step] = weighed.scores
        self.survivors[rows, step] = survivors

    def record(self, rows: np.ndarray, step: int, **seen: np.ndarray) -> None:
        """Keep what each hypothesis saw, as [batch, beam, any]."""
        for name, values in seen.items():
            if name not in self.seen:
                self.seen[name] = np.zeros((*self.shape, values.shape[2]), dtype=values.dtype)
            self.seen[name][rows, step] = values

    def path(self, sentence: int, step: int, candidate: int) -> list[int]:
        """The candidate, at each step up to this one, that this candidate descends from."""
        parents, survivors = self.parents[sentence], self.survivors[sentence]
        path = [candidate]
        for later in range(step, 0, -1):
            path.append(survivors.item(later - 1, parents.item(later, path[-1])))
        return path[::-1]

    def tokens_of(self, sentence: int, path: Sequence[int]) -> list[int]:
        return self.tokens[sentence, np.arange(len(path)), path].tolist()

    def trace(self, sentence: int, path: Sequence[int], steps: int, source_length: int) -> Trace:
        along = sentence, np.arange(len(path))
        seen = {
            name: values[(*along, self.parents[(*along, path)])]
            for name, values in self.seen.items()
        }
        attention = seen.get("attention")
        if (late := seen.get("for_last_token")) is not None:
            attention = np.zeros_like(late) if attention is None else attention
            attention[:-1] += late[1:]
        return Trace(
            probabilities=np.exp(np.diff(self.scores[(*along, path)], prepend=0)).astype(
                np.float32
            ),
            best_ids=seen["best_ids"].astype(np.int32),
            best_probabilities=np.exp(seen["best_scores"]),
            attention=None if attention is None else attention[:, :source_length],
            candidate_ids=self.tokens[sentence, :steps].copy(),
            candidate_parents=self.parents[sentence, :steps].copy(),
            candidate_scores=self.scores[sentence, :steps].astype(np.float32),
            survivors=self.survivors[sentence, :steps].copy(),
            finished=self.finished[sentence, :steps].copy(),
            path=path,
        )
