"""What a user can change about the search. Importing this does not import torch."""

from dataclasses import dataclass
from typing import NamedTuple

DEFAULT_BEAM = 4
WIDEST_BEAM = 32
DEFAULT_LENGTH_PENALTY = 1.0


@dataclass(frozen=True)
class SearchSettings:
    beam: int | None = None
    """None for the model's own default."""
    length_penalty: float = DEFAULT_LENGTH_PENALTY
    """Finished hypotheses are ranked by log-probability / length ** length_penalty."""


class Head(NamedTuple):
    """A cross-attention head, and its share in the grid that reads as a word alignment."""

    layer: int
    head: int
    weight: float = 1.0
    next_step: bool = False
    """Read it one step later, when the token is the decoder's input (Chen et al., 2020)."""
