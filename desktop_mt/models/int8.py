"""Layers whose weights stay 8-bit from the disk to the kernel.

Weights have a scale for each output, and inputs get a scale for each row. A sentence's result
therefore does not depend on the other rows of its batch.
"""

from collections.abc import Callable
from functools import cache, cached_property, partial
from itertools import count

import torch
from torch import Tensor, nn

from desktop_mt.models.network import Layer

CALLS_BEFORE_PACKING = 100
_PLAIN_FLOATS: tuple[object, ...] = torch.float32, "none", [], ""
_to_bytes = torch.ops.quantized.embedding_bag_byte_prepack.default


def quantise(weight: Tensor, *, at_random: bool = False) -> tuple[Tensor, Tensor]:
    """Rounding at random keeps, on average, changes that are smaller than one step."""
    scale = weight.abs().amax(dim=1).clamp(min=1e-12) / 127
    steps = weight / scale[:, None]
    if at_random:
        steps += torch.rand(steps.shape, generator=torch.Generator().manual_seed(0)) - 0.5
    return steps.round().clamp(-127, 127).to(torch.int8), scale


class Int8Embedding(Layer):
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


def round_size(rows: int) -> int:
    """The next of a few batch sizes. oneDNN compiles a kernel for each size that it meets."""
    step = min(1 << (rows - 1).bit_length(), max(16, (1 << rows.bit_length()) // 8))
    return -(-rows // step) * step


class Int8Linear(Layer):
    """Two kernels give the same sums.

    oneDNN's needs its weights packed, which takes as long as a hundred calls, and is then the
    quicker. torch's own takes any size and is best for one row, but is fast only with AVX-512 VNNI.
    """

    def __init__(self, weight: Tensor, scale: Tensor, bias: Tensor | None) -> None:
        super().__init__()
        self.weight, self.scale, self.bias = weight, scale, bias
        self.out_features, self.transposed, self.has_vnni = len(weight), weight.T, _has_vnni()
        self.columns = [weight.shape[1] // 4, 1, 1]
        self.calls = count()

    @cached_property
    def packed(self) -> tuple[Tensor, Tensor, Tensor]:
        zeros = torch.zeros(self.out_features, dtype=torch.int64)
        return torch.ops.onednn.qlinear_prepack(self.weight, None), self.scale, zeros

    @cached_property
    def of_ones(self) -> Tensor:
        ones = torch.ones(1, self.weight.shape[1], dtype=torch.uint8)
        return self._product(ones)

    def forward(self, rows: Tensor) -> Tensor:
        # Each row becomes bytes, followed by the two floats in: row = bytes * step + least.
        fields = _to_bytes(rows).view(torch.float32)
        steps, step, least = fields.split_with_sizes(self.columns, 1)
        steps = steps.view(torch.uint8)
        if not self.has_vnni:
            # Products add up in 16 bits, which inputs of 7 bits cannot overflow. Half a step makes
            # up for the lost bit, except after a ReLU, whose many zeros must stay zeros.
            steps, step, least = steps >> 1, step * 2, least.addcmul(step, least < 0, value=0.5)
        result = self._product(steps).mul_(step).addcmul_(least, self.of_ones)
        return result if self.bias is None else result.add_(self.bias)

    def _product(self, steps: Tensor) -> Tensor:
        rows = steps.shape[0]
        spare = round_size(rows) - rows
        if self.has_vnni and (rows == 1 or spare or next(self.calls) < CALLS_BEFORE_PACKING):
            return torch._int_mm(steps, self.transposed).float().mul_(self.scale)
        steps = nn.functional.pad(steps, (0, 0, 0, spare)) if spare else steps
        result = torch.ops.onednn.qlinear_pointwise.default(
            steps, 1.0, 0, *self.packed, None, 1.0, 0, *_PLAIN_FLOATS
        )
        return result[:rows] if spare else result


def only_outputs(layer: nn.Linear | Int8Linear, ids: Tensor) -> Callable[[Tensor], Tensor]:
    """The same layer, computing just these outputs."""
    weight = layer.weight.index_select(0, ids)
    bias = None if layer.bias is None else layer.bias[ids]
    if isinstance(layer, Int8Linear):
        return Int8Linear(weight, layer.scale[ids], bias)
    return partial(nn.functional.linear, weight=weight, bias=bias)
