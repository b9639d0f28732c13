"""Memory: corrected sentences, and near matches for the selected one."""

import html
from dataclasses import replace
from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QTabWidget, QTextBrowser

from desktop_mt.gui.differences import html_table, marked
from desktop_mt.gui.editor import Editor
from desktop_mt.gui.panels.pairs import PairsPanel
from desktop_mt.gui.session import Session
from desktop_mt.gui.theme import Theme
from desktop_mt.gui.widgets import STRETCH, button, column, holding, named, row
from desktop_mt.results import Sentence
from desktop_mt.translation.memory import Match


class MemoryPanel(PairsPanel):
    TITLE = "Memory"
    KIND = "memory"
    EMPTY = "Save a corrected sentence, or import a TMX file. Stored sentences come back as stored."

    training_wanted = Signal(object)

    def __init__(self, session: Session, theme: Theme) -> None:
        super().__init__(session, theme)
        self.correction = Editor("Corrected translation")
        self.correction.setObjectName("field")
        self.correction.setPlaceholderText(
            "Select a sentence above to correct its translation here."
        )
        self.correction.setFixedHeight(2 * self.fontMetrics().lineSpacing() + 20)
        self.save = button("Save", self._save, primary=True)
        self.matches = named(QTextBrowser(), "Near matches")
        self.train = button("Fine-tune…", lambda: self.training_wanted.emit(self.pairs[::-1]))
        self.tools.addWidget(self.train)
        self.tabs = QTabWidget()
        entry = row((self.correction, 1), column(self.save, STRETCH))
        self.tabs.addTab(holding(column(entry, (self.matches, 1), margin=2)), "This sentence")
        self.tabs.addTab(holding(column((self.listing, 1), self.tools)), "All")
        self.set_content(column(self.banner, (self.tabs, 1)))
        self._shown: Sentence | None = None
        self._direction = session.direction
        self.correction.edited.connect(self._enable_saving)
        self._enable_saving()

    def show_pairs(self, pairs: list[tuple[str, str]]) -> None:
        super().show_pairs(pairs)
        self.tabs.setTabText(1, f"All ({len(pairs):,})")
        self.train.setEnabled(bool(pairs))
        self._look_up()

    def show_selection(self) -> None:
        # The pointer crosses other sentences on its way here, and must not wipe a correction.
        editing = self._shown is not None and self.correction.text not in ("", self._shown.text)
        if self.session.sentence is not self._shown and not editing:
            self._shown, self._direction = self.session.sentence, self.session.direction
            self.correction.show_text(self._shown.text if self._shown else "")
            self._look_up()

    def _enable_saving(self) -> None:
        self.save.setEnabled(bool(self._shown and self.correction.text.strip()))

    def _save(self) -> None:
        if self._shown:
            self.change(
                partial(
                    self.store.add, self._direction, [(self._shown.source, self.correction.text)]
                )
            )
            self._shown = replace(self._shown, text=self.correction.text)

    def _look_up(self) -> None:
        session, sentence = self.session, self._shown
        direction, revision = session.direction, session.choices.revision
        if sentence is None or not self.pairs:
            self._show_matches("", [])
            return
        session.worker.submit(
            "near",
            lambda _: session.live.memory(direction, revision).near(sentence.source),
            partial(self._show_matches, sentence.source),
        )

    def _show_matches(self, source: str, matches: list[Match]) -> None:
        colours = self.theme.colours
        rows = [
            (
                f"<b>{match.percent}%</b> "
                f"&nbsp;{marked(match.source, source, colours.warning_tint)}",
                html.escape(match.target),
            )
            for match in matches
        ]
        hint = "No near matches." if self.pairs else self.EMPTY
        none = f'<p style="color:{colours.muted}">{hint}</p>'
        self.matches.setHtml(
            html_table(["Near match", "Stored translation"], rows, colours.muted) if rows else none
        )
