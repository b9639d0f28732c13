"""A Transformer encoder-decoder that can be a T5, a Marian model or a small one of our own."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn

from desktop_mt.models.cache import Cache, CachedLayer, whole_blocks
from desktop_mt.models.config import TransformerConfig
from desktop_mt.models.int8 import Int8Linear
from desktop_mt.models.layers import (
    Attention,
    CrossAttention,
    FeedForward,
    KeysAndValues,
    Memory,
    SelfAttention,
    make_norm,
)
from desktop_mt.models.network import AttentionLog, Dropout, Layer, Network, Padded, no_dropout
from desktop_mt.models.positions import RelativeBias, sinusoids

ENCODED_AT_ONCE = 400
"""Source tokens whose states still fit the processor's cache."""


class Residual(Layer):
    """A block with its norm and its skip connection."""

    def __init__(self, config: TransformerConfig, block: nn.Module) -> None:
        super().__init__()
        self.norm_first = config.norm_first
        self.norm = make_norm(config)
        self.block = block

    def forward(self, hidden: Tensor, dropout: Dropout, *inputs: object) -> Tensor:
        if self.norm_first:
            return hidden + dropout(self.block(self.norm(hidden), *inputs))
        return self.norm(hidden + dropout(self.block(hidden, *inputs)))


class Stack(Layer):
    """The encoder's or the decoder's layers."""

    def __init__(self, config: TransformerConfig, *, decoder: bool) -> None:
        super().__init__()
        self.config = config
        layers = range(config.decoder_layers if decoder else config.encoder_layers)
        self.attention = nn.ModuleList(Residual(config, SelfAttention(config)) for _ in layers)
        self.cross = nn.ModuleList(
            Residual(config, CrossAttention(config)) for _ in layers if decoder
        )
        self.feed_forward = nn.ModuleList(Residual(config, FeedForward(config)) for _ in layers)
        self.norm = make_norm(config) if config.norm_first else nn.Identity()
        self.relative = None
        if config.positions == "relative":
            self.relative = RelativeBias(
                config.heads, config.relative_buckets, config.relative_distance, causal=decoder
            )

    def forward(
        self,
        embedded: Tensor,  # [batch, query, hidden]
        queries: Tensor,  # [query]: the position of each
        keys: Tensor,  # [key]: the position of each
        visible: Tensor,  # [batch, query or 1, key]
        dropout: Dropout,
        log: list[Tensor] | None,
        source: "Encoded | None" = None,
        cross_log: list[Tensor] | None = None,
        caches: Sequence[CachedLayer] | None = None,
    ) -> Tensor:
        """Returns states as [batch * query, hidden]."""
        hidden = embedded * self.config.embedding_scale
        bias = _mask_bias(visible, hidden.dtype)
        if self.relative is None:
            hidden = hidden + sinusoids(queries, self.config.width).to(hidden.dtype)
        else:
            bias = bias + self.relative(keys - queries[:, None]).contiguous()
        hidden = dropout(hidden.flatten(0, 1))
        crosses = iter(self.cross)
        layers = zip(self.attention, self.feed_forward, strict=True)
        for index, (attention, feed_forward) in enumerate(layers):
            hidden = attention(hidden, dropout, bias, caches[index] if caches else None, log)
            if source is not None:
                hidden = next(crosses)(
                    hidden, dropout, source.memory[index], source.bias, cross_log
                )
            hidden = feed_forward(hidden, dropout)
        return self.norm(hidden)

    def remember(self, encoded: Tensor, batch: int) -> Iterator[KeysAndValues]:
        for block in self.cross.modules():
            if isinstance(block, CrossAttention):
                yield block.remember(encoded, batch)


def _mask_bias(visible: Tensor, dtype: torch.dtype) -> Tensor:
    return torch.where(visible[:, None], 0.0, -torch.inf).to(dtype)


class Encoded(NamedTuple):
    """The source as the decoder's cross-attention reads it."""

    memory: Sequence[Memory]
    bias: Tensor


class Transformer(Network):
    def __init__(self, config: TransformerConfig) -> None:
        super().__init__()
        self.config = config
        targets = config.target_vocabulary or config.vocabulary
        self.source_embedding = _embedding(config.vocabulary, config.width)
        self.target_embedding = _embedding(targets, config.width)
        self.encoder = Stack(config, decoder=False)
        self.decoder = Stack(config, decoder=True)
        self.output = nn.Linear(config.width, targets, bias=config.output_bias)
        if config.target_vocabulary is None:
            self.target_embedding.weight = self.source_embedding.weight
        if config.tied_output:
            self.output.weight = self.target_embedding.weight
        for block in self.modules():
            if isinstance(block, Attention | FeedForward):
                nn.init.zeros_(block.out.weight)  # each layer starts by changing nothing

    def encode(
        self, source: Padded, dropout: Dropout = no_dropout, log: AttentionLog | None = None
    ) -> Tensor:
        positions = torch.arange(source.ids.shape[1], device=source.ids.device)
        return self.encoder(
            self.source_embedding(source.ids),
            positions,
            positions,
            source.mask[:, None],
            dropout,
            log.encoder if log else None,
        )

    def sentence_vectors(self, source: Padded) -> Tensor:
        states = self.encode(source).unflatten(0, source.ids.shape)
        return (states * source.mask[:, :, None]).sum(1) / source.mask.sum(1, keepdim=True)

    def decode(
        self,
        tokens: Tensor,
        queries: Tensor,
        keys: Tensor,
        source: Encoded,
        dropout: Dropout,
        log: AttentionLog | None,
        caches: Sequence[CachedLayer] | None = None,
    ) -> Tensor:
        states = self.decoder(
            self.target_embedding(tokens),
            queries,
            keys,
            (keys <= queries[:, None]).expand(len(tokens), -1, -1),
            dropout,
            log.decoder if log else None,
            source,
            log.cross if log else None,
            caches,
        )
        return (states * self.config.output_scale).unflatten(0, tokens.shape)

    def forward(
        self,
        source: Padded,
        target: Tensor,
        dropout: Dropout = no_dropout,
        log: AttentionLog | None = None,
    ) -> Tensor:
        positions = torch.arange(target.shape[1], device=target.device)
        states = self.encode(source, dropout, log)
        encoded = Encoded(
            [*self.decoder.remember(states, len(target))],
            _mask_bias(source.mask[:, None], states.dtype),
        )
        return self.decode(target, positions, positions, encoded, dropout, log)

    def begin(self, source: Padded, beam: int) -> "TransformerDecoding":
        return TransformerDecoding(self, source, beam)


def _embedding(entries: int, width: int) -> nn.Embedding:
    weight = torch.empty(entries, width).uniform_(-1, 1).mul_((3 / width) ** 0.5)
    return nn.Embedding(entries, width, _weight=weight)


class TransformerDecoding:
    """Step-by-step decoding in which a sentence's hypotheses are the queries of one attention.

    The cache holds every token that any hypothesis ever had, and each hypothesis lists the slots of
    its own ancestors. Reordering the beam therefore moves those lists, not keys and values.
    """

    def __init__(self, network: Transformer, source: Padded, beam: int) -> None:
        self.network, config = network, network.config
        (batch, length), device = source.ids.shape, source.ids.device
        compact = isinstance(network.output, Int8Linear)
        dtype = torch.float32 if compact else network.output.weight.dtype
        stored = torch.float16 if compact else dtype
        shape = config.decoder_layers, batch, config.heads, config.head_width
        self.source_bias = _mask_bias(source.mask[:, None], dtype)
        self.source = Cache(shape, length, stored, device)
        for sentences, part in source.parts(ENCODED_AT_ONCE):
            self.source.sentences, self.source.slots = sentences, slice(part.ids.shape[1])
            self.source.clear_the_rest()
            remembered = network.decoder.remember(network.encode(part), len(part.ids))
            for layer, (key, value) in zip(self.source.layers, remembered, strict=True):
                layer.write(key, value)
        self.past = Cache(shape, whole_blocks(int(length * beam**0.5)), stored, device)
        self.ancestors = source.ids.new_empty(batch, beam, 0)  # [batch, beam, position]: slots
        self.used = 0

    def feed(self, tokens: Tensor) -> None:
        batch, beam, _ = self.ancestors.shape
        positions = self._take_slots(tokens.shape[1])
        self.ancestors = positions.expand(batch, beam, -1)
        slots = positions.expand(*tokens.shape, -1)
        self._decode(tokens, positions, positions, slots, None)

    def step(self, tokens: Tensor, log: AttentionLog | None = None) -> Tensor:
        slots = self._take_slots(tokens.shape[1]).expand_as(tokens)
        self.ancestors = torch.cat([self.ancestors, slots[:, :, None]], dim=2)
        positions = torch.arange(self.ancestors.shape[2], device=tokens.device)
        return self._decode(tokens, positions[-1:], positions, self.ancestors, log)

    def _take_slots(self, count: int) -> Tensor:
        first, self.used = self.used, self.used + count
        self.past.make_room(self.used)
        self.past.slots = slice(first, self.used)
        return torch.arange(first, self.used, device=self.ancestors.device)

    def _decode(
        self, tokens: Tensor, queries: Tensor, keys: Tensor, slots: Tensor, log: AttentionLog | None
    ) -> Tensor:
        self.source.look_at(tokens.shape[1])
        self.past.look_at(tokens.shape[1], slots)
        source = Encoded(self.source.layers, self.source_bias)
        return self.network.decode(tokens, queries, keys, source, no_dropout, log, self.past.layers)

    def reorder(self, parents: Tensor) -> None:
        self.ancestors = self.ancestors.take_along_dim(parents[:, :, None], dim=1)

    def keep(self, sentences: Tensor) -> None:
        self.ancestors, self.source_bias = self.ancestors[sentences], self.source_bias[sentences]
        self.source.keep(sentences)
        self.past.keep(sentences)
