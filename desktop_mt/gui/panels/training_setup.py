"""The Training panel's first page: the pairs, a preview of them, and what to train."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, get_args

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDoubleSpinBox, QFormLayout, QStackedWidget, QTabWidget, QWidget

from desktop_mt.gui.banner import Banner
from desktop_mt.gui.session import Session
from desktop_mt.gui.widgets import (
    STRETCH,
    Choice,
    Table,
    ask_for_files,
    button,
    column,
    field,
    holding,
    label,
    named,
    row,
)
from desktop_mt.gui.worker import Task, Worker
from desktop_mt.models.config import AttentionScore
from desktop_mt.text.languages import NAMES, Direction, language_name

if TYPE_CHECKING:
    from desktop_mt.corpus.reading import Corpus
    from desktop_mt.training.runs import Run

FROM_NOTHING = {
    "transformer": "Nothing: a small Transformer",
    "gru": "Nothing: a GRU",
    "lecture": "Nothing: the lecture's GRU",
}
PAIRS_A_MINUTE = 2000
"""About what fine-tuning reads on two cores, and so what focusing keeps."""


class SetupPage(QWidget):
    def __init__(
        self, session: Session, banner: Banner, worker: Worker, start: Callable[[], None]
    ) -> None:
        super().__init__()
        self.session, self.banner, self.worker = session, banner, worker
        self.corpus: Corpus | None = None
        self.files: list[Path] = []
        self._topic = ""
        self.kept = Table("Pairs kept", ["", ""])
        self.skipped = Table("Pairs skipped", ["Line", "Reason", "Source", "Target"], narrow=[0, 1])
        self.tabs = QTabWidget()
        self.tabs.addTab(self.kept, "")
        self.tabs.addTab(self.skipped, "")
        empty = label(
            "Drop your translations here: TMX, XLIFF, PO, CSV, TSV, xlsx, or two files "
            "whose lines match.\nTwenty pairs are enough to start.",
            "muted",
            wrap=True,
        )
        empty.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.preview = QStackedWidget()
        self.preview.addWidget(empty)
        self.preview.addWidget(self.tabs)

        self.source, self.target = (
            Choice(f"{side} language of the pairs", self._read) for side in ("Source", "Target")
        )
        self._offer_languages(None)
        self.name = field("A name for the new model")
        self.start_from = Choice("Start from", self._start_chosen)
        self.attention = Choice("Attention", self.suggest_name)
        self.attention.offer(
            [(score.capitalize(), score) for score in get_args(AttentionScore)], "multiplicative"
        )
        self.minutes = named(
            QDoubleSpinBox(minimum=0.1, maximum=10_000, value=3, decimals=1, suffix=" minutes"),
            "Time",
        )
        self.focus = button("Focus on text like this document…", self._ask_for_sample)
        self.train = button("Train", start, primary=True)
        self.form = QFormLayout()
        for title, widget in (
            ("Name", self.name),
            ("Start from", self.start_from),
            ("Attention", self.attention),
            ("Time", self.minutes),
        ):
            self.form.addRow(title, widget)
        side = holding(column(self.form, self.focus, STRETCH, self.train))
        side.setFixedWidth(310)
        top = row(
            button("Choose files…", self._choose),
            label("  From", "muted"),
            self.source,
            label("to", "muted"),
            self.target,
            STRETCH,
        )
        layout = row((column(top, (self.preview, 1)), 1), side)
        layout.setSpacing(16)
        self.setLayout(layout)
        self.refresh()

    def _offer_languages(self, direction: Direction | None) -> None:
        names = sorted((language_name(code), code) for code in {*NAMES, *(direction or ())})
        for choice, code in zip((self.source, self.target), direction or (None, None), strict=True):
            choice.offer([("Detect", None), *names], code)

    def refresh(self) -> None:
        direction = self.corpus.direction if self.corpus else self.session.direction
        bases = [
            (e.name, ("fine-tune", e.name))
            for e in self.session.catalogue.entries()
            if direction in e.directions
        ]
        self.start_from.offer(
            [*bases, *((text, (recipe, None)) for recipe, text in FROM_NOTHING.items())],
            self.start_from.value,
        )
        self._show_settings()
        self.train.setEnabled(self.corpus is not None)
        self.focus.setEnabled(self.corpus is not None and bool(bases))

    def _start_chosen(self) -> None:
        if self.start_from.value[0] == "lecture":
            self.attention.setCurrentIndex(0)
        self._show_settings()

    def _show_settings(self) -> None:
        recipe, _ = self.start_from.value
        self.form.setRowVisible(self.attention, recipe in ("gru", "lecture"))
        self.form.setRowVisible(self.minutes, recipe != "lecture")
        self.suggest_name()

    def suggest_name(self) -> None:
        """Unless the user has typed one: a name that tells models on the same pairs apart."""
        if self._topic and not self.name.isModified():
            recipe, _ = self.start_from.value
            gru = f"GRU {self.attention.value}"
            kind = {"transformer": "Transformer", "gru": gru, "lecture": f"lecture {gru}"}
            wanted = f"{self._topic} {kind.get(recipe, '')}".strip()
            self.name.setText(self.session.catalogue.free_name(wanted))

    def _choose(self) -> None:
        from desktop_mt.corpus.reading import SUFFIXES

        self.open_files(ask_for_files(self, "Pairs to train on", SUFFIXES))

    def open_files(self, files: list[Path]) -> None:
        if files:
            self.files = files
            self._offer_languages(None)
            self._read()

    def _read(self) -> None:
        files, source, target = self.files, self.source.value, self.target.value
        if source and source == target and self.corpus:  # choosing the other side's language swaps
            source, target = self.corpus.direction.reversed

        def work(task: Task) -> "Corpus":
            from desktop_mt.corpus.reading import read_corpus

            return read_corpus(files, source, target, task)

        if files:
            self.corpus = None
            self.preview.setCurrentIndex(0)
            self.refresh()
            self._wait_for(f"Reading {files[0].name}…", work, files[0].name.partition(".")[0])

    def _wait_for(self, message: str, work: "Callable[[Task], Corpus]", name: str) -> None:
        self.banner.begin(message, partial(self.worker.cancel, "corpus"))
        self.worker.submit(
            "corpus", work, partial(self.show_corpus, name), progress=self.banner.advance
        )

    def show_corpus(self, name: str, corpus: "Corpus") -> None:
        self.corpus = corpus
        self.banner.hide()
        self._offer_languages(corpus.direction)
        self.kept.show_rows(corpus.pairs, [*map(language_name, corpus.direction)])
        self.skipped.show_rows([(line, reason, *pair) for line, reason, pair in corpus.skipped])
        self.tabs.setTabText(0, f"Kept ({len(corpus.pairs):,})")
        self.tabs.setTabText(1, f"Skipped ({len(corpus.skipped):,})")
        self.preview.setCurrentIndex(1)
        self._topic = name[:1].upper() + name[1:]
        self.refresh()

    def _ask_for_sample(self) -> None:
        from desktop_mt.documents.files import READERS

        for sample in ask_for_files(self, "A document like those you will translate", READERS)[:1]:
            self.focus_on(sample)

    def focus_on(self, document: Path) -> None:
        corpus, catalogue = self.corpus, self.session.catalogue
        assert corpus is not None
        count = max(20, min(len(corpus.pairs) // 3, int(PAIRS_A_MINUTE * self.minutes.value())))

        def work(task: Task) -> "Corpus":
            from desktop_mt.training import selection
            from desktop_mt.translation.engine import Engine

            side, sample = selection.read_sample(document, corpus.direction)
            entry, direction = catalogue.route(
                corpus.direction.reversed if side else corpus.direction
            )[0]
            encode = selection.model_encoder(Engine.load(entry.folder), direction)
            best = selection.most_like(
                sample, [pair[side] for pair in corpus.pairs], count, encode, task
            )
            return replace(corpus, pairs=[corpus.pairs[index] for index in best])

        self._wait_for(
            f"Finding the {count:,} pairs most like {document.name}…", work, document.stem
        )

    def planned(self) -> "Callable[[], Run]":
        """What the page asks for, to be carried out on a worker."""
        corpus, name, (recipe_name, base) = (
            self.corpus,
            self.name.text().strip(),
            self.start_from.value,
        )
        assert corpus is not None
        attention = self.attention.value if recipe_name in ("gru", "lecture") else None
        seconds = None if recipe_name == "lecture" else 60 * self.minutes.value()

        def create() -> "Run":
            from desktop_mt.training.recipe import load_recipe
            from desktop_mt.training.runs import Plan, create_run

            recipe = load_recipe(recipe_name, attention=attention)
            return create_run(
                Plan(name=name, direction=corpus.direction, recipe=recipe, seconds=seconds),
                corpus.pairs,
                base=base,
            )

        return create
