"""A model's folder: manifest, safetensors weights, tokenizer and model card."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

import msgspec
import torch
from safetensors import SafetensorError
from safetensors.torch import load_file, save
from torch import Tensor, nn

from desktop_mt.atomic import replacing
from desktop_mt.errors import UserError
from desktop_mt.models.config import GRUConfig, NetworkConfig
from desktop_mt.models.gru import GRU
from desktop_mt.models.int8 import Int8Embedding, Int8Linear, quantise
from desktop_mt.models.network import Network
from desktop_mt.models.transformer import Transformer
from desktop_mt.store.manifest import CARD, FILE, WEIGHTS, Manifest, read_card, read_manifest
from desktop_mt.text.tokenizer import TOKENIZERS, Tokenizer
from desktop_mt.versioned import write_versioned

Storage = Literal["exact", "int8", "int8 rounded at random"]
SHORTLIST = "shortlist."


@dataclass(frozen=True)
class Model:
    manifest: Manifest
    tokenizer: Tokenizer
    network: Network
    shortlists: Mapping[str, Tensor] = field(default_factory=dict)
    """For a target language, the ids worth scoring besides those of the source."""
    card: str = ""
    stored_as_int8: bool = False

    def described(self, **changes: object) -> "Model":
        manifest = msgspec.structs.replace(self.manifest, **changes)
        return Model(**{**vars(self), "manifest": manifest})


def new_network(config: NetworkConfig) -> Network:
    return GRU(config) if isinstance(config, GRUConfig) else Transformer(config)


def assemble(
    config: NetworkConfig, weights: Mapping[str, Tensor], *, int8: bool = False
) -> Network:
    """A network with these weights: in fp32, or with `int8` in 8 bits where they are stored so."""
    with torch.device("meta"):
        network = new_network(config)
    # Int8Linear reads its inputs four bytes at a time.
    int8 = int8 and not any(w.shape[1] % 4 for w in weights.values() if w.dtype == torch.int8)
    stored_as = {id(empty): name for name, empty in network.named_parameters()}
    parameters: dict[str, nn.Parameter] = {}
    compact = {}
    for path, empty in list(network.named_parameters(remove_duplicate=False)):
        name, (owner, _, attribute) = stored_as[id(empty)], path.rpartition(".")
        weight = weights[name]
        if weight.shape != empty.shape:
            raise ValueError(f"{name} has the wrong shape")
        if weight.dtype == torch.int8 and int8:
            compact[owner] = weight, weights[f"{name}.scale"]
            continue
        if name not in parameters:
            is_int8 = weight.dtype == torch.int8
            exact = weight * weights[f"{name}.scale"][:, None] if is_int8 else weight.float()
            parameters[name] = nn.Parameter(exact)
        setattr(network.get_submodule(owner), attribute, parameters[name])
    for owner, (weight, scale) in compact.items():
        layer = network.get_submodule(owner)
        if isinstance(layer, nn.Linear):
            network.set_submodule(owner, Int8Linear(weight, scale, layer.bias))
        else:
            network.set_submodule(owner, Int8Embedding(weight, scale))
    return network


def save_model(model: Model, folder: Path, storage: Storage = "exact") -> None:
    tensors = {SHORTLIST + language: ids.int() for language, ids in model.shortlists.items()}
    for name, weight in model.network.named_parameters():
        tensors[name] = weight.detach().float().cpu().contiguous()
        owner = model.network.get_submodule(name.rpartition(".")[0])
        if storage != "exact" and weight.ndim == 2 and isinstance(owner, nn.Linear | nn.Embedding):
            tensors[name], tensors[f"{name}.scale"] = quantise(
                tensors[name], at_random=storage != "int8"
            )
    with replacing(folder) as draft:
        draft.mkdir()
        for name, data in {**model.tokenizer.files, WEIGHTS: save(tensors)}.items():
            (draft / name).write_bytes(data)
        if model.card:
            (draft / CARD).write_text(model.card, encoding="utf-8")
        write_versioned(draft / FILE, model.manifest)


def load_model(folder: Path, *, int8: bool = False) -> Model:
    manifest = read_manifest(folder)
    kind = TOKENIZERS[manifest.tokenizer.kind]
    for name in (WEIGHTS, *kind.FILES):
        if not (folder / name).is_file():
            raise UserError(
                f"The model in {folder} is damaged: {name} is missing. Install it again."
            )
    weights = read_safetensors(folder / WEIGHTS)
    try:
        tokenizer = kind(manifest.tokenizer, {n: (folder / n).read_bytes() for n in kind.FILES})
        network = assemble(manifest.architecture, weights, int8=int8)
    except (KeyError, ValueError, RuntimeError) as error:
        raise UserError(
            f"The model in {folder} is damaged: its files do not fit its manifest ({error}). "
            "Install it again."
        ) from error
    return Model(
        manifest,
        tokenizer,
        network,
        {n.removeprefix(SHORTLIST): ids.long() for n, ids in weights.items() if SHORTLIST in n},
        read_card(folder),
        any(weight.dtype == torch.int8 for weight in weights.values()),
    )


def refuse_lfs_pointer(path: Path) -> None:
    with path.open("rb") as file:
        if file.read(30).startswith(b"version https://git-lfs"):
            raise UserError(
                f"{path} is a Git LFS pointer, not the file itself. Run “git lfs pull” there."
            )


def read_safetensors(path: Path) -> dict[str, Tensor]:
    refuse_lfs_pointer(path)
    try:
        return load_file(path)
    except SafetensorError as error:
        raise UserError(
            f"The weights in {path} are truncated or damaged ({error}). Get a fresh copy."
        ) from error
