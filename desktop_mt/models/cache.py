"""Keys and values kept between decoding steps.

A step has one query for each hypothesis, and a batched product of such thin matrices is slow.
Both halves of attention are weighted sums of rows, which `embedding_bag` does several times faster:
it reads half precision, and takes the rows by index, so that a beam never moves its past.
"""

import weakref

import torch
from torch import Tensor

BLOCK = 16


def whole_blocks(slots: int) -> int:
    return -(-slots // BLOCK) * BLOCK


def _grown(tensor: Tensor, dim: int, size: int) -> Tensor:
    grown = tensor.new_empty((*tensor.shape[:dim], size, *tensor.shape[dim + 1 :]))
    grown.narrow(dim, 0, tensor.shape[dim]).copy_(tensor)
    return grown


def move_up(tensor: Tensor, sentences: Tensor, dim: int = 0) -> Tensor:
    """`index_select` in place, copying only the rows that change their place."""
    places = (sentences != torch.arange(len(sentences), device=sentences.device)).nonzero()[:, 0]
    for place, sentence in zip(places.tolist(), sentences[places].tolist(), strict=True):
        tensor.select(dim, place).copy_(tensor.select(dim, sentence))
    return tensor.narrow(dim, 0, len(sentences))


class Bags:
    """Which rows of a table each query sums, given as [batch, head, query, row]."""

    def __init__(self, rows: Tensor) -> None:
        self.shape = (*rows.shape[:3], -1)
        self.rows = rows.int().flatten()
        self.starts = torch.arange(
            0, len(self.rows) + 1, rows.shape[3], dtype=torch.int32, device=rows.device
        )

    def sum(self, table: Tensor, weights: Tensor) -> Tensor:
        weights = weights.to(table.dtype, memory_format=torch.contiguous_format).reshape(-1)
        sums = torch.embedding_bag(table, self.rows, self.starts, False, 0, False, weights, True)
        return sums[0].view(self.shape)


class Cache:
    """Every layer's keys and values for a batch, in numbered slots. Unwritten slots hold junk."""

    def __init__(
        self, shape: tuple[int, int, int, int], slots: int, dtype: torch.dtype, device: torch.device
    ) -> None:
        """`shape` is (layers, batch, heads, head width)."""
        self.keys = torch.empty((*shape, slots), dtype=dtype, device=device)
        self.values = self.keys.new_empty((*shape[:3], slots, shape[3]))
        self.chosen: Tensor | None = None
        self.sentences = self.slots = slice(None)
        """Where the next keys and values are written."""
        self._changed()

    def _changed(self) -> None:
        itself = weakref.proxy(self)  # a cycle would hold the memory until the next collection
        self.layers = [
            CachedLayer(itself, *pair) for pair in zip(self.keys, self.values, strict=True)
        ]
        _, batch, heads, _, _ = self.keys.shape
        self.heads = self._count(batch * heads).view(batch, heads, 1, 1)
        self.queries = 0

    def _count(self, end: int) -> Tensor:
        return torch.arange(end, dtype=torch.int32, device=self.keys.device)

    def clear_the_rest(self) -> None:
        """Zero the slots after those being written, for queries that will look at them all."""
        self.keys[:, self.sentences] = 0
        self.values[:, self.sentences, :, self.slots.stop :] = 0

    def make_room(self, slots: int) -> None:
        """Keys grow by little at a time, because scoring reads their empty slots too."""
        if slots > self.keys.shape[4]:
            self.keys = _grown(self.keys, 4, whole_blocks(slots * 4 // 3))
            if self.keys.shape[4] > self.values.shape[3]:
                self.values = _grown(self.values, 3, self.keys.shape[4] * 3 // 2)
            self._changed()

    def look_at(self, queries: int, slots: Tensor | None = None) -> None:
        """Say which slots [batch, query, key] the coming queries attend to. None means all."""
        width, room = self.keys.shape[3], self.values.shape[3]
        if queries != self.queries:
            self.queries, self.key_bags = queries, self._whole(queries, width)
            if slots is None:
                self.value_bags = self._whole(queries, room)
        if slots is not None:
            self.chosen = slots[:, None].expand(-1, self.heads.shape[1], -1, -1)
            self.value_bags = Bags(self.heads * room + self.chosen.int())

    def _whole(self, queries: int, rows: int) -> Bags:
        return Bags(self.heads * rows + self._count(rows).expand(queries, -1))

    def keep(self, sentences: Tensor) -> None:
        self.keys, self.values = (move_up(both, sentences, 1) for both in (self.keys, self.values))
        self._changed()


class CachedLayer:
    """One layer's part of a cache, as attention reads it."""

    def __init__(self, cache: Cache, keys: Tensor, values: Tensor) -> None:
        self.cache, self.keys, self.values = cache, keys.mT, values
        self.key_table, self.value_table = keys.flatten(0, 2), values.flatten(0, 2)

    def write(self, key: Tensor, value: Tensor) -> None:
        where = self.cache.sentences, slice(None), self.cache.slots
        self.keys[where], self.values[where] = key, value

    def scores(self, query: Tensor) -> Tensor:
        cache = self.cache
        scores = cache.key_bags.sum(self.key_table, query)
        return scores if cache.chosen is None else scores.gather(3, cache.chosen)

    def mix(self, weights: Tensor) -> Tensor:
        return self.cache.value_bags.sum(self.value_table, weights)
