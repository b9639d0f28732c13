"""Downloads from the Hugging Face hub. This is the only module that uses the network."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from desktop_mt.errors import UserError
from desktop_mt.monitor import Monitor
from desktop_mt.text.languages import Direction

SMALL_FILES = (
    "README.md", "tokenizer_config.json", "spiece.model", "source.spm", "target.spm", "vocab.json",
    "target_vocab.json",
)  # fmt: skip
WEIGHT_FILES = ("model.safetensors", "pytorch_model.bin")


class Offer(NamedTuple):
    direction: Direction
    licence: str
    megabytes: int = 300

    @property
    def name(self) -> str:
        return f"Helsinki-NLP/opus-mt-{self.direction}"


OFFERS = [
    Offer(
        Direction.parse(direction),
        "CC BY 4.0" if direction in ("en-de", "ru-en", "zh-en") else "Apache-2.0",
    )
    for language in "de fr es it nl sv ru uk zh ar".split()
    for direction in (f"{language}-en", f"en-{language}")
]


ADVICE = (
    "For German, Helsinki-NLP/opus-mt-de-en and opus-mt-en-de have higher published scores than "
    "the bundled model, at ten times its size."
)


def check_architecture(config: Mapping[str, Any]) -> None:
    if (kind := config.get("model_type")) not in ("t5", "marian"):
        raise UserError(
            f"This model has an unsupported architecture ({kind}). "
            "Only OPUS-MT (Marian) and T5 models can be imported."
        )


def download(name: str, folder: Path, monitor: Monitor) -> None:
    """Fetch only the files that an import reads, and the weights only if they are of use."""
    from huggingface_hub import constants, errors, hf_hub_download, model_info, utils
    from tqdm import tqdm

    class Progress(tqdm):  # type: ignore[misc]
        def __init__(self, *_: object, total: int | None = None, **__: object) -> None:
            super().__init__(total=total, disable=True)

        def update(self, n: float | None = 1) -> None:
            self.n += n or 0
            monitor.report(self.n / self.total if self.total and self.total > 5e6 else 0)

    def fetch(file: str) -> None:
        monitor.check()
        hf_hub_download(name, file, local_dir=folder, tqdm_class=Progress)

    constants.HF_HUB_DISABLE_TELEMETRY = True
    constants.HF_HUB_DISABLE_XET = True  # its transfers cannot be cancelled
    utils.logging.set_verbosity_error()
    try:
        listed = {file.rfilename for file in model_info(name, timeout=20).siblings or ()}
        fetch("config.json")
        check_architecture(json.loads((folder / "config.json").read_bytes()))
        weights = [file for file in WEIGHT_FILES if file in listed]
        for file in [*listed.intersection(SMALL_FILES), *weights[:1]]:
            fetch(file)
    except errors.HfHubHTTPError as error:
        raise UserError(
            f"The hub has no model {name}, or refuses to hand it out. Check the name."
        ) from error
    except (errors.LocalEntryNotFoundError, errors.HTTPError) as error:
        raise UserError(
            f"{name} could not be downloaded: there is no network connection to the hub."
        ) from error
