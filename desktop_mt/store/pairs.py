"""The user's glossary and translation memory, each a SQLite file of pairs."""

import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from typing import Literal

from desktop_mt import paths
from desktop_mt.errors import UserError
from desktop_mt.text.languages import Direction
from desktop_mt.text.tidying import tidy
from desktop_mt.versioned import NewerFormatError

FORMAT = 1
_SCHEMA = f"""
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS pairs (
    direction TEXT NOT NULL,
    source TEXT NOT NULL,
    target TEXT NOT NULL,
    UNIQUE (direction, source, target)
);
PRAGMA user_version = {FORMAT};
COMMIT;
"""


class PairStore:
    """A source may have several targets, since imports lose nothing. The newest one is used."""

    def __init__(self, kind: Literal["glossary", "memory"]) -> None:
        self.path = paths.data_folder() / f"{kind}.sqlite"

    def pairs(self, direction: Direction) -> list[tuple[str, str]]:
        """The oldest first."""
        if not self.path.exists():
            return []
        with self._open() as database:
            query = "SELECT source, target FROM pairs WHERE direction = ? ORDER BY rowid"
            return database.execute(query, [str(direction)]).fetchall()

    def add(self, direction: Direction, pairs: Iterable[tuple[str, str]]) -> None:
        with self._open() as database:
            rows = ((str(direction), tidy(source), tidy(target)) for source, target in pairs)
            database.executemany("INSERT OR REPLACE INTO pairs VALUES (?, ?, ?)", rows)

    def remove(self, direction: Direction, pairs: Iterable[tuple[str, str]]) -> None:
        with self._open() as database:
            query = "DELETE FROM pairs WHERE direction = ? AND source = ? AND target = ?"
            database.executemany(query, ((str(direction), *pair) for pair in pairs))

    @contextmanager
    def _open(self) -> Iterator[sqlite3.Connection]:
        self.path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with closing(sqlite3.connect(self.path, timeout=30)) as database, database:
                database.execute("PRAGMA secure_delete = ON")
                (found,) = database.execute("PRAGMA user_version").fetchone()
                if found > FORMAT:
                    raise NewerFormatError(self.path, found, FORMAT)
                if found == 0:
                    database.executescript(_SCHEMA)
                yield database
        except sqlite3.Error as error:
            raise UserError(
                f"{self.path} cannot be used: {error}. Nothing in it was changed."
            ) from error
