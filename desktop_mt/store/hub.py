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
    from huggingface_hub import constants, errors, hf_hub_download, utils  # only on request
    from tqdm import tqdm

    class Progress(tqdm):  # type: ignore[misc]
        def __init__(self, *_: object, total: int | None = None, **__: object) -> None:
            super().__init__(total=total, disable=True)

        def update(self, n: float | None = 1) -> None:
            self.n += n or 0
            monitor.report(self.n / self.total if self.total and self.total > 5e6 else 0)

    def fetch(file: str) -> bool:
        monitor.check()
        try:
            hf_hub_download(name, file, local_dir=folder, tqdm_class=Progress)
        except errors.RemoteEntryNotFoundError:
            return False
        return True

    constants.HF_HUB_DISABLE_TELEMETRY = True
    constants.HF_HUB_DISABLE_XET = True  # its transfers cannot be cancelled
    utils.logging.set_verbosity_error()
    try:
        if not fetch("config.json"):
            raise UserError(f"{name} has no config.json, so it cannot be imported.")
        check_architecture(json.loads((folder / "config.json").read_bytes()))
        for file in SMALL_FILES:
            fetch(file)
        any(map(fetch, WEIGHT_FILES))
    except (errors.HfHubHTTPError, errors.LocalEntryNotFoundError, errors.HTTPError) as error:
        if isinstance(error, errors.HfHubHTTPError) or isinstance(
            error.__cause__, errors.HfHubHTTPError
        ):
            raise UserError(
                f"The hub has no model {name}, or refuses to hand it out. Check the name."
            ) from error
        raise UserError(
            f"{name} could not be downloaded: there is no network connection to the hub."
        ) from error
