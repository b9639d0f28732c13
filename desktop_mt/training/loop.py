"""The training loop: a generator whose every yield is a safe place to stop."""

import math
import random
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Executor
from dataclasses import dataclass
from functools import partial, reduce
from pathlib import Path

import torch
from torch import Tensor

from desktop_mt import machine
from desktop_mt.errors import UserError
from desktop_mt.models.network import Network, no_dropout
from desktop_mt.training.batches import Batch, Example, Update, make_batches, plan_epoch
from desktop_mt.training.checkpoint import Position, load_checkpoint, save_checkpoint
from desktop_mt.training.dropout import DropoutPool
from desktop_mt.training.loss import VocabularySample, sampling_chances, summed_loss
from desktop_mt.training.optimiser import TensorOptimiser, make_optimisers
from desktop_mt.training.recipe import LoopSettings

DIVERGED = 100.0
"""A loss for each token that no sound model has. Guessing at random gives about 10."""


@dataclass(frozen=True)
class Updated:
    """The weights have taken one more step."""

    fraction: float
    loss: float
    epoch_done: bool


def require_sound(loss: float) -> None:
    if not loss < DIVERGED:
        raise UserError(
            "Training diverged: the loss has run away. The last good checkpoint is kept. "
            "Start again with a lower rate in the recipe."
        )


def _target_tokens(update: Update) -> int:
    return sum(len(example.target) for batch in update for example in batch)


class Trainer:
    """Trains a network in place, going on from the checkpoint file if there is one."""

    def __init__(
        self,
        network: Network,
        start_token: int,
        settings: LoopSettings,
        checkpoint: Path,
        device: torch.device,
        workers: int,
    ) -> None:
        self.network, self.start_token = network.to(device), start_token
        self.settings, self.checkpoint, self.device = settings, checkpoint, device
        self.workers = workers if device.type == "cpu" else 1
        self.optimisers = make_optimisers(network, settings)
        self.frozen = {
            n: w.detach().cpu() for n, w in network.named_parameters() if n not in self.optimisers
        }
        network.to(machine.training_dtype(device))
        self.weights = [optimiser.weight for optimiser in self.optimisers.values()]
        self.dropout = DropoutPool(settings.dropout, settings.seed, self.weights[0])
        self.position = Position()
        if checkpoint.exists():
            self.position = load_checkpoint(checkpoint, self.optimisers)

    def run(
        self, examples_for: Callable[[int], list[Example]], seconds: float = math.inf
    ) -> Iterator[Updated]:
        """Train until the epochs or the seconds run out. The caller's time is not counted."""
        position, settings = self.position, self.settings
        saved_at = position.seconds
        with machine.keeping_freed_memory(), machine.worker_pool(self.workers) as pool:
            while position.epoch < settings.epochs and position.seconds < seconds:
                began = time.monotonic()
                examples = examples_for(position.epoch)
                plan = plan_epoch(examples, settings, position.epoch)
                chances = None
                if settings.sampled_softmax:
                    vocabulary = self.network.output.out_features
                    chances = sampling_chances(examples, vocabulary).to(self.device)
                for update in plan[position.place :]:
                    epochs = position.epoch + position.place / len(plan)
                    fraction = max(epochs / settings.epochs, position.seconds / seconds)
                    if fraction >= 1:
                        return
                    loss, gradients = self._measure(pool, update, chances)
                    # Saved now, when a finite loss has shown the weights to be sound.
                    if position.seconds - saved_at >= settings.checkpoint_seconds:
                        self.save()
                        saved_at = position.seconds
                    self._step(pool, gradients, fraction)
                    position.tokens += _target_tokens(update)
                    position.place = (position.place + 1) % len(plan)
                    position.epoch += position.place == 0
                    position.seconds += time.monotonic() - began
                    yield Updated(fraction, loss, epoch_done=position.place == 0)
                    began = time.monotonic()

    def save(self) -> None:
        save_checkpoint(self.checkpoint, self.position, self.optimisers)

    def exact_weights(self) -> dict[str, Tensor]:
        return self.frozen | {
            name: optimiser.state["exact"].view_as(optimiser.weight).cpu()
            for name, optimiser in self.optimisers.items()
        }

    def validation_loss(self, examples: list[Example]) -> float:
        @torch.inference_mode()
        def measure(batch: Batch) -> float:
            return summed_loss(self.network, batch, self.start_token).item()

        with machine.worker_pool(self.workers) as pool:
            total = sum(pool.map(measure, make_batches(examples, 1000)))
        return total / sum(len(example.target) for example in examples)

    def _measure(
        self, pool: Executor, update: Update, chances: Tensor | None
    ) -> tuple[float, list[Tensor]]:
        """Sums are taken in the plan's order, so the result does not depend on the workers."""
        work = partial(self._gradients, chances, _target_tokens(update))
        losses, gradients = zip(*pool.map(work, enumerate(update)), strict=True)
        require_sound(sum(losses))
        by_weight = zip(*gradients, strict=True)
        return sum(losses), list(pool.map(lambda parts: reduce(Tensor.add_, parts), by_weight))

    def _step(self, pool: Executor, gradients: list[Tensor], done: float) -> None:
        position, settings = self.position, self.settings
        position.updates += 1
        rate_factor, clip = min(1, position.updates / settings.warmup_updates), 1.0
        if settings.decay_fraction:
            rate_factor *= min(1, (1 - done) / settings.decay_fraction)
        if settings.clip_norm:
            norm = math.hypot(*pool.map(lambda gradient: gradient.float().norm().item(), gradients))
            clip = settings.clip_norm / (norm + 1e-6)

        def step(optimiser: TensorOptimiser, gradient: Tensor) -> None:
            clipped = gradient.float().mul_(clip) if clip < 1 else gradient.float()
            optimiser.step(clipped, position.updates, rate_factor)

        list(pool.map(step, self.optimisers.values(), gradients))

    def _gradients(
        self, chances: Tensor | None, tokens: int, numbered: tuple[int, Batch]
    ) -> tuple[float, tuple[Tensor, ...]]:
        (index, batch), settings = numbered, self.settings
        chance = random.Random(f"{settings.seed} {self.position.updates} {index}")
        dropout = partial(self.dropout.apply, chance) if settings.dropout else no_dropout
        sample = None
        if chances is not None:
            generator = torch.Generator(self.device).manual_seed(chance.getrandbits(63))
            sample = VocabularySample(chances, generator)
        longest = max(len(example.target) for example in batch)
        forced = [chance.random() < settings.teacher_forcing for _ in range(longest)]
        loss = (
            summed_loss(
                self.network,
                batch,
                self.start_token,
                dropout,
                settings.label_smoothing,
                sample,
                forced,
            )
            / tokens
        )
        return loss.item(), torch.autograd.grad(loss, self.weights)
