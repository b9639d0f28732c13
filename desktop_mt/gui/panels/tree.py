"""Search tree: every hypothesis that the beam weighed, and what became of it."""

from collections import Counter
from collections.abc import Sequence
from itertools import accumulate

from PySide6.QtCore import QPointF, QRectF, QSignalBlocker, Qt
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPainterPath, QPaintEvent, QPen
from PySide6.QtWidgets import QDoubleSpinBox, QScrollArea, QSpinBox, QWidget

from desktop_mt.greedy import Race, race
from desktop_mt.gui.panels.base import Panel
from desktop_mt.gui.session import Session
from desktop_mt.gui.theme import Theme, translucent
from desktop_mt.gui.widgets import STRETCH, column, label, named, row
from desktop_mt.results import Node
from desktop_mt.search.settings import WIDEST_BEAM

GAP, TOP = 26, 20


class TreePanel(Panel):
    TITLE = "Search tree"

    def __init__(self, session: Session, theme: Theme) -> None:
        super().__init__(session, theme)
        self.beam = named(QSpinBox(minimum=1, maximum=WIDEST_BEAM), "Beam size")
        self.penalty = named(
            QDoubleSpinBox(maximum=3, singleStep=0.1, decimals=1),
            "Length penalty",
        )
        self.beam.setKeyboardTracking(False)
        self.penalty.setKeyboardTracking(False)
        self.penalty.setValue(session.settings.length_penalty)
        self.summary, self.legend = label(look="muted", wrap=True), label()
        self.legend.setTextFormat(Qt.TextFormat.RichText)
        self.canvas = _Canvas(session, theme)
        self.area = named(QScrollArea(), "Search tree")
        self.area.setObjectName("plot")
        self.area.setWidget(self.canvas)
        self.area.setWidgetResizable(True)
        controls = row(
            label("Beam", "muted"),
            self.beam,
            label("Length penalty", "muted"),
            self.penalty,
            STRETCH,
            self.legend,
        )
        self.set_content(column(controls, (self.area, 1), self.summary))
        self.beam.valueChanged.connect(lambda beam: session.change(beam=beam))
        self.penalty.valueChanged.connect(lambda penalty: session.change(length_penalty=penalty))
        self.refresh_on(session.sentence_changed)

    def refresh(self) -> None:
        recording, colours = (
            self.recording_or_hint("Type a sentence to see the paths that the search tried."),
            self.theme.colours,
        )
        if recording is None:
            return
        with QSignalBlocker(self.beam):
            self.beam.setValue(self.session.settings.beam or recording.trace.survivors.shape[1])
        keys = {
            "winner": colours.accent,
            "greedy": colours.warning,
            "finished": colours.good,
            "pruned": colours.border,
        }
        self.legend.setText(
            " &nbsp;".join(
                f'<span style="color:{colour}">●</span> {name}' for name, colour in keys.items()
            )
        )
        nodes = recording.tree
        self.canvas.show_nodes(nodes, outcome := race(nodes))
        self.summary.setText(f"{outcome} Numbers are log-probabilities.")

    def show_selection(self) -> None:
        step, columns = self.session.selection.step, self.canvas.columns
        if step is not None and step < len(columns) and not self.canvas.underMouse():
            self.area.ensureVisible(
                int(columns[step].center().x()), self.area.verticalScrollBar().value(), 120, 0
            )
        self.canvas.update()


class _Canvas(QWidget):
    """A column for each step, with that step's candidates from the best down."""

    def __init__(self, session: Session, theme: Theme) -> None:
        super().__init__(mouseTracking=True)
        self.session, self.theme = session, theme
        self.nodes: Sequence[Node] = ()
        self.race = Race([], None, None)
        self.boxes: list[QRectF] = []
        self.columns: list[QRectF] = []

    def show_nodes(self, nodes: Sequence[Node], outcome: Race) -> None:
        self.nodes, self.race, metrics = nodes, outcome, self.fontMetrics()
        widths = [0] * (nodes[-1].step + 1)
        for node in nodes:
            widths[node.step] = max(
                widths[node.step], min(200, metrics.horizontalAdvance(f"{node.token}  −00.0") + 12)
            )
        lefts = list(accumulate((width + GAP for width in widths), initial=4))
        line, ranks = metrics.height() + 10, Counter[int]()
        self.boxes = []
        for node in nodes:
            self.boxes.append(
                QRectF(lefts[node.step], TOP + ranks[node.step] * line, widths[node.step], line - 5)
            )
            ranks[node.step] += 1
        height = TOP + max(ranks.values()) * line
        self.columns = [
            QRectF(left - 4, 0, width + 8, height)
            for left, width in zip(lefts, widths, strict=False)
        ]
        self.setMinimumSize(lefts[-1], height)
        self.update()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        for step, box in enumerate(self.columns):
            if box.contains(event.position()):
                self.session.select_step(step)

    def paintEvent(self, event: QPaintEvent) -> None:
        colours, near = (
            self.theme.colours,
            QRectF(event.rect()).adjusted(-2 * GAP, -1e4, 2 * GAP, 1e4),
        )
        with QPainter(self) as painter:
            painter.fillRect(event.rect(), QColor(colours.base))
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            for step, box in enumerate(self.columns):
                if step == self.session.selection.step:
                    painter.fillRect(box, QColor(colours.well))
                overtakes = step == self.race.overtook
                painter.setPen(QColor(colours.accent if overtakes else colours.muted))
                painter.drawText(
                    box.adjusted(-GAP, 0, GAP, 0),
                    Qt.AlignmentFlag.AlignHCenter,
                    f"{step + 1}{' · overtakes' * overtakes}",
                )
            shown = [index for index, box in enumerate(self.boxes) if box.intersects(near)]
            for index in sorted(
                shown, key=lambda index: (self.nodes[index].won, index in self.race.greedy)
            ):
                self._paint_node(painter, index)

    def _paint_node(self, painter: QPainter, index: int) -> None:
        node, box, colours = self.nodes[index], self.boxes[index], self.theme.colours
        fates = {"lived": colours.muted, "finished": colours.good, "pruned": colours.border}
        marked = node.won or index in self.race.greedy
        colour = colours.accent if node.won else colours.warning if marked else fates[node.fate]
        painter.setPen(QPen(QColor(colour), 2 if marked else 1))
        painter.setBrush(Qt.BrushStyle.NoBrush)
        if node.parent >= 0:
            before = self.boxes[node.parent]
            start, end = (
                QPointF(before.right(), before.center().y()),
                QPointF(box.left(), box.center().y()),
            )
            path = QPainterPath(start)
            path.cubicTo(start + QPointF(GAP / 2, 0), end - QPointF(GAP / 2, 0), end)
            painter.drawPath(path)
        painter.setPen(QPen(QColor(colour), 1))
        painter.setBrush(translucent(colour, 0.18 if marked or node.fate == "finished" else 0))
        painter.drawRoundedRect(box, 4, 4)
        inner, centred = box.adjusted(5, 0, -5, 0), Qt.AlignmentFlag.AlignVCenter
        painter.setPen(QColor(colours.muted))
        painter.drawText(
            inner, centred | Qt.AlignmentFlag.AlignRight, f"−{abs(node.log_probability):.1f}"
        )
        painter.setPen(QColor(colours.muted if node.fate == "pruned" else colours.text))
        painter.drawText(
            inner,
            centred,
            self.fontMetrics().elidedText(node.token, Qt.TextElideMode.ElideRight, 150),
        )
