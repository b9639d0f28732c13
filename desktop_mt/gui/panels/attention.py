"""Attention: by default the grid that reads as an alignment; on request, any head."""

from pathlib import Path
from typing import TYPE_CHECKING

from desktop_mt import grids
from desktop_mt.colours import LIGHT
from desktop_mt.gui.panels.base import NO_ATTENTION, Panel
from desktop_mt.gui.plot_view import GridView
from desktop_mt.gui.session import Session
from desktop_mt.gui.theme import Theme
from desktop_mt.gui.widgets import STRETCH, Choice, ask_where_to_save, column, icon_button, row
from desktop_mt.gui.worker import Task
from desktop_mt.results import AllAttention, Recording

if TYPE_CHECKING:
    from desktop_mt.translation.translator import Translator

ALL = -1
KINDS = [
    ("Word alignment", None),
    ("Cross-attention", "cross"),
    ("Encoder", "encoder"),
    ("Decoder", "decoder"),
]


class AttentionPanel(Panel):
    TITLE = "Attention"

    def __init__(self, session: Session, theme: Theme) -> None:
        super().__init__(session, theme)
        self.kind = Choice("Kind of attention", self.invalidate)
        self.kind.offer(KINDS, None)
        self.layer, self.head = Choice("Layer", self.invalidate), Choice("Head", self.invalidate)
        self.unit = Choice("Words or tokens", self.invalidate)
        self.unit.offer([("Words", True), ("Tokens", False)], True)
        self.view = GridView("Attention grid", theme)
        controls = row(
            self.kind,
            self.layer,
            self.head,
            self.unit,
            STRETCH,
            icon_button(theme, "minus", "Zoom out", lambda: self.view.zoom_by(0.8)),
            icon_button(theme, "plus", "Zoom in", lambda: self.view.zoom_by(1.25)),
            icon_button(theme, "export", "Export as PNG, SVG, PDF or CSV", self._ask_to_export),
        )
        self.set_content(column(controls, (self.view, 1)))
        self._heads: tuple[Recording | None, AllAttention] = None, {}
        self.view.pointed.connect(self._pointed)
        self.view.opened.connect(self._open_head)
        self.refresh_on(session.sentence_changed)

    def refresh(self) -> None:
        recording = self.recording_or_hint(
            "Type a sentence to see where the model looks as it writes."
        )
        grid = recording and grids.default_grid(recording, words=self.unit.value)
        if recording and not grid:
            self.show_hint(NO_ATTENTION)
        if not (recording and grid and self.kind.value):
            self.layer.hide()
            self.head.hide()
            self.view.show_grids([grid] if grid else [])
        elif self._heads[0] is recording:
            self._show_heads(recording, self._heads[1])
        else:
            self._fetch_heads(recording)

    def _fetch_heads(self, recording: Recording) -> None:
        def ask(translator: "Translator", _: Task) -> AllAttention:
            from desktop_mt.translation.steering import all_attention

            return all_attention(translator.engine, recording)

        def answered(attention: AllAttention) -> None:
            self._heads = recording, attention
            self.invalidate()

        self.session.ask("heads", ask, answered)

    def _show_heads(self, recording: Recording, attention: AllAttention) -> None:
        if self.kind.value not in attention:
            self.session.status.emit("This model has only cross-attention.")
            self.kind.offer(KINDS, "cross")
        layers, heads = attention[self.kind.value].shape[:2]
        self.layer.offer(
            [("All layers", ALL), *((f"Layer {i + 1}", i) for i in range(layers))], self.layer.value
        )
        self.head.offer(
            [("Mean of heads", None), *((f"Head {i + 1}", i) for i in range(heads))],
            self.head.value,
        )
        self.layer.setVisible(layers * heads > 1)
        self.head.setVisible(self.layer.value != ALL)
        places = [(self.layer.value, self.head.value)]
        if self.layer.value == ALL:
            places = [(layer, head) for layer in range(layers) for head in range(heads)]
        shown = [
            grids.head_grid(recording, attention, self.kind.value, *place, words=self.unit.value)
            for place in places
        ]
        self.view.show_grids(shown, heads)

    def _open_head(self, index: int) -> None:
        layer, head = divmod(index, self.head.count() - 1)
        self.layer.setCurrentIndex(layer + 1)
        self.head.setCurrentIndex(head + 1)
        self.invalidate()

    def _pointed(self, row: int, _column: int) -> None:
        recording, token = self.session.recording, self.view.grids[0].rows[row]
        if recording and self.kind.value != "encoder":
            steps = (
                step for step, own in enumerate(recording.target_tokens) if own.end > token.start
            )
            self.session.select_step(next(steps, row) if self.unit.value else row)

    def show_selection(self) -> None:
        recording, step, marked = self.session.recording, self.session.selection.step, None
        if self.kind.value == "encoder" or (self.kind.value and self._heads[0] is not recording):
            return
        if recording and self.view.grids and step is not None:
            start = recording.target_tokens[step].start
            rows = (index for index, word in enumerate(self.view.grids[0].rows) if word.end > start)
            marked = next(rows, None) if self.unit.value else step
        self.view.mark_row(marked)

    def _ask_to_export(self) -> None:
        if path := ask_where_to_save(
            self, "Export the grid", Path("attention"), ["png", "svg", "pdf", "csv"]
        ):
            self.export(path)

    def export(self, path: Path) -> None:
        from desktop_mt.corpus.writing import write_csv
        from desktop_mt.plots import save_figure

        if path.suffix.lower() == ".csv":
            write_csv(path, [row for grid in self.view.grids for row in grids.as_rows(grid)])
        elif self.view.draw:
            save_figure(self.view.draw(LIGHT, (900, 900), 1).figure, path)
        self.session.status.emit(f"Saved {path.name}")
