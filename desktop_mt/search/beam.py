"""Batched beam search for any architecture. Greedy decoding is a beam of one."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from desktop_mt.models.int8 import round_size
from desktop_mt.models.network import AttentionLog, Network, Padded
from desktop_mt.monitor import Monitor
from desktop_mt.results import Trace
from desktop_mt.search.guides import Guide, Live, as_string
from desktop_mt.search.history import RUNNERS_UP, Candidates, History
from desktop_mt.search.scoring import Scorer, Shortlist
from desktop_mt.search.settings import Head


class Problem(NamedTuple):
    source: Sequence[int]
    limit: int
    """The most tokens to write."""
    guide: Guide | None = None


@dataclass(frozen=True, kw_only=True)
class Rules:
    given: Sequence[int]
    """The decoder's first inputs: the start token, and any opening that needs no scores."""
    end: int
    beam: int
    length_penalty: float
    wanted: int = 1
    banned: Sequence[int] = ()
    shortlist: Shortlist | None = None
    record: bool = False
    heads: Sequence[Head] = ()
    """The heads whose weighted mean cross-attention is recorded."""


class Hypothesis(NamedTuple):
    tokens: list[int]
    """Closed by the end token, unless the limit cut it short."""
    score: float
    trace: Trace | None


class _Ending(NamedTuple):
    score: float
    step: int
    candidate: int


@torch.inference_mode()
def beam_search(
    network: Network, problems: Sequence[Problem], rules: Rules, monitor: Monitor
) -> list[list[Hypothesis]]:
    """For each problem, up to `rules.wanted` hypotheses, the best first."""
    search = _Search(network, problems, rules)
    while not search.done.all():
        monitor.check()
        search.advance()
    return [search.hypotheses(sentence) for sentence in range(len(problems))]


class _Search:
    def __init__(self, network: Network, problems: Sequence[Problem], rules: Rules) -> None:
        self.problems, self.rules, self.device = problems, rules, network.output.weight.device
        count, beam = len(problems), rules.beam
        self.decoding = network.begin(Padded.of([p.source for p in problems], self.device), beam)
        if len(rules.given) > 1:
            self.decoding.feed(self._tensor(np.tile(rules.given[:-1], (count, 1))))
        own_tokens = [[*p.source, *(p.guide.tokens if p.guide else ())] for p in problems]
        self.scorer = Scorer(network.output, rules.banned, rules.shortlist, own_tokens)
        self.guided = any(problem.guide for problem in problems)
        self.step = 0

        # By sentence.
        self.limits = np.array([problem.limit for problem in problems])
        self.history = History(count, self.limits.max(), beam)
        self.endings: list[list[_Ending]] = [[] for _ in problems]
        self.to_beat = np.full(count, -np.inf)
        self.steps_taken = np.zeros(count, dtype=int)
        self.written = [[""] * beam for _ in problems]

        # By row of the batch.
        self.rows = np.arange(count)
        self.done = np.zeros(count, dtype=bool)
        self.tokens = np.full((count, beam), rules.given[-1])
        self.scores = np.full((count, beam), -np.inf)
        self.scores[:, 0] = 0

    def _tensor(self, values: np.ndarray) -> Tensor:
        return torch.from_numpy(values).to(self.device)

    def advance(self) -> None:
        rules, each = self.rules, np.arange(len(self.rows))[:, None]
        weighed = self._weigh()
        ends = weighed.tokens == rules.end
        survivors = ends.argsort(axis=1, kind="stable")[:, : rules.beam]
        self.history.add(self.rows, self.step, weighed, survivors)
        self.tokens, self.scores = weighed.tokens[each, survivors], weighed.scores[each, survivors]
        parents = weighed.parents[each, survivors]
        if rules.beam > 1:
            self.decoding.reorder(self._tensor(parents))
        if self.guided:
            for row, sentence in enumerate(self.rows):
                before, continued = self.written[sentence], as_string(self.tokens[row])
                self.written[sentence] = [
                    before[p] + t for p, t in zip(parents[row], continued, strict=True)
                ]
        self._finish(weighed, ends)
        self.step += 1
        if live := int(np.count_nonzero(~self.done)):
            size = round_size(live * rules.beam) // rules.beam
            if size < len(self.done):
                self._shrink(size)

    def _weigh(self) -> Candidates:
        """Twice as many continuations as the beam has places, since half may be endings."""
        rules, each = self.rules, np.arange(len(self.rows))[:, None]
        log = AttentionLog() if rules.record else None
        states = self.decoding.step(self._tensor(self.tokens), log)
        every_score = self.scorer.log_probabilities(states)
        width = max(rules.beam + 1, RUNNERS_UP if rules.record or self.guided else 0)
        ids, scores = self.scorer.best(every_score, width)
        if log is not None:
            if log.cross:
                self._record_attention(log.cross)
            self.history.record(
                self.rows,
                self.step,
                best_ids=ids[..., :RUNNERS_UP],
                best_scores=scores[..., :RUNNERS_UP],
            )
        totals = (self.scores[:, :, None] + scores).reshape(len(self.rows), -1)
        order = (-totals).argsort(axis=1, kind="stable")[:, : 2 * rules.beam]
        weighed = Candidates(
            totals[each, order], order // ids.shape[2], ids.reshape(totals.shape)[each, order]
        )
        if self.guided:
            self._guide(weighed, ids, scores, every_score.cpu().numpy())
        return weighed

    def _record_attention(self, cross: list[Tensor]) -> None:
        heads, parts = self.rules.heads, defaultdict[str, Any](float)
        total = sum(head.weight for head in heads)
        for layer, head, weight, next_step in heads:
            share = cross[layer][:, head].cpu().numpy() * (weight / total)
            parts["for_last_token" if next_step else "attention"] += share
        self.history.record(self.rows, self.step, **parts)

    def _guide(
        self, weighed: Candidates, ids: np.ndarray, scores: np.ndarray, every_score: np.ndarray
    ) -> None:
        def score_of(row: int, place: int, token: int) -> float:
            return every_score.item(row, place, self.scorer.columns[token])

        for row, sentence in enumerate(self.rows.tolist()):
            guide = self.problems[sentence].guide
            if guide is None or self.done[row]:
                continue
            beam = [
                Live(
                    place,
                    self.written[sentence][place],
                    self.scores.item(row, place),
                    [
                        (token, score)
                        for token, score in zip(
                            ids[row, place].tolist(), scores[row, place].tolist(), strict=True
                        )
                        if score > -np.inf
                    ],
                    partial(score_of, row, place),
                )
                for place in np.flatnonzero(self.scores[row] > -np.inf).tolist()
            ]
            proposals = guide.propose(beam, self.rules.end)[: 2 * self.rules.beam]
            if proposals:  # a guide that sees no way on leaves the plain choice standing
                weighed.scores[row], weighed.tokens[row] = -np.inf, self.rules.given[0]
                for index, proposal in enumerate(proposals):
                    at = row, index
                    weighed.scores[at], weighed.parents[at], weighed.tokens[at] = proposal

    def _finish(self, weighed: Candidates, ends: NDArray[np.bool_]) -> None:
        """Collect endings. A sentence is done when none of its live hypotheses scores better."""
        rules, length = self.rules, (self.step + 1) ** self.rules.length_penalty
        ending = ends[:, : rules.beam] & (weighed.scores[:, : rules.beam] > -np.inf)
        for row, candidate in zip(*np.nonzero(ending & ~self.done[:, None]), strict=True):
            self._add_ending(self.rows[row], weighed.scores[row, candidate] / length, candidate)
        beaten = self.scores.max(axis=1) / length <= self.to_beat[self.rows]
        closing = (beaten | (self.limits[self.rows] <= self.step + 1)) & ~self.done
        for row in np.flatnonzero(closing):
            self.steps_taken[self.rows[row]] = self.step + 1
            if not self.endings[self.rows[row]]:
                self._add_ending(self.rows[row], weighed.scores[row, 0] / length, 0)
        self.done |= closing

    def _add_ending(self, sentence: int, score: float, candidate: int) -> None:
        endings = self.endings[sentence]
        endings.append(_Ending(float(score), self.step, int(candidate)))
        endings.sort(reverse=True)
        self.history.finished[sentence, self.step, candidate] = True
        if len(endings) >= self.rules.wanted:
            self.to_beat[sentence] = endings[self.rules.wanted - 1].score

    def _shrink(self, size: int) -> None:
        """The live sentences past this size take the places of finished ones."""
        staying, moving = np.arange(size), size + np.flatnonzero(~self.done[size:])
        staying[np.flatnonzero(self.done[:size])[: len(moving)]] = moving
        self.decoding.keep(self._tensor(staying))
        self.scorer.keep(self._tensor(staying))
        self.rows, self.done = self.rows[staying], self.done[staying]
        self.tokens, self.scores = self.tokens[staying], self.scores[staying]

    def hypotheses(self, sentence: int) -> list[Hypothesis]:
        found = []
        for ending in self.endings[sentence][: self.rules.wanted]:
            path, trace = self.history.path(sentence, ending.step, ending.candidate), None
            if self.rules.record:
                source_length = len(self.problems[sentence].source)
                trace = self.history.trace(
                    sentence, path, self.steps_taken[sentence], source_length
                )
            found.append(Hypothesis(self.history.tokens_of(sentence, path), ending.score, trace))
        return found
