"""Turns a T5 folder, as the Hugging Face hub lays it out, into one of our models."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from desktop_mt.errors import UserError
from desktop_mt.models.config import TransformerConfig
from desktop_mt.text.languages import Direction
from desktop_mt.text.tokenizer import PieceTokenizer, Tokenizer, TokenizerConfig

TAUGHT = [Direction("en", target) for target in ("de", "fr", "ro")]


def import_t5(
    folder: Path, theirs: Mapping[str, Any], weights: Mapping[str, Tensor], told: Direction | None
) -> tuple[TransformerConfig, dict[str, Tensor], Tokenizer]:
    config, ours = _convert(theirs, weights)
    files = {"tokenizer.model": (folder / "spiece.model").read_bytes()}
    start, end = theirs.get("decoder_start_token_id") or 0, theirs["eos_token_id"]
    bare = PieceTokenizer(TokenizerConfig(start=start, end=end), files)
    prefixes = {
        str(direction): tuple(bare.split_target(f"translate {direction.name}:"))
        for direction in ([told] if told else TAUGHT)
    }
    tokenizer = PieceTokenizer(TokenizerConfig(start=start, end=end, prefixes=prefixes), files)
    return config, ours, tokenizer


def _convert(
    theirs: Mapping[str, Any], weights: Mapping[str, Tensor]
) -> tuple[TransformerConfig, dict[str, Tensor]]:
    feed_forward = theirs.get("feed_forward_proj", "relu")
    if feed_forward not in ("relu", "gated-gelu"):
        raise UserError(f"This T5 has an unsupported architecture: {feed_forward} layers.")
    gated = feed_forward == "gated-gelu"
    scaled = theirs.get("scale_decoder_outputs", theirs.get("tie_word_embeddings", True))
    tied = weights.get("lm_head.weight", weights["shared.weight"]).equal(weights["shared.weight"])
    config = TransformerConfig(
        vocabulary=theirs["vocab_size"],
        width=theirs["d_model"],
        heads=theirs["num_heads"],
        head_width=theirs["d_kv"],
        feed_forward=theirs["d_ff"],
        encoder_layers=theirs["num_layers"],
        decoder_layers=theirs.get("num_decoder_layers") or theirs["num_layers"],
        activation="gelu_tanh" if gated else "relu",
        gated=gated,
        norm="rms",
        positions="relative",
        relative_buckets=theirs["relative_attention_num_buckets"],
        relative_distance=theirs.get("relative_attention_max_distance", 128),
        embedding_scale=1.0,
        attention_scale=1.0,
        output_scale=theirs["d_model"] ** -0.5 if scaled else 1.0,
        tied_output=tied,
    )
    # For each kind of block: their name for it, and their matrices that make up each of ours.
    blocks = {
        "attention": ("SelfAttention", {"query_key_value": ["q", "k", "v"], "out": ["o"]}),
        "cross": ("EncDecAttention", {"query": ["q"], "key_value": ["k", "v"], "out": ["o"]}),
        "feed_forward": (
            "DenseReluDense",
            {"up": ["wi_0", "wi_1"] if gated else ["wi"], "out": ["wo"]},
        ),
    }
    ours = {"source_embedding.weight": weights["shared.weight"]}
    if not tied:
        ours["output.weight"] = weights["lm_head.weight"]
    for stack, layers in ("encoder", config.encoder_layers), ("decoder", config.decoder_layers):
        ours[f"{stack}.norm.weight"] = weights[f"{stack}.final_layer_norm.weight"]
        ours[f"{stack}.relative.weight"] = weights[
            f"{stack}.block.0.layer.0.SelfAttention.relative_attention_bias.weight"
        ]
        kinds = [kind for kind in blocks if kind != "cross" or stack == "decoder"]
        for layer in range(layers):
            for place, kind in enumerate(kinds):
                old, new = f"{stack}.block.{layer}.layer.{place}", f"{stack}.{kind}.{layer}"
                block, matrices = blocks[kind]
                ours[f"{new}.norm.weight"] = weights[f"{old}.layer_norm.weight"]
                for matrix, parts in matrices.items():
                    ours[f"{new}.block.{matrix}.weight"] = torch.cat(
                        [weights[f"{old}.{block}.{part}.weight"] for part in parts]
                    )
    return config, ours
