"""The two ways in which our Transformers know word order."""

import math

import torch
from torch import Tensor, nn


def sinusoids(positions: Tensor, width: int) -> Tensor:
    """Vaswani et al. (2017) in Marian's layout: all the sines, then all the cosines."""
    rates = 10_000 ** (-torch.arange(0, width, 2, device=positions.device) / width)
    angles = positions[:, None] * rates
    return torch.cat([angles.sin(), angles.cos()], dim=-1)


class RelativeBias(nn.Module):
    """A learned attention bias for each head and bucket of distances (Raffel et al., 2020)."""

    def __init__(self, heads: int, buckets: int, distance: int, *, causal: bool) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.zeros(buckets, heads))
        self.distance = distance
        with torch.device("cpu"):
            table = _buckets(
                torch.arange(-distance, distance + 1), buckets, distance, causal=causal
            )
        self.table: Tensor = nn.Buffer(table, persistent=False)

    def forward(self, offsets: Tensor) -> Tensor:
        """Key position minus query position [query, key] to a bias [head, query, key]."""
        bucket = self.table[offsets.clamp(-self.distance, self.distance) + self.distance]
        return nn.functional.embedding(bucket, self.weight).permute(2, 0, 1)


def _buckets(offsets: Tensor, count: int, distance: int, *, causal: bool) -> Tensor:
    count = count if causal else count // 2
    gaps = (-offsets).clamp(min=0) if causal else offsets.abs()
    exact = count // 2
    spread = torch.log(gaps.clamp(min=exact) / exact) / math.log(distance / exact)
    far = (exact + (spread * (count - exact)).long()).clamp(max=count - 1)
    bucket = torch.where(gaps < exact, gaps, far)
    return bucket if causal else bucket + (offsets > 0) * count
