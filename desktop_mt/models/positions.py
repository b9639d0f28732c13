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
        self.causal = causal

    def forward(self, offsets: Tensor) -> Tensor:
        """Key position minus query position [query, key] to a bias [head, query, key]."""
        buckets = len(self.weight) if self.causal else len(self.weight) // 2
        gaps = (-offsets).clamp(min=0) if self.causal else offsets.abs()
        exact = buckets // 2
        spread = torch.log(gaps.clamp(min=exact) / exact) / math.log(self.distance / exact)
        far = (exact + (spread * (buckets - exact)).long()).clamp(max=buckets - 1)
        bucket = torch.where(gaps < exact, gaps, far)
        if not self.causal:
            bucket = bucket + (offsets > 0) * buckets
        return nn.functional.embedding(bucket, self.weight).permute(2, 0, 1)
