"""Cross-entropy of a batch, over its real positions only."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from desktop_mt.models.network import Dropout, Network, Padded, no_dropout
from desktop_mt.training.batches import Batch, Example

RAREST_CHANCE = 0.1
SEEN_FOR_CERTAIN = 3e-5
"""Tokens that make up this share of the targets are always scored."""


@dataclass(frozen=True)
class VocabularySample:
    """Scores part of the vocabulary, weighted to stand for it all (Jean et al., 2015)."""

    chances: Tensor  # [vocabulary]
    generator: torch.Generator

    def draw(self, *needed: Tensor) -> tuple[Tensor, Tensor]:
        """The ids to score, in order, and what to add to their logits."""
        chances = self.chances.clone()
        for ids in needed:
            chances[ids[ids < len(chances)]] = 1
        draws = torch.rand(len(chances), generator=self.generator, device=chances.device)
        chosen = (draws < chances).nonzero()[:, 0]
        return chosen, -chances[chosen].log()


def sampling_chances(examples: list[Example], vocabulary: int) -> Tensor:
    targets = np.concatenate([example.target for example in examples])
    shares = np.bincount(targets, minlength=vocabulary) / len(targets)
    return torch.from_numpy(shares / SEEN_FOR_CERTAIN).float().clamp(RAREST_CHANCE, 1)


@torch.no_grad()
def _with_own_guesses(
    network: Network, source: Padded, inputs: Tensor, forced: Sequence[bool]
) -> Tensor:
    decoding, inputs = network.begin(source, 1), inputs.clone()
    for position in range(1, inputs.shape[1]):
        states = decoding.step(inputs[:, position - 1 : position])
        if not forced[position]:
            inputs[:, position] = network.output(states[:, 0]).argmax(-1)
    return inputs


def summed_loss(
    network: Network,
    batch: Batch,
    start: int,
    dropout: Dropout = no_dropout,
    smoothing: float = 0.0,
    sample: VocabularySample | None = None,
    forced: Sequence[bool] = (),
) -> Tensor:
    """Where `forced` is false, the decoder reads its own last guess at that position."""
    weight: Tensor = network.output.weight
    bias: Tensor | None = network.output.bias
    source = Padded.of([example.source for example in batch], weight.device)
    target = Padded.of([example.target for example in batch], weight.device)
    inputs = target.behind(start)
    if not all(forced):
        inputs = _with_own_guesses(network, source, inputs, forced)
    states = network(source, inputs, dropout)[target.mask]
    labels = target.ids[target.mask]
    if sample is not None:
        chosen, correction = sample.draw(labels, source.ids)
        weight = functional.embedding(chosen, weight)
        bias = correction.to(weight.dtype) + (0 if bias is None else bias[chosen])
        labels = torch.searchsorted(chosen, labels)
    losses = [
        functional.cross_entropy(logits.float(), wanted, reduction="sum", label_smoothing=smoothing)
        for logits, wanted in zip(
            functional.linear(states, weight, bias).split(128), labels.split(128), strict=True
        )
    ]  # in chunks that stay in the cache
    return torch.stack(losses).sum()
