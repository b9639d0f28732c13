"""Layers whose weights stay 8-bit from the disk to the kernel.

Weights have a scale for each output, and inputs get a scale for each row. A sentence's result
therefore does not depend on the other rows of its batch.
"""

from collections.abc import Callable
from functools import cache, cached_property, partial
from itertools import count

import torch
from torch import Tensor, nn

CALLS_BEFORE_PACKING = 100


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


def int8_is_fast() -> bool:
    capability = torch.backends.cpu.get_cpu_capability()
    return torch.backends.mkldnn.is_available() and capability in ("AVX2", "AVX512")


@cache
def _has_vnni() -> bool:
    return torch.backends.cpu.get_cpu_capability() == "AVX512" and torch.cpu._is_vnni_supported()


class Int8Linear(nn.Module):
    """Two kernels give the same sums.

    oneDNN's needs its weights packed, which takes as long as a hundred calls. torch's own needs no
    packing and is quicker for one row, but is fast only with AVX-512 VNNI.
    """

    def __init__(self, weight: Tensor, scale: Tensor, bias: Tensor | None) -> None:
        super().__init__()
        self.weight, self.scale, self.bias = weight, scale, bias
        self.out_features, self.transposed, self.has_vnni = len(weight), weight.T, _has_vnni()
        # Without VNNI, products add up in 16 bits. Inputs of 7 bits cannot overflow them.
        self.levels = 127 if self.has_vnni else 63
        self.stretch, self.unit = torch.tensor(float(self.levels)), scale / self.levels
        self.calls = count()

    @cached_property
    def packed(self) -> tuple[Tensor, Tensor, Tensor]:
        zeros = torch.zeros(self.out_features, dtype=torch.int64)
        return torch.ops.onednn.qlinear_prepack(self.weight, None), self.unit, zeros

    def forward(self, rows: Tensor) -> Tensor:
        largest = rows.abs().amax(1, True)  # a row of zeros gives any integers, times zero
        steps = (rows / largest).mul_(self.stretch).round_().char()
        if self.has_vnni and (steps.shape[0] == 1 or next(self.calls) < CALLS_BEFORE_PACKING):
            result = torch._int_mm(steps, self.transposed).float().mul_(self.unit)
        else:
            unsigned = steps.view(torch.uint8).add_(self.levels)  # wraps round to the right value
            result = torch.ops.onednn.qlinear_pointwise.default(
                unsigned,
                1.0,
                self.levels,
                *self.packed,
                None,
                1.0,
                0,
                torch.float32,
                "none",
                [],
                "",
            )
        result.mul_(largest)
        return result if self.bias is None else result.add_(self.bias)


def only_outputs(layer: nn.Linear | Int8Linear, ids: Tensor) -> Callable[[Tensor], Tensor]:
    """The same layer, computing just these outputs."""
    weight = layer.weight.index_select(0, ids)
    bias = None if layer.bias is None else layer.bias[ids]
    if isinstance(layer, Int8Linear):
        return Int8Linear(weight, layer.scale[ids], bias)
    return partial(nn.functional.linear, weight=weight, bias=bias)
