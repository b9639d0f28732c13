"""A user's training run from start to end, as a generator of events."""

import math
import random
import time
from collections.abc import Generator, Iterator, Sequence
from dataclasses import replace
from functools import lru_cache

import msgspec
import torch
from filelock import Timeout

from desktop_mt import machine
from desktop_mt.errors import Cancelled, UserError
from desktop_mt.monitor import Monitor
from desktop_mt.store.catalogue import Catalogue
from desktop_mt.store.folder import Model, load_model, save_model
from desktop_mt.store.manifest import FILE, Score
from desktop_mt.training import general, report
from desktop_mt.training.batches import Example, plan_epoch
from desktop_mt.training.events import Event, Finished, Phase, Progress, Validated
from desktop_mt.training.loop import Trainer, require_sound
from desktop_mt.training.outcome import trained_model
from desktop_mt.training.runs import MOST_HELD_OUT, Pair, Run
from desktop_mt.training.scratch import new_model
from desktop_mt.translation.engine import Engine
from desktop_mt.versioned import write_versioned

LONGEST_EXAMPLE = 256
VALIDATION_SHARE = 0.04
"""The most of a run's time that goes to its validation loss and samples."""
EPOCH_PAIRS = 100_000
"""A larger corpus is read a part at a time, so that the first update comes soon."""


class Job:
    """Closing the generator, or an error in it, leaves a run that can be resumed."""

    def __init__(self, run: Run, device: str | None = None, threads: int | None = None) -> None:
        self.run, self.plan, self.recipe = run, run.plan, run.plan.recipe
        self.device, self.threads = machine.choose_device(device), threads or machine.cores()
        self.stop_and_keep = False
        """Set this, from any thread, to finish with what has been learned so far."""
        self.seconds_from_now: float | None = None
        """For a resumed run, a budget in place of what is left of its own."""
        self.trained = (0, 0.0)
        """Target tokens and seconds."""

    def events(self, monitor: Monitor) -> Generator[Event, None, None]:
        try:
            with self.run.lock():
                finished = yield from self._events(monitor)
        except Timeout as error:
            raise UserError("Another copy of Desktop MT is working on this run.") from error
        self.run.discard()
        yield finished

    def _events(self, monitor: Monitor) -> Generator[Event, None, Finished]:
        began, budget = time.monotonic(), self.seconds_from_now or self.plan.seconds or math.inf
        machine.use_threads(1)
        yield Phase("Preparing")
        pairs, tuning = self.run.pairs(), self.recipe.network is None
        if not self.run.start.exists():
            save_model(new_model(self.plan, pairs.training), self.run.start)
        base = load_model(self.run.start)
        known = base.manifest.directions if tuning else ()
        checked = int(min(MOST_HELD_OUT, max(10, budget / 2)))
        checks = report.checks(self.plan.direction, pairs.held_out, known, checked)
        before: list[list[str] | None] = [None] * len(checks)
        rehearsal, checking = [], 1.0
        if tuning:
            yield Phase("Measuring the base model")
            engine, checking = Engine.load(self.run.start, self.threads), time.monotonic()
            before = [check.translate(engine, monitor) for check in checks]
            checking = time.monotonic() - checking
            tokens = int(min(budget, 1e4) * 3000 * self.recipe.guard.rehearsal)
            rehearsal = general.rehearsal(engine, self.plan.direction, tokens, monitor)
            del engine

        yield Phase("Training")
        size = sum(weight.numel() for weight in base.network.parameters())
        seconds = budget - (time.monotonic() - began) - 1.3 * checking - 1.5 - size * 6e-8
        weights = yield from self._train(
            base, pairs.training, pairs.held_out, rehearsal, max(seconds, 1)
        )

        yield Phase("Saving and checking the new model")
        model = trained_model(
            load_model(self.run.start), weights, self.plan, pairs.training, self.trained
        )
        with Catalogue().adding(model.manifest.name) as folder:
            save_model(model, folder, "int8 rounded at random" if base.stored_as_int8 else "exact")
            engine = Engine.load(folder, self.threads)
            lowercase = model.tokenizer.config.kind == "words"
            comparisons = [
                check.compare(old, check.translate(engine, monitor), lowercase=lowercase)
                for check, old in zip(checks, before, strict=True)
            ]
            del engine
            own = Score("held-out pairs", str(self.plan.direction), *comparisons[0].after, "greedy")
            write_versioned(folder / FILE, model.described(scores=(own,)).manifest)
        return Finished(model.manifest.name, self.plan.direction, comparisons)

    def _encode(self, model: Model, pairs: Sequence[Pair]) -> list[Example]:
        tokenizer, direction = model.tokenizer, str(self.plan.direction)
        examples = [
            Example(tokenizer.encode_source(source, direction), tokenizer.encode_target(target))
            for source, target in pairs
        ]
        fitting = [example for example in examples if max(map(len, example)) <= LONGEST_EXAMPLE]
        if not fitting:
            raise UserError("These pairs are too long to train on. Split them into sentences.")
        return fitting

    def _train(
        self,
        model: Model,
        pairs: list[Pair],
        held_out: list[Pair],
        rehearsal: list[Example],
        seconds: float,
    ) -> Generator[Event, None, dict[str, torch.Tensor]]:
        settings, parts = self.recipe.loop, math.ceil(len(pairs) / EPOCH_PAIRS)

        @lru_cache(maxsize=1)
        def own_examples(part: int) -> list[Example]:
            return self._encode(model, pairs[part::parts])

        def examples_for(epoch: int) -> list[Example]:
            own = own_examples(epoch % parts)
            wanted = self.recipe.guard.rehearsal * sum(len(example.target) for example in own)
            return own + list(_drawn(rehearsal, wanted, random.Random(epoch)))

        updates = len(plan_epoch(examples_for(0), settings, 0))
        epochs = max(settings.epochs * parts, math.ceil(self.recipe.fewest_updates / updates))
        settings = msgspec.structs.replace(settings, epochs=epochs)
        start = model.tokenizer.config.start
        trainer = Trainer(
            model.network, start, settings, self.run.checkpoint, self.device, self.threads
        )
        position, validation = trainer.position, self._encode(model, held_out)
        seconds += position.seconds if self.seconds_from_now else 0
        sampler = Engine(replace(model, shortlists={}), 1)
        samples = report.Check(
            "", self.plan.direction, sorted(held_out, key=lambda p: abs(len(p[0]) - 60))[:3]
        )
        losses, due = [], 0.0
        try:
            for update in trainer.run(examples_for, seconds):
                losses.append(update.loss)
                left = position.seconds * (1 / max(update.fraction, 1e-3) - 1)
                yield Progress(
                    update.fraction,
                    min(left, seconds - position.seconds),
                    position.updates,
                    update.loss,
                )
                if self.stop_and_keep:
                    break
                # Without a time budget, the losses are reported for each epoch.
                if update.epoch_done if math.isinf(seconds) else position.seconds >= due:
                    began = time.monotonic()
                    loss = trainer.validation_loss(
                        validation[: None if math.isinf(seconds) else 100]
                    )
                    shown = zip(
                        (s for s, _ in samples.pairs),
                        samples.translate(sampler, Monitor()),
                        strict=True,
                    )
                    position.seconds += (spent := time.monotonic() - began)
                    due = position.seconds + max(spent / VALIDATION_SHARE, min(seconds / 40, 60))
                    yield Validated(
                        position.updates, position.epoch, sum(losses) / len(losses), loss, [*shown]
                    )
                    losses = []
            require_sound(trainer.validation_loss(validation[:8]))
        except (GeneratorExit, Cancelled):
            trainer.save()
            raise
        self.trained = position.tokens, position.seconds
        return trainer.exact_weights()


def _drawn(examples: list[Example], tokens: float, chance: random.Random) -> Iterator[Example]:
    while examples:
        for example in chance.sample(examples, len(examples)):
            if tokens <= 0:
                return
            tokens -= len(example.target)
            yield example
