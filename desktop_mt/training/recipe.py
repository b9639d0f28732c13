"""The settings of a training run, as a recipe file gives them."""

import tomllib
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec

from desktop_mt import paths
from desktop_mt.errors import UserError
from desktop_mt.models.config import NetworkConfig
from desktop_mt.search.settings import DEFAULT_BEAM
from desktop_mt.text.decoding import decode_text

Positive = Annotated[int, msgspec.Meta(gt=0)]
Rate = Annotated[float, msgspec.Meta(ge=0)]
Fraction = Annotated[float, msgspec.Meta(ge=0, le=1)]


class LoopSettings(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    epochs: Positive = 1000
    seed: Annotated[int, msgspec.Meta(ge=0)] = 1

    update_tokens: Positive = 6000
    """Source and target tokens in one update of the weights."""
    update_pairs: Positive | None = None
    """If set, an update is this many pairs drawn at random, whatever their tokens."""
    batch_tokens: Positive = 3000
    """Source and target tokens in one forward pass. Several passes make an update."""

    optimiser: Literal["muon", "adam"] = "muon"
    """With `muon`, the layers' matrices use Muon and everything else uses Adam."""
    muon_rate: Rate = 0.01
    adam_rate: Rate = 0.003
    relative_rates: bool = False
    """Multiply each tensor's rate by its root mean square. T5's tensors differ widely in scale."""
    adam_betas: tuple[Fraction, Fraction] = (0.9, 0.98)
    weight_decay: Rate = 0.0
    clip_norm: Rate | None = None
    frozen: tuple[str, ...] = ()
    """Tensors whose names begin with one of these stay as they are."""
    warmup_updates: Positive = 10
    decay_fraction: Fraction = 0.7
    """The rate falls in a straight line to zero over this last part of the run."""

    dropout: Annotated[float, msgspec.Meta(ge=0, lt=1)] = 0.0
    label_smoothing: Fraction = 0.0
    teacher_forcing: Fraction = 1.0
    """How often the decoder reads the reference's token, and not its own last guess."""
    sampled_softmax: bool = False
    """Score a batch's own tokens and a sample of the others, not the whole vocabulary."""

    checkpoint_seconds: Rate = 40


class Guard(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """What keeps a fine-tuned model from forgetting."""

    rehearsal: Rate = 0.0
    """Tokens of general text, translated by the base model, for each token of the user's."""
    blend: Fraction = 1.0
    """How far from the base's weights towards the trained ones the result lies."""


class Vocabulary(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    kind: Literal["sentencepiece", "words"] = "sentencepiece"
    size: Positive = 8000
    """For `sentencepiece`, the most pieces. A small corpus gets fewer."""
    fewest_uses: Positive = 2
    """For `words`."""


class Recipe(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    loop: LoopSettings
    minutes: Rate | None = None
    """The time budget. Without one, all the epochs run."""
    fewest_updates: Positive = 1
    """A small corpus gets more epochs, until there are this many updates."""
    guard: Guard = Guard()
    network: dict[str, Any] | None = None
    """The architecture to train from nothing. Without one, the recipe fine-tunes."""
    vocabulary: Vocabulary = Vocabulary()
    keep_duplicates: bool = False
    beam: Positive = DEFAULT_BEAM
    longest_output: Positive | None = None

    def architecture(self, source_size: int, target_size: int | None) -> NetworkConfig:
        """`target_size` is None where both sides share one vocabulary."""
        assert self.network is not None
        if self.network.get("kind") == "gru":
            target_size = target_size or source_size
        sizes = {"vocabulary": source_size, "target_vocabulary": target_size}
        return msgspec.convert({**self.network, **sizes}, NetworkConfig)


def recipe_names() -> list[str]:
    return sorted(path.stem for path in (paths.resources() / "recipes").glob("*.toml"))


def load_recipe(name: str, usual: str = "fine-tune", attention: str | None = None) -> Recipe:
    """A built-in recipe, or a file whose settings replace those of the one that it `extends`."""
    try:
        settings = _read(name)
        if name not in recipe_names():
            kind = settings.get("network", {}).get("kind")
            base = _read(settings.pop("extends", kind or usual))
            settings = base | {
                key: base.get(key, {}) | value if isinstance(value, dict) else value
                for key, value in settings.items()
            }
        if attention:
            if settings.get("network", {}).get("kind") != "gru":
                raise UserError("Only a GRU trained from nothing has a choice of attention.")
            settings["network"]["attention"] = attention
        recipe = msgspec.convert(settings, Recipe)
        if recipe.network is not None:
            recipe.architecture(1, None)
    except (tomllib.TOMLDecodeError, msgspec.ValidationError, TypeError, AttributeError) as error:
        raise UserError(f"The recipe {name} has a mistake: {error}.") from error
    return recipe


def _read(name: str) -> dict[str, Any]:
    path = paths.resources() / "recipes" / f"{name}.toml" if name in recipe_names() else Path(name)
    if not path.is_file():
        raise UserError(f"There is no recipe “{name}”. Use {', '.join(recipe_names())} or a file.")
    return tomllib.loads(decode_text(path.read_bytes(), path.name))
