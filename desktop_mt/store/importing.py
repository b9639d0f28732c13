"""Installs a model from a folder, an archive or the hub. No model's code is run."""

import json
import pickle
import re
import tempfile
import zipfile
from pathlib import Path

import torch
from torch import Tensor

from desktop_mt.archives import open_archive
from desktop_mt.errors import UserError
from desktop_mt.monitor import Monitor
from desktop_mt.store import hub
from desktop_mt.store.catalogue import Catalogue, Entry
from desktop_mt.store.folder import (
    Model,
    assemble,
    load_model,
    read_safetensors,
    refuse_lfs_pointer,
    save_model,
)
from desktop_mt.store.manifest import FILE, Manifest, read_card
from desktop_mt.store.marian import import_marian
from desktop_mt.store.t5 import import_t5
from desktop_mt.text.languages import Direction

LARGEST_MODEL = 8 << 30
IMPORTERS = {"t5": import_t5, "marian": import_marian}


def add_model(
    catalogue: Catalogue,
    source: str,
    monitor: Monitor,
    *,
    name: str | None = None,
    direction: Direction | None = None,
    compact: bool = False,
) -> Entry:
    """`direction` is for models that do not state their languages; `compact` stores 8 bits."""
    path = Path(source).expanduser()
    if name:
        catalogue.check_name(name)
    with tempfile.TemporaryDirectory(prefix="desktop-mt-") as scratch:
        if path.is_dir():
            model = read_any(path.resolve(), direction)
        elif path.is_file():
            model = read_any(_unpack(path, Path(scratch)), direction)
        elif re.fullmatch(r"\w[\w.-]*/\w[\w.-]*", source):
            catalogue.check_name(name or path.name)
            hub.download(source, Path(scratch, path.name), monitor.part(0, 0.9))
            model = read_any(Path(scratch, path.name), direction).described(parent=source)
        else:
            raise UserError(f"{source} is no folder, archive or hub name (such as owner/model).")
        monitor.report(0.9)
        model = model.described(name=name or model.manifest.name)
        with catalogue.adding(model.manifest.name) as folder:
            save_model(model, folder, "int8" if compact or model.stored_as_int8 else "exact")
            monitor.report(1)
    return catalogue.find(model.manifest.name)


def _unpack(path: Path, scratch: Path) -> Path:
    with path.open("rb") as file, open_archive(file, path.name, LARGEST_MODEL) as archive:
        archive.extractall(scratch / path.stem)
    marks = [*scratch.rglob(FILE), *scratch.rglob("config.json")]
    if not marks:
        raise UserError(f"{path.name} holds no model: there is no {FILE} in it.")
    return marks[0].parent


def read_any(folder: Path, direction: Direction | None = None) -> Model:
    """A model in our own format, or converted from T5 or Marian."""
    if (folder / FILE).is_file():
        return load_model(folder)
    if not (folder / "config.json").is_file():
        raise UserError(f"{folder} holds no model: it has neither {FILE} nor config.json.")
    try:
        config = json.loads((folder / "config.json").read_bytes())
        hub.check_architecture(config)
        convert = IMPORTERS[config["model_type"]]
        architecture, weights, tokenizer = convert(folder, config, _weights(folder), direction)
        network = assemble(architecture, weights)
    except FileNotFoundError as error:
        raise UserError(f"The model in {folder} lacks {Path(error.filename).name}.") from error
    except (KeyError, ValueError, RuntimeError, TypeError, AttributeError) as error:
        raise UserError(f"The model in {folder} is incomplete or damaged ({error}).") from error
    licence = re.search(r"(?m)^license: *(\S+)", read_card(folder))
    manifest = Manifest(
        name=folder.name,
        directions=tuple(tokenizer.config.prefixes),
        architecture=architecture,
        tokenizer=tokenizer.config,
        licence=licence[1] if licence else "",
    )
    return Model(manifest, tokenizer, network)


def _weights(folder: Path) -> dict[str, Tensor]:
    if (folder / "model.safetensors").is_file():
        return read_safetensors(folder / "model.safetensors")
    path = folder / "pytorch_model.bin"
    if not path.is_file():
        raise UserError(f"{folder} has no weights: no model.safetensors or pytorch_model.bin.")
    refuse_lfs_pointer(path)
    try:
        return torch.load(path, map_location="cpu", weights_only=True)
    except pickle.UnpicklingError as error:
        raise UserError(
            f"{path} is damaged or holds code besides weights, so it was not opened."
        ) from error
    except (RuntimeError, EOFError, OSError, zipfile.BadZipFile) as error:
        raise UserError(
            f"The weights in {path} are truncated or damaged. Get a fresh copy."
        ) from error
