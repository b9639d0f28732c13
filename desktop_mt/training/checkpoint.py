"""A run's whole state in one safetensors file."""

from pathlib import Path

import msgspec
from safetensors import SafetensorError, safe_open
from safetensors.torch import save_file

from desktop_mt.atomic import replacing
from desktop_mt.errors import UserError
from desktop_mt.training.optimiser import TensorOptimiser
from desktop_mt.versioned import NewerFormatError

FORMAT = 1


class Position(msgspec.Struct):
    """How far a run has come. Its random choices all follow from this and the recipe's seed."""

    epoch: int = 0
    place: int = 0
    """Updates done in this epoch."""
    updates: int = 0
    tokens: int = 0
    seconds: float = 0.0


def save_checkpoint(path: Path, position: Position, optimisers: dict[str, TensorOptimiser]) -> None:
    tensors = {
        f"{name}/{key}": tensor.cpu()
        for name, optimiser in optimisers.items()
        for key, tensor in optimiser.state.items()
    }
    header = {"format": str(FORMAT), "position": msgspec.json.encode(position).decode()}
    with replacing(path) as draft:
        try:
            save_file(tensors, draft, header)
        except SafetensorError as error:
            raise UserError(
                f"The checkpoint could not be saved ({error}). The last one is intact: "
                "free some disk space and resume."
            ) from error


def load_checkpoint(path: Path, optimisers: dict[str, TensorOptimiser]) -> Position:
    try:
        with safe_open(path, "pt") as file:
            header = file.metadata()
            if int(header["format"]) > FORMAT:
                raise NewerFormatError(path, int(header["format"]), FORMAT)
            for name, optimiser in optimisers.items():
                for key, tensor in optimiser.state.items():
                    tensor.copy_(file.get_tensor(f"{name}/{key}"))
                optimiser.publish()
            return msgspec.json.decode(header["position"], type=Position)
    except (SafetensorError, KeyError, TypeError, ValueError, RuntimeError) as error:
        raise UserError(f"The checkpoint {path} is damaged ({error}). Start afresh.") from error
