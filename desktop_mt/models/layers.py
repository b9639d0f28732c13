"""The parts of a Transformer layer."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple, Protocol

import torch
from torch import Tensor, nn
from torch.nn import functional

from desktop_mt.models.cache import CachedLayer
from desktop_mt.models.config import TransformerConfig
from desktop_mt.models.network import Layer

ACTIVATIONS: dict[str, Callable[[Tensor], Tensor]] = {
    "relu": torch.relu_,
    "silu": functional.silu,
    "gelu": functional.gelu,
    "gelu_tanh": partial(functional.gelu, approximate="tanh"),
}


class StackedLinear(nn.Linear):
    """Several projections of one input, done as one product. The optimiser treats each alone."""

    def __init__(self, inputs: int, outputs: int, parts: int, *, bias: bool) -> None:
        super().__init__(inputs, outputs * parts, bias=bias)
        self.parts = parts


class RMSNorm(Layer):
    """Zhang and Sennrich (2019), through torch's weight-norm kernel.

    On a CPU that kernel is fused in both directions, and `nn.RMSNorm` is not. It has no epsilon,
    which only an all-zero state would need.
    """

    def __init__(self, width: int) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.ones(width))

    def forward(self, hidden: Tensor) -> Tensor:
        rows, width = hidden.shape
        return torch._weight_norm(hidden, hidden.new_full((rows, 1), width**0.5)) * self.weight


def make_norm(config: TransformerConfig) -> nn.Module:
    if config.norm == "rms":
        return RMSNorm(config.width)
    return nn.LayerNorm(config.width, eps=config.norm_epsilon)


class FeedForward(Layer):
    def __init__(self, config: TransformerConfig) -> None:
        super().__init__()
        self.gated = config.gated
        self.activation = ACTIVATIONS[config.activation]
        self.up = StackedLinear(config.width, config.feed_forward, 1 + self.gated, bias=config.bias)
        self.out = nn.Linear(config.feed_forward, config.width, bias=config.bias)

    def forward(self, hidden: Tensor) -> Tensor:
        inner = self.up(hidden)
        if not self.gated:
            return self.out(self.activation(inner))
        gate, value = inner.chunk(2, dim=-1)
        return self.out(self.activation(gate.clone()) * value)


class Memory(Protocol):
    """What attention looks at."""

    def scores(self, query: Tensor) -> Tensor:
        """[batch, head, query, head width] to [batch, head, query, key]."""

    def mix(self, weights: Tensor) -> Tensor:
        """[batch, head, query, key] to [batch, head, query, head width]."""


class KeysAndValues(NamedTuple):
    key: Tensor  # [batch, head, key, head width]
    value: Tensor

    def scores(self, query: Tensor) -> Tensor:
        return query @ self.key.mT

    def mix(self, weights: Tensor) -> Tensor:
        return weights.to(self.value.dtype) @ self.value


class Attention(Layer):
    """Multi-head dot-product attention (Vaswani et al., 2017).

    States travel as [batch * query, hidden]. The bias [batch, head, query, key] holds the masks.
    """

    def __init__(self, config: TransformerConfig) -> None:
        super().__init__()
        self.heads, self.head_width = config.heads, config.head_width
        self.scale = config.attention_scale
        self.out = nn.Linear(config.heads * config.head_width, config.width, bias=config.bias)

    def projection(self, config: TransformerConfig, parts: int) -> StackedLinear:
        return StackedLinear(config.width, self.heads * self.head_width, parts, bias=config.bias)

    def split(self, projected: Tensor, batch: int) -> Tensor:
        """To [part, batch, head, position, head width]."""
        shape = batch, projected.shape[0] // batch, -1, self.heads, self.head_width
        return projected.view(shape).permute(2, 0, 3, 1, 4)

    def attend(
        self, query: Tensor, memory: Memory, bias: Tensor, log: list[Tensor] | None
    ) -> Tensor:
        scores = torch.add(bias, memory.scores(query), alpha=self.scale)
        weights = scores.softmax(dim=-1, dtype=torch.float32)  # bf16 softmax is slow on short rows
        if log is not None:
            log.append(weights)
        mixed = memory.mix(weights).transpose(1, 2)
        return self.out(mixed.reshape(-1, self.heads * self.head_width))


class SelfAttention(Attention):
    def __init__(self, config: TransformerConfig) -> None:
        super().__init__(config)
        self.query_key_value = self.projection(config, 3)

    def forward(
        self, hidden: Tensor, bias: Tensor, cache: CachedLayer | None, log: list[Tensor] | None
    ) -> Tensor:
        parts = self.split(self.query_key_value(hidden), bias.shape[0])
        if cache is None:
            query, key, value = parts.contiguous().unbind()
            return self.attend(query, KeysAndValues(key, value), bias, log)
        query, key, value = parts.unbind()
        cache.write(key, value)
        return self.attend(query, cache, bias, log)


class CrossAttention(Attention):
    def __init__(self, config: TransformerConfig) -> None:
        super().__init__(config)
        self.query = self.projection(config, 1)
        self.key_value = self.projection(config, 2)

    def remember(self, encoded: Tensor, batch: int) -> KeysAndValues:
        """The source's keys and values, which all steps and all of a beam share."""
        return KeysAndValues(*self.split(self.key_value(encoded), batch).contiguous())

    def forward(
        self, hidden: Tensor, memory: Memory, bias: Tensor, log: list[Tensor] | None
    ) -> Tensor:
        return self.attend(
            self.split(self.query(hidden), bias.shape[0]).squeeze(0), memory, bias, log
        )
