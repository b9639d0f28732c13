"""The classic recurrent encoder-decoder, with a choice of attention scores."""

import torch
from torch import Tensor, nn
from torch.nn.utils import rnn

from desktop_mt.models.config import GRUConfig
from desktop_mt.models.network import AttentionLog, Dropout, Network, Padded, no_dropout


class DotScore(nn.Module):
    """s·h (Luong et al., 2015). `keys` does the part of a score that needs no decoder state."""

    def __init__(self, width: int) -> None:
        super().__init__()

    def keys(self, encoded: Tensor) -> Tensor:
        return encoded

    def forward(self, states: Tensor, keys: Tensor) -> Tensor:
        """[batch, target, hidden] and [batch, source, hidden] to [batch, target, source]."""
        return states @ keys.mT


class MultiplicativeScore(DotScore):
    """sᵀWh (Luong et al., 2015)."""

    def __init__(self, width: int) -> None:
        super().__init__(width)
        self.key = nn.Linear(width, width, bias=False)

    def keys(self, encoded: Tensor) -> Tensor:
        return self.key(encoded)


class AdditiveScore(MultiplicativeScore):
    """vᵀtanh(W₁s + W₂h) (Bahdanau et al., 2015)."""

    def __init__(self, width: int) -> None:
        super().__init__(width)
        self.query = nn.Linear(width, width, bias=False)
        self.vector = nn.Parameter(torch.empty(width).uniform_(-(width**-0.5), width**-0.5))

    def forward(self, states: Tensor, keys: Tensor) -> Tensor:
        return (self.query(states)[:, :, None] + keys[:, None]).tanh_() @ self.vector


SCORES = {"dot": DotScore, "multiplicative": MultiplicativeScore, "additive": AdditiveScore}


class GRU(Network):
    """An encoder state h is the sum of the two directions, so that it is as wide as s."""

    def __init__(self, config: GRUConfig) -> None:
        super().__init__()
        self.source_embedding = nn.Embedding(config.vocabulary, config.embedding)
        self.target_embedding = nn.Embedding(config.target_vocabulary, config.embedding)
        self.encoder = nn.GRU(config.embedding, config.width, batch_first=True, bidirectional=True)
        self.bridge = nn.Linear(2 * config.width, config.width)
        self.decoder = nn.GRU(config.embedding, config.width, batch_first=True)
        self.score = None
        if config.attention != "none":
            self.score = SCORES[config.attention](config.width)
            self.combine = nn.Linear(2 * config.width, config.width)
        self.output = nn.Linear(config.width, config.target_vocabulary)

    def encode(self, source: Padded, dropout: Dropout = no_dropout) -> tuple[Tensor, Tensor]:
        """The states [batch, source, hidden] and the decoder's first state [batch, hidden]."""
        embedded = dropout(self.source_embedding(source.ids))
        lengths = source.mask.sum(1).cpu()
        packed = rnn.pack_padded_sequence(embedded, lengths, batch_first=True, enforce_sorted=False)
        states, finals = self.encoder(packed)
        forwards, backwards = rnn.pad_packed_sequence(states, batch_first=True)[0].chunk(2, dim=-1)
        return forwards + backwards, self.bridge(torch.cat([*finals], dim=-1)).tanh()

    def read(
        self, states: Tensor, encoded: Tensor, keys: Tensor, mask: Tensor, log: AttentionLog | None
    ) -> Tensor:
        """Mix what each decoder state attends to into that state."""
        if self.score is None:
            return states
        scores = self.score(states, keys).masked_fill(~mask[:, None], -torch.inf)
        weights = scores.softmax(dim=-1, dtype=torch.float32)
        if log is not None:
            log.cross.append(weights[:, None])
        context = weights.to(encoded.dtype) @ encoded
        return self.combine(torch.cat([states, context], dim=-1)).tanh()

    def keys(self, encoded: Tensor) -> Tensor:
        return encoded if self.score is None else self.score.keys(encoded)

    def forward(
        self,
        source: Padded,
        target: Tensor,
        dropout: Dropout = no_dropout,
        log: AttentionLog | None = None,
    ) -> Tensor:
        encoded, first = self.encode(source, dropout)
        states, _ = self.decoder(dropout(self.target_embedding(target)), first[None])
        return self.read(states, encoded, self.keys(encoded), source.mask, log)

    def sentence_vectors(self, source: Padded) -> Tensor:
        return self.encode(source)[1]

    def begin(self, source: Padded, beam: int) -> "GRUDecoding":
        return GRUDecoding(self, source, beam)


class GRUDecoding:
    def __init__(self, network: GRU, source: Padded, beam: int) -> None:
        self.network, self.mask = network, source.mask
        self.encoded, first = network.encode(source)
        self.keys = network.keys(self.encoded)
        self.states = first[:, None].repeat(1, beam, 1)  # [batch, beam, hidden]

    def feed(self, tokens: Tensor) -> None:
        self._advance(tokens.repeat_interleave(self.states.shape[1], dim=0))

    def step(self, tokens: Tensor, log: AttentionLog | None = None) -> Tensor:
        self._advance(tokens.reshape(-1, 1))
        return self.network.read(self.states, self.encoded, self.keys, self.mask, log)

    def _advance(self, tokens: Tensor) -> None:
        embedded = self.network.target_embedding(tokens)
        _, last = self.network.decoder(embedded, self.states.flatten(0, 1)[None])
        self.states = last.view_as(self.states)

    def reorder(self, parents: Tensor) -> None:
        self.states = self.states.take_along_dim(parents[:, :, None], dim=1)

    def keep(self, sentences: Tensor) -> None:
        self.mask, self.encoded, self.keys, self.states = (
            tensor[sentences] for tensor in (self.mask, self.encoded, self.keys, self.states)
        )
