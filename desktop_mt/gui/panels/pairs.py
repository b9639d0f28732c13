"""What the glossary and the memory share: a searchable list of pairs, with import and export."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Literal

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import QStackedWidget

from desktop_mt.gui.banner import Banner
from desktop_mt.gui.panels.base import Panel
from desktop_mt.gui.session import Session
from desktop_mt.gui.theme import Theme
from desktop_mt.gui.widgets import (
    Table,
    ask_for_files,
    ask_where_to_save,
    button,
    confirm,
    field,
    label,
    row,
)
from desktop_mt.gui.worker import Task, Worker
from desktop_mt.store.pairs import PairStore
from desktop_mt.text.languages import language_name


class PairsPanel(Panel):
    KIND: Literal["glossary", "memory"]
    EMPTY: str

    def __init__(self, session: Session, theme: Theme) -> None:
        super().__init__(session, theme)
        self.setAcceptDrops(True)
        self.store, self.banner = PairStore(self.KIND), Banner(theme)
        self.worker = Worker(self, self.banner.warn)
        self.pairs: list[tuple[str, str]] = []
        self.table, self.search = Table(self.TITLE, ["", ""]), field("Search")
        empty = label(self.EMPTY, "muted", wrap=True)
        empty.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.listing = QStackedWidget()
        self.listing.addWidget(empty)
        self.listing.addWidget(self.table)
        self.delete_button = button("Delete", self._delete)
        self.export_button = button("Export…", self._ask_to_export)
        self.tools = row(
            (self.search, 1),
            self.delete_button,
            button("Import…", self._ask_to_import),
            self.export_button,
        )
        QShortcut(
            QKeySequence.StandardKey.Delete,
            self.table,
            self._delete,
            context=Qt.ShortcutContext.WidgetShortcut,
        )
        self.search.textChanged.connect(self._filter)
        self.table.selectionModel().selectionChanged.connect(
            lambda: self.delete_button.setEnabled(self.table.selectionModel().hasSelection())
        )
        self.refresh_on(session.direction_changed)

    def refresh(self) -> None:
        direction = self.session.direction
        self.worker.submit("list", lambda _: self.store.pairs(direction)[::-1], self.show_pairs)

    def show_pairs(self, pairs: list[tuple[str, str]]) -> None:
        self.pairs = pairs
        self.listing.setCurrentIndex(bool(pairs))
        self.export_button.setEnabled(bool(pairs))
        self._filter()

    def _filter(self) -> None:
        sought = self.search.text().casefold()
        rows = (
            [p for p in self.pairs if sought in f"{p[0]}\n{p[1]}".casefold()]
            if sought
            else self.pairs
        )
        self.table.show_rows(rows, [*map(language_name, self.session.direction)])
        self.delete_button.setEnabled(False)

    def change(self, work: Callable[[], None]) -> None:
        self.worker.submit(None, lambda _: work(), self._changed)

    def _changed(self, message: str | None) -> None:
        if message:
            self.banner.tell(message)
        self.invalidate()
        self.session.stores_changed()

    def add(self, source: str, target: str) -> None:
        self.change(partial(self.store.add, self.session.direction, [(source, target)]))

    def _delete(self) -> None:
        chosen = self.table.chosen()
        if chosen and confirm(
            self, f"Delete {len(chosen):,} of the entries in your {self.KIND}?", "Delete"
        ):
            self.change(partial(self.store.remove, self.session.direction, chosen))

    def _ask_to_import(self) -> None:
        from desktop_mt.corpus.reading import SUFFIXES

        self.open_files(ask_for_files(self, f"Import into the {self.KIND}", SUFFIXES))

    def open_files(self, files: list[Path]) -> None:
        direction = self.session.direction

        def work(task: Task) -> str:
            from desktop_mt.corpus.reading import read_corpus

            corpora = [read_corpus([file], *direction, task, objection=None) for file in files]
            self.store.add(direction, (pair for corpus in corpora for pair in corpus.pairs))
            return " ".join(f"Imported {corpus.summary}" for corpus in corpora)

        if files:
            channel = f"import {files}"
            self.banner.begin("Importing…", partial(self.worker.cancel, channel))
            self.worker.submit(channel, work, self._changed, progress=self.banner.advance)

    def _ask_to_export(self) -> None:
        kinds = ["csv", "tmx"] if self.KIND == "glossary" else ["tmx", "csv"]
        if path := ask_where_to_save(
            self,
            f"Export the {self.KIND}",
            Path(f"{self.KIND}.{self.session.direction}.{kinds[0]}"),
            kinds,
        ):
            self.export(path)

    def export(self, path: Path) -> None:
        direction = self.session.direction

        def work(_: Task) -> str:
            from desktop_mt.corpus.writing import write_csv, write_tmx

            pairs = self.store.pairs(direction)
            if path.suffix.lower() == ".tmx":
                write_tmx(path, pairs, direction)
            else:
                write_csv(path, [direction, *pairs])
            return f"Saved {len(pairs):,} pairs as {path.name}."

        self.worker.submit(None, work, self.banner.tell)
