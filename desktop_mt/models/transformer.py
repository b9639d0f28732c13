"""A Transformer encoder-decoder that can be a T5, a Marian model or a small one of our own."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from desktop_mt.models.config import TransformerConfig
from desktop_mt.models.layers import (
    Attention,
    CrossAttention,
    FeedForward,
    SelfAttention,
    StepCache,
    make_norm,
)
from desktop_mt.models.network import AttentionLog, Dropout, Network, Padded, no_dropout
from desktop_mt.models.positions import RelativeBias, sinusoids


class Residual(nn.Module):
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


class Stack(nn.Module):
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
        caches: Sequence[StepCache] | None = None,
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


def _mask_bias(visible: Tensor, dtype: torch.dtype) -> Tensor:
    return torch.where(visible[:, None], 0.0, -torch.inf).to(dtype)


def _causal(positions: Tensor, batch: int) -> Tensor:
    return (positions <= positions[:, None]).expand(batch, -1, -1)


class Encoded:
    """The source as the decoder's cross-attention reads it."""

    def __init__(self, states: Tensor, mask: Tensor, decoder: Stack) -> None:
        self.bias = _mask_bias(mask[:, None], states.dtype)
        self.memory = [
            block.remember(states, len(mask))
            for block in decoder.cross.modules()
            if isinstance(block, CrossAttention)
        ]

    def keep(self, sentences: Tensor) -> None:
        self.bias = self.bias[sentences]
        self.memory = [layer.index_select(1, sentences) for layer in self.memory]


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
        visible: Tensor,
        source: Encoded,
        dropout: Dropout,
        log: AttentionLog | None,
        caches: Sequence[StepCache] | None = None,
    ) -> Tensor:
        states = self.decoder(
            self.target_embedding(tokens),
            queries,
            keys,
            visible,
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
        visible = _causal(positions, len(target))
        encoded = Encoded(self.encode(source, dropout, log), source.mask, self.decoder)
        return self.decode(target, positions, positions, visible, encoded, dropout, log)

    def begin(self, source: Padded, beam: int) -> "TransformerDecoding":
        return TransformerDecoding(self, source, beam)


def _embedding(entries: int, width: int) -> nn.Embedding:
    weight = torch.empty(entries, width).uniform_(-1, 1).mul_((3 / width) ** 0.5)
    return nn.Embedding(entries, width, _weight=weight)


class TransformerDecoding:
    """Step-by-step decoding in which a sentence's hypotheses are the queries of one attention.

    The caches hold every token that any hypothesis ever had, and each hypothesis sees only its own
    ancestors. Reordering the beam therefore moves a small mask, not keys and values.
    """

    def __init__(self, network: Transformer, source: Padded, beam: int) -> None:
        self.network = network
        self.source = Encoded(network.encode(source), source.mask, network.decoder)
        slots = beam * (source.ids.shape[1] * 3 // 2 + 2)
        self.caches = [StepCache(slots) for _ in range(network.config.decoder_layers)]
        self.itself = torch.eye(beam, dtype=torch.bool, device=source.ids.device)
        self.ancestors = source.mask.new_empty(len(source.ids), beam, 0)  # [batch, beam, slot]
        self.positions = source.ids.new_empty(0)  # [slot]
        self.length = 0

    def feed(self, tokens: Tensor) -> None:
        batch, self.length = tokens.shape
        self.positions = torch.arange(self.length, device=tokens.device)
        self.ancestors = self.ancestors.new_ones(batch, len(self.itself), self.length)
        self._decode(tokens, self.positions, _causal(self.positions, batch), None)

    def step(self, tokens: Tensor, log: AttentionLog | None = None) -> Tensor:
        batch, beam = tokens.shape
        self.ancestors = torch.cat([self.ancestors, self.itself.expand(batch, -1, -1)], dim=2)
        self.positions = nn.functional.pad(self.positions, (0, beam), value=self.length)
        self.length += 1
        return self._decode(tokens, self.positions[-1:], self.ancestors, log)

    def _decode(
        self, tokens: Tensor, queries: Tensor, visible: Tensor, log: AttentionLog | None
    ) -> Tensor:
        return self.network.decode(
            tokens, queries, self.positions, visible, self.source, no_dropout, log, self.caches
        )

    def reorder(self, parents: Tensor) -> None:
        self.ancestors = self.ancestors.take_along_dim(parents[:, :, None], dim=1)

    def keep(self, sentences: Tensor) -> None:
        self.ancestors = self.ancestors[sentences]
        self.source.keep(sentences)
        for cache in self.caches:
            cache.keep(sentences)
