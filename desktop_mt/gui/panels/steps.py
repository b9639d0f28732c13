"""Decoding steps: the translation token by token, to step through or play."""

from PySide6.QtCore import QModelIndex, Qt, QTimer
from PySide6.QtGui import QColor, QTextCharFormat
from PySide6.QtWidgets import QSlider

from desktop_mt.gui.editor import Editor, background
from desktop_mt.gui.panels.base import Panel
from desktop_mt.gui.session import Session
from desktop_mt.gui.step_table import StepTable
from desktop_mt.gui.theme import Theme, translucent
from desktop_mt.gui.widgets import column, icon_button, label, named, row

STEP_MS = 450


class StepsPanel(Panel):
    TITLE = "Decoding steps"

    def __init__(self, session: Session, theme: Theme) -> None:
        super().__init__(session, theme)
        self.source = Editor("Source, shaded by this step's attention", read_only=True)
        self.so_far = Editor("Translation so far", read_only=True)
        for strip in self.source, self.so_far:
            strip.document().setDocumentMargin(2)
            strip.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
            strip.setFixedHeight(2 * strip.fontMetrics().lineSpacing() + 7)
        self.table = StepTable("Decoding steps", theme)
        self.slider = named(QSlider(Qt.Orientation.Horizontal), "Step")
        self.counter = label(look="muted")
        self.play = icon_button(theme, "play", "Play or pause", self._toggle)
        self._player = QTimer(self, interval=STEP_MS)
        self._player.timeout.connect(self._advance)
        controls = row(
            icon_button(theme, "first", "First step", lambda: session.select_step(0)),
            icon_button(
                theme, "back", "Previous step", lambda: session.select_step(self._step - 1)
            ),
            self.play,
            icon_button(theme, "forward", "Next step", lambda: session.select_step(self._step + 1)),
            icon_button(
                theme, "last", "Last step", lambda: session.select_step(self.slider.maximum())
            ),
            (self.slider, 1),
            self.counter,
        )
        self.set_content(column(controls, row(self.source, self.so_far), (self.table, 1)))
        self.slider.actionTriggered.connect(
            lambda: session.select_step(self.slider.sliderPosition())
        )
        self.table.entered.connect(self._row_pointed_at)
        self.table.selectionModel().currentRowChanged.connect(self._row_pointed_at)
        self.refresh_on(session.sentence_changed)

    @property
    def _step(self) -> int:
        step = self.session.selection.step
        return -1 if step is None else step

    def _row_pointed_at(self, index: QModelIndex) -> None:
        if index.isValid() and index.row() != self._step and not self._player.isActive():
            self.session.select_step(index.row())

    def refresh(self) -> None:
        self._set_playing(False)
        recording = self.recording_or_hint("Type a sentence to watch the model choose each token.")
        self.table.show_steps(recording.steps if recording else [])
        if recording:
            self.source.show_text(recording.source)
            self.slider.setMaximum(len(recording.target_tokens) - 1)

    def show_selection(self) -> None:
        recording, step, colours = self.session.recording, self._step, self.theme.colours
        if recording is None:
            return
        steps = len(recording.target_tokens)
        self.slider.setValue(step)
        self.counter.setText(f"{step + 1} of {steps}" if step >= 0 else f"{steps} steps")
        self.so_far.show_text(recording.target)
        if step < 0:
            self.table.clearSelection()
            self.source.highlight([])
            self.so_far.highlight([])
            return
        self.table.selectRow(step)
        _, start, end = recording.target_tokens[step]
        to_come = QTextCharFormat()
        to_come.setForeground(QColor(colours.base))
        self.so_far.highlight(
            [((start, end), background(colours.tint)), ((end, len(recording.target)), to_come)]
        )
        self.so_far.reveal(start)
        if (attention := recording.attention) is not None:
            weighted = zip(recording.source_tokens, attention[step].tolist(), strict=True)
            self.source.highlight(
                (
                    (token.start, token.end),
                    background(translucent(colours.accent, 0.6 * weight**0.7)),
                )
                for token, weight in weighted
                if weight > 0.02
            )
            self.source.reveal(recording.source_tokens[int(attention[step].argmax())].start)

    def _toggle(self) -> None:
        self._set_playing(not self._player.isActive())
        if self._player.isActive():
            self.session.select_step((self._step + 1) % (self.slider.maximum() + 1))

    def _advance(self) -> None:
        self.session.select_step(self._step + 1)
        self._set_playing(self.in_view and self._step < self.slider.maximum())

    def _set_playing(self, playing: bool) -> None:
        if playing != self._player.isActive():
            self.theme.set_icon(self.play, "pause" if playing else "play")
            (self._player.start if playing else self._player.stop)()
