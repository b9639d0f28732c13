"""The description of a model that its folder holds as `manifest.json`."""

from pathlib import Path

import msgspec

from desktop_mt.errors import UserError
from desktop_mt.models.config import NetworkConfig
from desktop_mt.search.settings import DEFAULT_BEAM, Head
from desktop_mt.text.tokenizer import TokenizerConfig
from desktop_mt.versioned import read_versioned

FORMAT = 1
FILE = "manifest.json"
WEIGHTS = "weights.safetensors"
CARD = "README.md"


class Score(msgspec.Struct, frozen=True):
    test_set: str
    direction: str
    bleu: float
    chrf: float
    signature: str


class Manifest(msgspec.Struct, frozen=True, kw_only=True):
    format: int = FORMAT
    name: str
    directions: tuple[str, ...]
    """Such as `de-en`: source language, then target language."""
    architecture: NetworkConfig
    tokenizer: TokenizerConfig
    licence: str = ""
    parent: str | None = None
    stages: dict[str, float] = {}
    """The training stages that these weights have been through, with the hours of each."""
    alignment_heads: tuple[Head, ...] = ()
    beam: int = DEFAULT_BEAM
    longest_output: int | None = None
    scores: tuple[Score, ...] = ()


def read_manifest(folder: Path) -> Manifest:
    if not (folder / FILE).is_file():
        raise UserError(f"There is no model in {folder}: {FILE} is missing.")
    return read_versioned(folder / FILE, Manifest, FORMAT)


def read_card(folder: Path) -> str:
    return (folder / CARD).read_text("utf-8", "replace") if (folder / CARD).is_file() else ""
