"""Dropout that draws its random numbers once."""

import math
import random

import torch
from torch import Tensor

POOL = 1 << 22


class DropoutPool:
    """Masks are slices of one long mask, because drawing them afresh is slow on a CPU."""

    def __init__(self, rate: float, seed: int, like: Tensor) -> None:
        kept = torch.rand(POOL, generator=torch.Generator().manual_seed(seed)) >= rate
        self.mask = (kept / (1 - rate)).to(like)

    def apply(self, chance: random.Random, hidden: Tensor) -> Tensor:
        size, mask = hidden.numel(), self.mask
        if 2 * size > POOL:
            mask = mask.repeat(math.ceil(size / POOL) + 1)
        start = chance.randrange(len(mask) - size)
        return hidden * mask[start : start + size].view(hidden.shape)
