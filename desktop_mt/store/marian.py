"""Turns an OPUS-MT (Marian) folder, as the Hugging Face hub lays it out, into one of our models."""

import json
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from desktop_mt.errors import UserError
from desktop_mt.models.config import TransformerConfig
from desktop_mt.text.languages import Direction, known_code
from desktop_mt.text.tokenizer import MarianTokenizer, Tokenizer, TokenizerConfig

ACTIVATIONS: dict[str, Any] = {
    "swish": "silu", "silu": "silu", "relu": "relu", "gelu": "gelu", "gelu_new": "gelu_tanh"
}  # fmt: skip


def import_marian(
    folder: Path, theirs: Mapping[str, Any], weights: Mapping[str, Tensor], told: Direction | None
) -> tuple[TransformerConfig, dict[str, Tensor], Tokenizer]:
    config, ours = _convert(theirs, weights)
    separate = (folder / "target_vocab.json").is_file()
    source = _pieces(folder / "vocab.json")
    target = _pieces(folder / "target_vocab.json") if separate else source
    prefixes = _prefixes(folder, source, told)
    files = {name: (folder / name).read_bytes() for name in ("source.spm", "target.spm")}
    files["pieces.json"] = json.dumps([source, target]).encode()
    start, end = theirs["decoder_start_token_id"], theirs["eos_token_id"]
    tokenizer = MarianTokenizer(
        TokenizerConfig(kind="marian", start=start, end=end, prefixes=prefixes), files
    )
    return config, ours, tokenizer


def _pieces(path: Path) -> list[str]:
    pieces = {token: piece for piece, token in json.loads(path.read_bytes()).items()}
    return [pieces.get(token, "") for token in range(max(pieces) + 1)]


def _prefixes(
    folder: Path, pieces: list[str], told: Direction | None
) -> dict[str, tuple[int, ...]]:
    """The model's directions, each with its `>>deu<<` token if it has several targets."""
    source, target = told or _declared_languages(folder)
    tokens = {
        code: (token,)
        for token, piece in reversed([*enumerate(pieces)])
        if (match := re.fullmatch(r">>(\w+)<<", piece)) and (code := known_code(match[1]))
    }
    if source and tokens and not (told and target in tokens):
        return {f"{source}-{code}": tokens[code] for code in sorted(tokens) if code != source}
    if source and target:
        return {f"{source}-{target}": tokens.get(target, ())}
    raise UserError(f"{folder} does not say which languages it translates. Give --from and --to.")


def _declared_languages(folder: Path) -> tuple[str | None, str | None]:
    file = folder / "tokenizer_config.json"
    declared = json.loads(file.read_bytes()) if file.is_file() else {}
    named = re.search(r"(?:^|-)(\w+)-(\w+)$", folder.name)
    source, target = (
        known_code(declared.get(key) or "") or (known_code(named[side]) if named else None)
        for side, key in enumerate(("source_lang", "target_lang"), start=1)
    )
    return source, target


def _convert(
    theirs: Mapping[str, Any], weights: Mapping[str, Tensor]
) -> tuple[TransformerConfig, dict[str, Tensor]]:
    width, heads = theirs["d_model"], theirs["encoder_attention_heads"]
    alike = (heads, theirs["encoder_ffn_dim"]) == (
        theirs["decoder_attention_heads"],
        theirs["decoder_ffn_dim"],
    )
    if not alike or theirs["activation_function"] not in ACTIVATIONS:
        raise UserError(
            "This Marian model has an unsupported architecture: its layers are unusual."
        )
    shared = theirs.get("share_encoder_decoder_embeddings", True)
    tied = theirs.get("tie_word_embeddings", True)

    def embedding(stack: str) -> Tensor:
        names = [f"model.{stack}.embed_tokens.weight", "model.shared.weight", "lm_head.weight"]
        if shared and tied:  # some checkpoints carry stale copies under the other names
            names.insert(0, "model.shared.weight")
        return weights[next((name for name in names if name in weights), names[0])]

    source, target = embedding("encoder"), embedding("decoder")
    config = TransformerConfig(
        vocabulary=len(source),
        target_vocabulary=None if source.equal(target) else len(target),
        width=width,
        heads=heads,
        head_width=width // heads,
        feed_forward=theirs["encoder_ffn_dim"],
        encoder_layers=theirs["encoder_layers"],
        decoder_layers=theirs["decoder_layers"],
        activation=ACTIVATIONS[theirs["activation_function"]],
        norm_first=False,
        bias=True,
        embedding_scale=width**0.5 if theirs["scale_embedding"] else 1.0,
        attention_scale=(width // heads) ** -0.5,
        output_bias=True,
        tied_output=tied,
    )
    ours = {
        "source_embedding.weight": source,
        "target_embedding.weight": target,
        "output.weight": target if tied else weights["lm_head.weight"],
        "output.bias": weights.get("final_logits_bias", torch.zeros(len(target))).flatten(),
    }
    # Each of our modules, and the modules of theirs that make it up.
    modules = {
        "attention.{}.norm": ["self_attn_layer_norm"],
        "attention.{}.block.query_key_value": [f"self_attn.{part}_proj" for part in "qkv"],
        "attention.{}.block.out": ["self_attn.out_proj"],
        "cross.{}.norm": ["encoder_attn_layer_norm"],
        "cross.{}.block.query": ["encoder_attn.q_proj"],
        "cross.{}.block.key_value": ["encoder_attn.k_proj", "encoder_attn.v_proj"],
        "cross.{}.block.out": ["encoder_attn.out_proj"],
        "feed_forward.{}.norm": ["final_layer_norm"],
        "feed_forward.{}.block.up": ["fc1"],
        "feed_forward.{}.block.out": ["fc2"],
    }
    for stack, layers in ("encoder", config.encoder_layers), ("decoder", config.decoder_layers):
        for layer in range(layers):
            for module, parts in modules.items():
                for kind in (
                    ("weight", "bias") if stack == "decoder" or "cross" not in module else ()
                ):
                    ours[f"{stack}.{module.format(layer)}.{kind}"] = torch.cat(
                        [weights[f"model.{stack}.layers.{layer}.{part}.{kind}"] for part in parts]
                    )
    return config, ours
