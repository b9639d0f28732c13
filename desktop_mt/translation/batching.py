"""Cuts a job into batches of like length, so that all workers end at about the same time."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from desktop_mt.models.int8 import round_size

STEP_COST = 30
"""A decoding step costs as much as this many tokens, however few sentences take it."""
WORTH_SHARING = 500
"""With fewer tokens each, workers would mostly wait for one another's turn at the interpreter."""


def batches(lengths: Sequence[int], tokens: int, beam: int, workers: int) -> Iterator[list[int]]:
    """Indices, the longest first, with about `tokens` in a batch for a beam of one."""
    order = sorted(range(len(lengths)), key=lambda index: -lengths[index])
    weight = beam**0.7
    ordered = np.array([lengths[index] for index in order]) * weight
    ends, total = ordered.cumsum(), ordered.sum()
    sharing = int(min(workers, max(1, total // WORTH_SHARING)))
    left, start = sharing * math.ceil(total / (0.8 * tokens * sharing)), 0
    while start < len(order):
        done, size = ends[start] - ordered[start], len(order) - start
        if left > 1:
            # The first sentence sets the number of steps, so a batch of long ones is smaller.
            later = ordered[np.searchsorted(ends, np.linspace(done, total, left, endpoint=False))]
            share = (total - done) / left - STEP_COST * (ordered[start] - later.mean()) / weight
            size = int(np.searchsorted(ends, done + max(share, (total - done) / left / 2))) - start
        size = max(1, min(size, int(1.5 * tokens / (ordered[start] + 4))))
        if size * beam > 32 and start + size < len(order):
            size = round_size(size * beam - size * beam // 12) // beam
        yield order[start : start + size]
        start, left = start + size, left - 1
