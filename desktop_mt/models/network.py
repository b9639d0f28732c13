"""What training and search may ask of any architecture."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol

import numpy as np
import torch
from torch import Tensor, nn

Dropout = Callable[[Tensor], Tensor]


def no_dropout(hidden: Tensor) -> Tensor:
    return hidden


class Layer(nn.Module):
    """A module that is quick to call and to look into. It runs no hooks.

    One decoding step calls a hundred layers, and torch's own ways would take a sixth of its time.
    """

    def __init_subclass__(cls) -> None:
        cls.__call__ = cls.forward  # type: ignore[method-assign]

    def __setattr__(self, name: str, value: Any) -> None:
        super().__setattr__(name, value)
        if isinstance(value, nn.Module):
            vars(self)[name] = value


@dataclass(frozen=True)
class Padded:
    """Token sequences of different lengths in one rectangle."""

    ids: Tensor  # [batch, position]
    mask: Tensor  # [batch, position], true for real tokens

    @classmethod
    def of(cls, sequences: Sequence[Sequence[int]], device: torch.device | str = "cpu") -> "Padded":
        lengths = np.array([len(sequence) for sequence in sequences])
        mask = np.arange(lengths.max()) < lengths[:, None]
        ids = np.zeros(mask.shape, dtype=np.int64)
        ids[mask] = np.concatenate(sequences)
        return cls(torch.from_numpy(ids).to(device), torch.from_numpy(mask).to(device))

    def behind(self, start: int) -> Tensor:
        """What a decoder reads while it writes these: each token one position later."""
        return nn.functional.pad(self.ids[:, :-1], (1, 0), value=start)

    def parts(self, tokens: int) -> Iterator[tuple[slice, "Padded"]]:
        """Runs of rows with about so many tokens, each cut to its own longest."""
        lengths, first = self.mask.sum(1).tolist(), 0
        while first < len(lengths):
            rows = slice(first, first + max(1, tokens // lengths[first]))
            longest, first = max(lengths[rows]), rows.stop
            yield rows, Padded(self.ids[rows, :longest], self.mask[rows, :longest])


@dataclass
class AttentionLog:
    """Collects a pass's attention weights: a [batch, head, query, key] tensor for each layer."""

    encoder: list[Tensor] = field(default_factory=list)
    decoder: list[Tensor] = field(default_factory=list)
    cross: list[Tensor] = field(default_factory=list)


class Decoding(Protocol):
    """A batch of encoded sentences, each with a beam of partial translations."""

    def step(self, tokens: Tensor, log: AttentionLog | None = None) -> Tensor:
        """Append tokens [batch, beam], and return the states [batch, beam, hidden]."""

    def feed(self, tokens: Tensor) -> None:
        """Give every hypothesis the same opening [batch, target], before the first step."""

    def reorder(self, parents: Tensor) -> None:
        """Let each place in the beam continue the hypothesis in parents [batch, beam]."""

    def keep(self, sentences: Tensor) -> None:
        """Keep only these rows of the batch. A row may move only into a dropped one's place."""


class Network(nn.Module, ABC):
    """An encoder-decoder whose `output` layer turns decoder states into logits."""

    output: nn.Linear

    @abstractmethod
    def forward(
        self,
        source: Padded,
        target: Tensor,
        dropout: Dropout = no_dropout,
        log: AttentionLog | None = None,
    ) -> Tensor:
        """Teacher forcing: decoder inputs [batch, target] to states [batch, target, hidden]."""

    @abstractmethod
    def sentence_vectors(self, source: Padded) -> Tensor:
        """One vector [batch, hidden] for each sentence, from the encoder."""

    @abstractmethod
    def begin(self, source: Padded, beam: int) -> Decoding:
        """Encode the source, ready to decode step by step."""
