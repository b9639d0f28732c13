"""The Training panel's pages for a run in progress and for its result."""

import html
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from PySide6.QtWidgets import QTextBrowser, QWidget

from desktop_mt.colours import Colours
from desktop_mt.gui.differences import html_table, marked
from desktop_mt.gui.plot_view import PlotView
from desktop_mt.gui.theme import Theme
from desktop_mt.gui.widgets import (
    STRETCH,
    Choice,
    button,
    column,
    label,
    mark_problem,
    named,
    progress_bar,
    row,
)
from desktop_mt.training.events import Finished, Phase, Progress, Validated

if TYPE_CHECKING:
    from desktop_mt.plots import Plot

MOST_POINTS = 150


class ProgressPage(QWidget):
    def __init__(self, theme: Theme, pause: Callable[[], None], stop: Callable[[], None]) -> None:
        super().__init__()
        self.theme = theme
        self.title, self.phase, self.bar = (
            label(look="heading"),
            label(look="muted"),
            progress_bar("Training"),
        )
        self.pause, self.stop = button("Pause", pause), button("Stop and keep", stop)
        self.plot, self.samples = (
            PlotView("Loss curves", theme),
            named(QTextBrowser(), "Sample translations"),
        )
        top = row(self.title, self.phase, STRETCH, self.pause, self.stop)
        self.setLayout(column(top, self.bar, (row((self.plot, 1), (self.samples, 1)), 1)))
        self.begin("")

    def begin(self, name: str) -> None:
        self.title.setText(f"“{name}”")
        self.phase.setText("Preparing…")
        self.bar.setValue(0)
        self.pause.setText("Pause")
        self.stop.setEnabled(True)
        self.samples.clear()
        self.plot.show_plot(None)
        self.losses: list[tuple[float, float]] = []
        self.validated: list[Validated] = []

    def take(self, event: Phase | Progress | Validated) -> None:
        if isinstance(event, Phase):
            self.phase.setText(f"{event.text}…")
        elif isinstance(event, Progress):
            self.losses.append((event.update, event.loss))
            self.bar.setValue(int(event.fraction * self.bar.maximum()))
            minutes, seconds = divmod(max(0, round(event.seconds_left)), 60)
            if self.pause.text() == "Pause":
                self.phase.setText(f"{event.fraction:.0%}, {minutes}:{seconds:02} left")
        else:
            self.validated.append(event)

    def redraw(self) -> None:
        if self.losses:
            self.plot.show_plot(self._draw)
        if self.validated:
            colours, now, before = self.theme.colours, self.validated[-1], self.validated[-2:][0]
            rows = [
                (html.escape(source), marked(new, old, colours.good_tint))
                for (source, new), (_, old) in zip(now.samples, before.samples, strict=True)
            ]
            self.samples.setHtml(
                html_table(
                    ["Held-out sentence", f"Translation at update {now.update:,}"],
                    rows,
                    colours.muted,
                )
            )

    def _draw(self, colours: Colours, room: tuple[float, float], _zoom: float) -> "Plot":
        from desktop_mt.plots import Plot, curves

        size = 1 + len(self.losses) // MOST_POINTS
        groups = (self.losses[first : first + size] for first in range(0, len(self.losses), size))
        lines: dict[str, Sequence[tuple[float, float]]] = {
            "Training": [
                (group[-1][0], sum(loss for _, loss in group) / len(group)) for group in groups
            ],
            "Held out": [(event.update, event.validation_loss) for event in self.validated],
        }
        return Plot(curves(lines, ("Update", "Loss"), colours, room), [])


class ResultPage(QWidget):
    def __init__(self, theme: Theme, use: Callable[[], None], again: Callable[[], None]) -> None:
        super().__init__()
        self.theme = theme
        self.finished: Finished | None = None
        self.verdict, self.scores = label(look="heading", wrap=True), label(look="muted")
        self.which = Choice("Sentences to show", self.redraw)
        self.sentences = named(QTextBrowser(), "Before and after")
        self.use = button("Use this model", use, primary=True)
        top = row((self.verdict, 1), button("Train another", again), self.use)
        self.setLayout(
            column(top, row(self.scores, STRETCH, column(STRETCH, self.which)), (self.sentences, 1))
        )

    def show_result(self, finished: Finished) -> None:
        self.finished = finished
        self.verdict.setText(finished.verdict)
        mark_problem(self.verdict, finished.comparisons[0].change < 0)
        self.scores.setText("\n".join(map(str, finished.comparisons)))
        self.which.offer(
            [(comparison.title, comparison) for comparison in finished.comparisons], None
        )
        self.redraw()

    def redraw(self) -> None:
        if comparison := self.which.value:
            colours, tuned = self.theme.colours, comparison.before is not None
            rows = [
                [
                    html.escape(source),
                    *([marked(before, after, colours.warning_tint)] if tuned else []),
                    marked(after, before if tuned else after, colours.good_tint),
                    html.escape(reference),
                ]
                for source, reference, before, after in comparison.sentences[:60]
            ]
            headings = ["Source", *(["Before", "After"] if tuned else ["New model"]), "Reference"]
            self.sentences.setHtml(html_table(headings, rows, colours.muted))
