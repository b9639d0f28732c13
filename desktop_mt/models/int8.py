"""Layers whose weights stay 8-bit from the disk to the kernel.

Weights have a scale for each output, and inputs get a scale for each row. A sentence's result
therefore does not depend on the other rows of its batch.
"""

from collections.abc import Callable
from functools import cached_property, partial

import torch
from torch import Tensor, nn


def quantise(weight: Tensor, *, at_random: bool = False) -> tuple[Tensor, Tensor]:
    """Rounding at random keeps, on average, changes that are smaller than one step."""
    scale = weight.abs().amax(dim=1).clamp(min=1e-12) / 127
    steps = weight / scale[:, None]
    if at_random:
        steps += torch.rand(steps.shape, generator=torch.Generator().manual_seed(0)) - 0.5
    return steps.round().clamp(-127, 127).to(torch.int8), scale


class Int8Embedding(nn.Module):
    def __init__(self, weight: Tensor, scale: Tensor) -> None:
        super().__init__()
        self.weight, self.scale = weight, scale[:, None]

    def forward(self, ids: Tensor) -> Tensor:
        return torch.embedding(self.weight, ids) * torch.embedding(self.scale, ids)


class Int8Linear(nn.Module):
    """For processors with AVX-512 VNNI, where torch's integer product is fast without packing."""

    LEVELS = 127

    def __init__(self, weight: Tensor, scale: Tensor, bias: Tensor | None) -> None:
        super().__init__()
        self.weight, self.scale, self.bias = weight, scale, bias
        self.transposed, self.unit = weight.T, scale / self.LEVELS
        self.levels = torch.tensor(float(self.LEVELS))
        self.out_features = len(weight)

    def forward(self, rows: Tensor) -> Tensor:
        largest = rows.abs().amax(1, True)  # a row of zeros gives any integers, times zero
        result = self.product((rows / largest).mul_(self.levels).round_()).mul_(largest)
        return result if self.bias is None else result.add_(self.bias)

    def product(self, steps: Tensor) -> Tensor:
        return torch._int_mm(steps.char(), self.transposed).float().mul_(self.unit)


class PackedInt8Linear(Int8Linear):
    """For AVX2, whose 8-bit products add up in 16 bits. Inputs of 7 bits cannot overflow them."""

    LEVELS = 63

    @cached_property
    def packed(self) -> tuple[Tensor, Tensor, Tensor]:
        zeros = torch.zeros(self.out_features, dtype=torch.int64)
        return torch.ops.onednn.qlinear_prepack(self.weight, None), self.unit, zeros

    def product(self, steps: Tensor) -> Tensor:
        unsigned = steps.add_(self.levels).char().view(torch.uint8)
        return torch.ops.onednn.qlinear_pointwise.default(
            unsigned, 1.0, self.LEVELS, *self.packed, None, 1.0, 0, torch.float32, "none", [], ""
        )


def fastest_kernel() -> type[Int8Linear] | None:
    """None where 8-bit products would be slower than floating point."""
    capability = torch.backends.cpu.get_cpu_capability()
    if not torch.backends.mkldnn.is_available() or capability not in ("AVX2", "AVX512"):
        return None
    has_vnni = capability == "AVX512" and torch.cpu._is_vnni_supported()
    return Int8Linear if has_vnni else PackedInt8Linear


def only_outputs(layer: nn.Linear | Int8Linear, ids: Tensor) -> Callable[[Tensor], Tensor]:
    """The same layer, computing just these outputs."""
    weight = layer.weight.index_select(0, ids)
    bias = None if layer.bias is None else layer.bias[ids]
    if isinstance(layer, Int8Linear):
        return type(layer)(weight, layer.scale[ids], bias)
    return partial(nn.functional.linear, weight=weight, bias=bias)
