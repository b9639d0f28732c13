import errno
import random

import msgspec
import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from desktop_mt import atomic, machine
from desktop_mt.errors import UserError
from desktop_mt.models.network import Padded
from desktop_mt.monitor import Monitor
from desktop_mt.search.beam import Problem, Rules, beam_search
from desktop_mt.store.catalogue import Catalogue
from desktop_mt.store.folder import assemble, new_network
from desktop_mt.training import selection
from desktop_mt.training.batches import Example, plan_epoch
from desktop_mt.training.events import Comparison, Finished, Progress
from desktop_mt.training.job import Job
from desktop_mt.training.loop import Trainer
from desktop_mt.training.recipe import LoopSettings, load_recipe
from desktop_mt.training.runs import Plan, create_run, hold_out, unfinished_runs
from desktop_mt.training.scratch import new_model
from tests.helpers import CONFIGS, DE_EN, TINY_RECIPE, random_network, toy_pairs


def copying(epoch, count=256):
    chance = random.Random(epoch)
    return [
        Example(tokens, tokens)
        for _ in range(count)
        for tokens in [[*chance.sample(range(3, 11), 3), 1]]
    ]


def trainer(network, path, workers=1, **settings):
    settings = LoopSettings(
        **{
            "update_tokens": 400,
            "batch_tokens": 400,
            "muon_rate": 0.02,
            "adam_rate": 0.01,
            **settings,
        }
    )
    return Trainer(network, 2, settings, path, torch.device("cpu"), workers)


@pytest.mark.parametrize("name", CONFIGS)
def test_each_architecture_learns_to_copy(tmp_path, name):
    torch.manual_seed(0)
    run = trainer(new_network(CONFIGS[name]), tmp_path / "c", epochs=30)
    assert [*run.run(copying)][-1].loss < 0.3
    examples = copying(999, 20)
    rules = Rules(given=[2], end=1, beam=2, length_penalty=1)
    found = beam_search(
        assemble(CONFIGS[name], run.exact_weights()),
        [Problem(e.source, 9) for e in examples],
        rules,
        Monitor(),
    )
    assert (
        sum(best.tokens == example.target for (best,), example in zip(found, examples, strict=True))
        >= 17
    )


@pytest.mark.parametrize("name", ["t5-like", "gru additive"])
def test_resuming_is_exact_whatever_the_number_of_workers(tmp_path, name):
    settings = {
        "epochs": 3,
        "batch_tokens": 150,
        "dropout": 0.1,
        "sampled_softmax": True,
        "teacher_forcing": 0.7,
        "clip_norm": 0.5,
    }
    whole, first = (trainer(random_network(name), tmp_path / file, **settings) for file in "ab")
    losses = [update.loss for update in whole.run(copying)]
    updates = first.run(copying)
    early = [next(updates).loss for _ in range(9)]
    first.save()
    second = trainer(random_network(name), tmp_path / "b", workers=2, **settings)
    assert early + [update.loss for update in second.run(copying)] == losses
    torch.testing.assert_close(second.exact_weights(), whole.exact_weights(), atol=0, rtol=0)


def test_the_lecture_settings_equal_a_textbook_loop(tmp_path, monkeypatch):
    monkeypatch.setattr(machine, "training_dtype", lambda _: torch.float32)
    settings = msgspec.structs.replace(
        load_recipe("lecture").loop, epochs=3, dropout=0, batch_tokens=500, clip_norm=0.1
    )
    ours, plain = (
        Trainer(random_network("gru dot"), 2, settings, tmp_path / "c", torch.device("cpu"), 2),
        random_network("gru dot"),
    )
    optimiser = torch.optim.Adam(plain.parameters())
    for epoch, update in enumerate(ours.run(copying)):
        batch = Padded.of([example.source for example in copying(epoch)])
        logits = plain.output(
            plain(batch, torch.nn.functional.pad(batch.ids[:, :-1], (1, 0), value=2))
        )
        loss = torch.nn.functional.cross_entropy(logits.flatten(0, 1), batch.ids.flatten())
        optimiser.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(plain.parameters(), 0.1)
        optimiser.step()
        assert update.loss == pytest.approx(loss.item(), abs=1e-5)
    torch.testing.assert_close(ours.exact_weights(), dict(plain.state_dict()), atol=1e-4, rtol=0)


def test_the_lecture_vocabulary_has_lower_cased_words_seen_twice():
    plan = Plan(name="a", direction=DE_EN, recipe=load_recipe("lecture"), seconds=None)
    model = new_model(plan, [("Der Hund.", "It's a dog."), ("der Ball.", "It's a ball")])
    assert model.tokenizer.source_pieces[4:] == ["▁der", "▁."]
    assert model.tokenizer.decode(model.tokenizer.encode_target("It's a cat"))[0] == "it's a"
    assert (model.manifest.beam, model.manifest.longest_output) == (1, 50)


def test_a_diverging_loss_leaves_the_last_good_checkpoint(tmp_path):
    run = trainer(
        random_network("pre-norm"),
        tmp_path / "c",
        muon_rate=1e4,
        adam_rate=1e4,
        checkpoint_seconds=0,
    )
    with pytest.raises(UserError, match="diverged"):
        [*run.run(copying)]
    assert trainer(random_network("pre-norm"), tmp_path / "c").validation_loss(copying(0)) < 100


@given(
    st.lists(st.tuples(st.integers(1, 60), st.integers(1, 60)), min_size=1),
    st.sampled_from([None, 7]),
)
def test_an_epoch_has_each_example_once(lengths, update_pairs):
    examples = [Example([n] * source, [n] * target) for n, (source, target) in enumerate(lengths)]
    plan = plan_epoch(
        examples, LoopSettings(update_tokens=600, batch_tokens=200, update_pairs=update_pairs), 0
    )
    assert sorted(example for update in plan for batch in update for example in batch) == sorted(
        examples
    )


def test_held_out_pairs_share_no_sentence_with_the_training_pairs():
    pairs = [(f"Satz {n // 2}" + ".!"[n % 2], f"Sentence {n}") for n in range(100)]
    split = hold_out(pairs)
    assert split.held_out
    assert not {source[:-1] for source, _ in split.held_out} & {
        source[:-1] for source, _ in split.training
    }


@pytest.fixture
def run(tmp_path):
    (tmp_path / "r.toml").write_text(TINY_RECIPE.format(epochs=5000))
    return create_run(
        Plan(
            name="Toy", direction=DE_EN, recipe=load_recipe(str(tmp_path / "r.toml")), seconds=600
        ),
        toy_pairs(),
    )


def test_stop_and_keep_makes_a_model(run):
    job = Job(run)
    for event in job.events(Monitor()):
        job.stop_and_keep = isinstance(event, Progress) and event.update >= 3
        assert not unfinished_runs()  # it is locked while it runs, and gone afterwards
    assert isinstance(event, Finished)
    assert Catalogue().find("Toy").directions == [DE_EN]


def test_a_full_disk_leaves_the_last_checkpoint(run, monkeypatch):
    def full(path):
        raise OSError(errno.ENOSPC, "No space left on device")

    with pytest.raises(OSError, match="No space"):
        for _ in Job(run).events(Monitor()):
            if run.checkpoint.exists() and atomic._flush is not full:
                good = run.checkpoint.read_bytes()
                monkeypatch.setattr(atomic, "_flush", full)
    assert unfinished_runs() == [run]
    assert run.checkpoint.read_bytes() == good


def test_a_worse_model_is_called_worse():
    assert (
        "worse than its base"
        in Finished("A", DE_EN, [Comparison("", (30, 60), (29, 58), [])]).verdict
    )


def test_a_mistake_in_a_recipe_is_named(tmp_path):
    (tmp_path / "r.toml").write_text("[loop]\nepocs = 3\n")
    with pytest.raises(UserError, match="epocs"):
        load_recipe(str(tmp_path / "r.toml"))


def test_selection_finds_the_cluster_that_the_sample_is_from():
    vectors = np.random.default_rng(0).normal(size=(320, 16)).astype(np.float32)
    vectors[:120, 0] += 5
    assert (selection.rank(vectors[:20], vectors[20:], 100)[:100] < 100).mean() > 0.9
