"""The shape that every reader gives a file: numbered rows, and what is known about the columns."""

from dataclasses import dataclass, field
from typing import NamedTuple

SOURCE, TARGET = "source", "target"


class Row(NamedTuple):
    line: int
    cells: list[str]

    def cell(self, column: int) -> str:
        return self.cells[column] if column < len(self.cells) else ""


@dataclass
class Table:
    rows: list[Row]
    labels: dict[int, str] = field(default_factory=dict)
    """What the file itself says of a column: a language code, `source` or `target`."""
    named: list[str] = field(default_factory=list)
    """The languages in the file's name, in order."""
    width: int | None = None
    """For delimited text, how many cells a sound row has."""
