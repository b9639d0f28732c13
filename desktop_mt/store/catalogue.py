"""The installed models. Reading the catalogue needs no torch; changing it takes a lock."""

import shutil
import tempfile
import uuid
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain, count
from pathlib import Path

import msgspec

from desktop_mt import paths
from desktop_mt.atomic import replacing
from desktop_mt.errors import UserError, describe
from desktop_mt.store.manifest import FILE, Manifest, read_card, read_manifest
from desktop_mt.text.languages import Direction
from desktop_mt.versioned import read_versioned, write_versioned

FORMAT = 1
LONGEST_NAME = 80
PIVOT = "en"


class Defaults(msgspec.Struct):
    format: int = FORMAT
    folders: dict[str, str] = {}
    """For a direction, the name of its default model's folder."""


@dataclass(frozen=True)
class Entry:
    folder: Path
    manifest: Manifest
    bundled: bool = False

    @property
    def name(self) -> str:
        return self.manifest.name

    @property
    def directions(self) -> list[Direction]:
        return [Direction.parse(direction) for direction in self.manifest.directions]

    @property
    def languages(self) -> str:
        return ", ".join(direction.name for direction in self.directions)

    @property
    def card(self) -> str:
        return read_card(self.folder)

    @property
    def megabytes(self) -> float:
        return sum(file.stat().st_size for file in self.folder.iterdir()) / 1e6


Route = tuple[tuple[Entry, Direction], ...]
"""One model, or two that go through English."""


class Catalogue:
    HEADINGS = ("Name", "Languages", "Default for", "Size", "Licence", "Parent", "BLEU")

    def __init__(self) -> None:
        self.root = paths.data_folder() / "models"
        self.problems: list[str] = []
        """Why the last listing left folders out."""

    def entries(self) -> list[Entry]:
        bundled = sorted((paths.resources() / "models").glob("[!.]*/"))
        entries, problems = [], []
        for folder in [*bundled, *self.root.glob("[!.]*/")]:
            try:
                entries.append(Entry(folder, read_manifest(folder), folder in bundled))
            except (UserError, OSError) as error:
                problems.append(describe(error))
        self.problems = problems
        return sorted(
            entries, key=lambda e: (not e.bundled, e.folder.name != "standard", e.name.casefold())
        )

    def directions(self) -> set[Direction]:
        """All that can be translated, directly or through English."""
        direct = {direction for entry in self.entries() for direction in entry.directions}
        return direct | {
            Direction(first.source, second.target)
            for first in direct
            for second in direct
            if first.target == PIVOT == second.source and first.source != second.target
        }

    def find(self, name_or_folder: str) -> Entry:
        entries = self.entries()
        for entry in entries:
            if entry.name.casefold() == name_or_folder.strip().casefold():
                return entry
        if (folder := Path(name_or_folder).expanduser()).is_dir():
            return Entry(folder, read_manifest(folder))
        names = ", ".join(entry.name for entry in entries) or "none"
        raise self._missing(f"There is no model called “{name_or_folder}”. Installed: {names}.")

    def default(self, direction: Direction) -> Entry | None:
        chosen = self._defaults().folders.get(str(direction))
        able = [entry for entry in self.entries() if direction in entry.directions]
        return next(
            (entry for entry in able if entry.folder.name == chosen), able[0] if able else None
        )

    def default_for(self, entry: Entry) -> list[Direction]:
        return [direction for direction in entry.directions if self.default(direction) == entry]

    def describe(self, entry: Entry) -> list[str]:
        """A row of a table with the `HEADINGS`."""
        manifest = entry.manifest
        scores = [
            score for score in manifest.scores if score.test_set == manifest.scores[0].test_set
        ]
        bleu = ", ".join(f"{score.bleu:.1f} {score.direction}" for score in scores)
        return [
            entry.name,
            ", ".join(manifest.directions),
            ", ".join(map(str, self.default_for(entry))),
            f"{max(1, entry.megabytes):.0f} MB",
            manifest.licence,
            manifest.parent or "",
            f"{bleu} ({scores[0].test_set})" if scores else "",
        ]

    def route(self, direction: Direction, model: str | None = None) -> Route:
        if model:
            entry = self.find(model)
            if direction not in entry.directions:
                raise UserError(
                    f"“{entry.name}” does not translate {direction.name}, only {entry.languages}."
                )
            return ((entry, direction),)
        if direct := self.default(direction):
            return ((direct, direction),)
        there, onward = Direction(direction.source, PIVOT), Direction(PIVOT, direction.target)
        first, second = self.default(there), self.default(onward)
        if first and second and direction.source != direction.target:
            return (first, there), (second, onward)
        able = ", ".join(sorted(map(str, self.directions()))) or "none"
        raise self._missing(
            f"No installed model translates {direction.name} (installed: {able}). "
            "Choose other languages, or add a model."
        )

    def _missing(self, message: str) -> UserError:
        return UserError(" ".join([message, *self.problems]))

    def check_name(self, name: str, renamed: Entry | None = None) -> None:
        if name != name.strip() or not name.isprintable() or not 0 < len(name) <= LONGEST_NAME:
            raise UserError(
                f"A model's name needs 1 to {LONGEST_NAME} characters, with no space at either end."
            )
        if any(e.name.casefold() == name.casefold() and e != renamed for e in self.entries()):
            raise UserError(f"There is already a model called “{name}”. Choose another name.")

    def free_name(self, name: str) -> str:
        taken = {entry.name.casefold() for entry in self.entries()}
        names = chain([name], (f"{name[: LONGEST_NAME - 5]} {number}" for number in count(2)))
        return next(name for name in names if name.casefold() not in taken)

    @contextmanager
    def adding(self, name: str) -> Iterator[Path]:
        """Yield a path to save a model at. It joins the catalogue whole, or not at all."""
        self.check_name(name)
        with self._scratch() as scratch:
            yield scratch / "model"
            with self._locked():
                self.check_name(name)
                (scratch / "model").rename(self.root / uuid.uuid4().hex[:12])

    def set_default(self, name: str, direction: Direction) -> None:
        with self._locked():
            ((entry, _),) = self.route(direction, name)
            if entry not in self.entries():
                raise UserError(f"Add {name} to the installed models before making it a default.")
            defaults = self._defaults()
            defaults.folders[str(direction)] = entry.folder.name
            write_versioned(self.root / "defaults.json", defaults)

    def rename(self, name: str, new_name: str) -> None:
        with self._locked():
            entry = self._own(name)
            self.check_name(new_name, entry)
            write_versioned(
                entry.folder / FILE, msgspec.structs.replace(entry.manifest, name=new_name)
            )

    def remove(self, name: str) -> None:
        with self._locked(), self._scratch() as scratch:
            self._own(name).folder.rename(scratch / "model")

    def export(self, name: str, path: Path) -> None:
        with (
            self._locked(),
            replacing(path) as draft,
            zipfile.ZipFile(draft, "w", strict_timestamps=False) as archive,
        ):
            for file in sorted(self.find(name).folder.glob("[!.]*")):
                archive.write(file, file.name)

    def _own(self, name: str) -> Entry:
        entry = self.find(name)
        if entry.folder.parent != self.root:
            kind = "comes with the app" if entry.bundled else "is not an installed model"
            raise UserError(f"“{entry.name}” {kind}, so it cannot be changed or deleted.")
        return entry

    def _defaults(self) -> Defaults:
        path = self.root / "defaults.json"
        return read_versioned(path, Defaults, FORMAT) if path.exists() else Defaults()

    @contextmanager
    def _scratch(self) -> Iterator[Path]:
        self.root.mkdir(parents=True, exist_ok=True)
        scratch = Path(tempfile.mkdtemp(prefix=".scratch-", dir=self.root))
        try:
            yield scratch
        finally:
            shutil.rmtree(scratch, ignore_errors=True)

    @contextmanager
    def _locked(self) -> Iterator[None]:
        from filelock import FileLock  # a slow import that reading can skip

        self.root.mkdir(parents=True, exist_ok=True)
        with FileLock(self.root / ".lock"):
            yield
