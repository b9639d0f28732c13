"""Compare: the selected sentence through two models, or with a translation of the user's own."""

import math

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QStackedWidget, QWidget

from desktop_mt import grids
from desktop_mt.gui.differences import differences
from desktop_mt.gui.editor import Editor, background
from desktop_mt.gui.panels.base import NO_ATTENTION, Panel
from desktop_mt.gui.plot_view import GridView
from desktop_mt.gui.session import Session
from desktop_mt.gui.step_table import StepTable
from desktop_mt.gui.theme import Theme
from desktop_mt.gui.widgets import Choice, column, field, label, row
from desktop_mt.gui.worker import Task
from desktop_mt.results import Sentence

OWN = ""


class _Side(QWidget):
    def __init__(self, name: str, panel: Panel) -> None:
        super().__init__()
        self.panel, self.model = panel, Choice(f"{name} model", self._choose)
        self.chosen: str | None = None
        self.own = field("Type your translation, then press Enter")
        self.own.returnPressed.connect(panel.invalidate)
        self.text = Editor(f"{name} translation", read_only=True)
        margins = 2 * (self.text.frameWidth() + self.text.document().documentMargin())
        self.text.setFixedHeight(round(2 * self.fontMetrics().lineSpacing() + margins))
        self.grid, self.steps = (
            GridView(f"{name} grid", panel.theme),
            StepTable("Your tokens", panel.theme, 1),
        )
        self.note = label(look="muted", wrap=True)
        self.note.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.views = QStackedWidget()
        for view in self.grid, self.steps, self.note:
            self.views.addWidget(view)
        self.setLayout(column(self.model, self.own, self.text, (self.views, 1)))

    def _choose(self) -> None:
        self.chosen = self.model.value
        self.panel.invalidate()

    def show_waiting(self) -> None:
        self.text.show_text("")
        self.note.setText("Translating…")
        self.views.setCurrentWidget(self.note)

    def show_sentence(self, sentence: Sentence | None, other: Sentence | None, tint: str) -> None:
        recording = sentence.recording if sentence else None
        grid = recording and grids.default_grid(recording, words=True)
        self.text.show_text(sentence.text if sentence else "")
        self.text.highlight(
            (span, background(tint))
            for span in differences(self.text.text, other.text if other else self.text.text)
        )
        if recording and self.model.value == OWN:
            total = sum(math.log(max(step.probability, 1e-30)) for step in recording.steps)
            self.text.show_text(
                f"Log-probability {total:.1f}, or "
                f"{math.exp(total / len(recording.steps)):.0%} for each token on average."
            )
            self.text.highlight([])
            self.steps.show_steps(recording.steps)
            self.views.setCurrentWidget(self.steps)
        elif grid:
            self.views.setCurrentWidget(self.grid)
            self.grid.show_grids([grid])
        else:
            invitation = "See how likely the model on the left finds each of your tokens."
            self.note.setText(NO_ATTENTION if recording else "" if sentence else invitation)
            self.views.setCurrentWidget(self.note)


class ComparePanel(Panel):
    TITLE = "Compare"

    def __init__(self, session: Session, theme: Theme) -> None:
        super().__init__(session, theme)
        self.left, self.right = _Side("Left", self), _Side("Right", self)
        self.left.own.hide()
        self._source = ""
        self.set_content(row((self.left, 1), (self.right, 1)))
        self.refresh_on(
            session.translation_changed, session.sentence_changed, session.models_changed
        )

    def refresh(self) -> None:
        session, sentence = self.session, self.session.sentence
        direction, choices = session.direction, session.choices
        entries = [entry for entry in session.catalogue.entries() if direction in entry.directions]
        names = [(entry.name, entry.name) for entry in entries]
        if sentence is None or not names:
            self.show_hint(
                "Type a sentence to compare two models, or to score your own translation."
                if names
                else "No single model translates these languages."
            )
            return
        self.show_hint("")
        # Until the user chooses: the model in use, against the newest of the others.
        self.left.model.offer(names, self.left.chosen or choices.model)
        others = [entry for entry in entries if entry.name != self.left.model.value]
        newest = max(others, key=lambda e: (not e.bundled, e.folder.stat().st_mtime), default=None)
        usual = newest.name if newest else OWN
        self.right.model.offer(
            [*names, ("Your own translation", OWN)],
            usual if self.right.chosen is None else self.right.chosen,
        )
        self.right.own.setVisible(self.right.model.value == OWN)
        left, right, own = (
            self.left.model.value,
            self.right.model.value,
            self.right.own.text().strip(),
        )

        def work(task: Task) -> tuple[Sentence, Sentence | None]:
            from desktop_mt.translation.steering import score_translation

            def translate(model: str) -> Sentence:
                translator = session.live.with_model(direction, choices, model)
                return translator.sentences([sentence.source], task, [sentence.source])[
                    sentence.source
                ]

            if right != OWN or not own:
                return translate(left), translate(right) if right != OWN else None
            return translate(left), score_translation(
                session.live.with_model(direction, choices, left), sentence.source, own, task
            )

        if sentence.source != self._source:
            self._source = sentence.source
            self.left.show_waiting()
            self.right.show_waiting()
        if session.complete:
            session.worker.submit("compare", work, self._show)

    def _show(self, pair: tuple[Sentence, Sentence | None]) -> None:
        self.left.show_sentence(pair[0], pair[1], self.theme.colours.warning_tint)
        self.right.show_sentence(pair[1], pair[0], self.theme.colours.good_tint)
