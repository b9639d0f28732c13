import itertools
from dataclasses import replace

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from desktop_mt.errors import Cancelled
from desktop_mt.greedy import race
from desktop_mt.models.network import AttentionLog, Padded
from desktop_mt.monitor import Monitor
from desktop_mt.results import Recording
from desktop_mt.search.beam import Problem, Rules, beam_search
from desktop_mt.search.guides import Constraints, as_string
from desktop_mt.search.scoring import Shortlist
from desktop_mt.search.settings import Head
from tests.helpers import CONFIGS, random_network
from training_tools.alignment import mixed

END, WORDS, LONGEST = 0, (1, 2, 3), 4


class Scripted(torch.nn.Module):
    """Its next-token scores are a fixed random function of the source and the path so far."""

    def __init__(self):
        super().__init__()
        self.output = torch.nn.Linear(4, 4, bias=False)
        self.output.weight.data = torch.eye(4)

    def scores(self, seed, path):
        logits = torch.tensor(np.random.default_rng([seed, len(path), *path]).normal(0, 1.5, 4))
        logits[END] += 1000 if len(path) == LONGEST else -1
        return logits.float().log_softmax(0)

    def total(self, seed, path):
        return sum(self.scores(seed, path[:i])[token].item() for i, token in enumerate(path))

    def begin(self, source, beam):
        self.rows = [(seed, [None] * beam) for seed in source.ids[:, 0].tolist()]
        return self

    def step(self, tokens, log=None):
        self.rows = [
            (
                seed,
                [
                    () if path is None else (*path, token)
                    for path, token in zip(paths, row, strict=True)
                ],
            )
            for (seed, paths), row in zip(self.rows, tokens.tolist(), strict=True)
        ]
        return torch.stack(
            [torch.stack([self.scores(seed, p) for p in paths]) for seed, paths in self.rows]
        )

    def reorder(self, parents):
        pairs = zip(self.rows, parents.tolist(), strict=True)
        self.rows = [(seed, [paths[parent] for parent in row]) for (seed, paths), row in pairs]

    def keep(self, sentences):
        self.rows = [self.rows[index] for index in sentences]


PATHS = [(*p, END) for n in range(LONGEST + 1) for p in itertools.product(WORDS, repeat=n)]


def search(seeds, guide=None, **rules):
    problems = [Problem([seed], LONGEST + 1, guide) for seed in seeds]
    return beam_search(
        Scripted(), problems, Rules(given=[0], end=END, **{"length_penalty": 0, **rules}), Monitor()
    )


def test_a_wide_beam_finds_the_best_paths_of_an_exhaustive_search():
    seeds, model = range(12), Scripted()
    for seed, found in zip(seeds, search(seeds, beam=110, wanted=3), strict=True):
        best = sorted(PATHS, key=lambda path, seed=seed: -model.total(seed, path))[:3]
        assert [tuple(hypothesis.tokens) for hypothesis in found] == best
        assert found[0].score == pytest.approx(model.total(seed, best[0]), abs=1e-4)


def test_a_beam_of_one_is_greedy_and_a_wider_one_can_beat_it():
    model, beaten = Scripted(), 0
    for seed, (greedy,), (wide,) in zip(
        range(20), search(range(20), beam=1), search(range(20), beam=8), strict=True
    ):
        path = ()
        while END not in path:
            path = (*path, model.scores(seed, path).argmax().item())
        assert tuple(greedy.tokens) == path
        beaten += wide.score > greedy.score + 1e-6
    assert beaten


@given(
    st.integers(0, 999),
    st.lists(st.sampled_from(WORDS), min_size=1, max_size=2),
    st.sampled_from(WORDS),
)
def test_constraints_hold(seed, phrase, first):
    ((best,),) = search([seed], Constraints([first], [(as_string(phrase),)]), beam=8)
    assert best.tokens[0] == first
    assert as_string(phrase) in as_string(best.tokens)


def test_the_tree_holds_the_winner_and_the_greedy_path():
    parted = 0
    for (best,), (greedy,) in zip(
        search(range(20), beam=4, record=True), search(range(20), beam=1), strict=True
    ):
        nodes = Recording("", "", (), (), [], best.tokens, best.trace, str).tree
        outcome = race(nodes)
        assert [int(node.token) for node in nodes if node.won] == best.tokens
        assert [int(nodes[i].token) for i in outcome.greedy] == greedy.tokens[: len(outcome.greedy)]
        assert (outcome.parted is None) == (best.tokens == greedy.tokens)
        assert all(nodes[node.parent].fate == "lived" for node in nodes if node.step)
        parted += outcome.parted is not None
    assert parted


SOURCES = [[3, 4, 5, 6, 7, 1], [8, 9, 1], [10, 1], [11, 12, 13, 1]]
PROBLEMS = [Problem(source, 3 * len(source)) for source in SOURCES]
RULES = Rules(
    given=[2],
    end=1,
    beam=4,
    length_penalty=1,
    record=True,
    heads=[Head(0, 0), Head(0, 0, 3, next_step=True)],
)


@pytest.mark.parametrize("name", CONFIGS)
@torch.inference_mode()
def test_what_is_recorded_equals_a_teacher_forced_pass_after_reordering(name):
    network, reordered = random_network(name), False
    for source, (best,) in zip(
        SOURCES, beam_search(network, PROBLEMS, RULES, Monitor()), strict=True
    ):
        log, trace = AttentionLog(), best.trace
        states = network(Padded.of([source]), torch.tensor([[2, *best.tokens[:-1]]]), log=log)
        probabilities = network.output(states[0]).softmax(-1)
        np.testing.assert_allclose(
            trace.probabilities, probabilities[range(len(best.tokens)), best.tokens], atol=1e-4
        )
        np.testing.assert_allclose(
            trace.best_probabilities, probabilities.topk(6).values, atol=1e-4
        )
        if name == "gru none":
            assert trace.attention is None
        else:
            np.testing.assert_allclose(
                trace.attention, mixed(log.cross[0].numpy(), RULES.heads), atol=1e-4
            )
        reordered |= trace.candidate_parents[range(len(trace.path)), trace.path].any()
    assert reordered or name == "t5-like"  # its random weights are too sure of themselves


def test_with_a_shortlist_a_sentence_does_not_depend_on_its_neighbours():
    network = random_network("pre-norm")
    rules = replace(RULES, shortlist=Shortlist(network.output, torch.tensor([1, 17, 18, 19])))
    for problem, (together,) in zip(
        PROBLEMS, beam_search(network, PROBLEMS, rules, Monitor()), strict=True
    ):
        ((alone,),) = beam_search(network, [problem], rules, Monitor())
        assert (together.tokens, together.score) == (
            alone.tokens,
            pytest.approx(alone.score, abs=1e-4),
        )
        assert {*alone.tokens} <= {1, 17, 18, 19, *problem.source}


def test_a_search_can_be_cancelled():
    monitor = Monitor()
    monitor.cancel()
    with pytest.raises(Cancelled):
        beam_search(random_network("pre-norm"), PROBLEMS, RULES, monitor)
