"""What each architecture needs to know about itself. Importing this does not import torch."""

from typing import Literal

import msgspec


class TransformerConfig(
    msgspec.Struct, frozen=True, tag="transformer", tag_field="kind", forbid_unknown_fields=True
):
    """An encoder-decoder Transformer. The defaults describe a small one to train from nothing."""

    vocabulary: int
    width: int = 256
    heads: int = 4
    head_width: int = 64
    feed_forward: int = 1024
    encoder_layers: int = 3
    decoder_layers: int = 2
    activation: Literal["relu", "silu", "gelu", "gelu_tanh"] = "relu"
    gated: bool = False
    norm: Literal["rms", "layer"] = "layer"
    norm_first: bool = True
    """Pre-norm with a final norm, or post-norm without one."""
    norm_epsilon: float = 1e-5
    bias: bool = False
    positions: Literal["relative", "sinusoidal"] = "sinusoidal"
    relative_buckets: int = 32
    relative_distance: int = 128
    embedding_scale: float = 16.0
    attention_scale: float = 0.125
    output_scale: float = 1.0
    output_bias: bool = False
    tied_output: bool = True
    target_vocabulary: int | None = None
    """Set when the decoder has its own embeddings."""


AttentionScore = Literal["none", "dot", "multiplicative", "additive"]


class GRUConfig(
    msgspec.Struct, frozen=True, tag="gru", tag_field="kind", forbid_unknown_fields=True
):
    """A bidirectional GRU encoder and a GRU decoder, of one layer each."""

    vocabulary: int
    target_vocabulary: int
    embedding: int = 256
    width: int = 512
    attention: AttentionScore = "none"


NetworkConfig = TransformerConfig | GRUConfig
