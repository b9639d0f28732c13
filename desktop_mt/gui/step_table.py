"""A row for each decoding step: the chosen token and its runners-up, as probability bars."""

from collections.abc import Sequence

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QPainter
from PySide6.QtWidgets import QAbstractItemView, QStyle, QStyledItemDelegate, QStyleOptionViewItem

from desktop_mt.gui.theme import Theme, translucent
from desktop_mt.gui.widgets import Index, Table
from desktop_mt.results import DOUBTFUL_BELOW, Candidate, Step

RUNNERS_UP = 3


class StepTable(Table):
    def __init__(self, name: str, theme: Theme, runners_up: int = RUNNERS_UP) -> None:
        super().__init__(name, ["", "Chosen", "Runners-up", *[""] * (runners_up - 1)], narrow=[0])
        self.theme, self.runners_up = theme, runners_up
        self.setSelectionMode(QAbstractItemView.SelectionMode.SingleSelection)
        self.setItemDelegate(_Bars(self))
        self.setMouseTracking(True)

    def show_steps(self, steps: Sequence[Step]) -> None:
        self.show_rows(
            [
                [
                    number,
                    Candidate(step.token, step.probability),
                    *step.alternatives,
                    *[""] * self.runners_up,
                ]
                for number, step in enumerate(steps, start=1)
            ]
        )


class _Bars(QStyledItemDelegate):
    def __init__(self, table: StepTable) -> None:
        super().__init__(table)
        self.table = table

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        colours, cell = self.table.theme.colours, self.table.rows[index.row()][index.column()]
        box = QRectF(option.rect).adjusted(2, 2, -2, -2)
        right = Qt.AlignmentFlag.AlignVCenter | Qt.AlignmentFlag.AlignRight
        painter.save()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        if option.state & QStyle.StateFlag.State_Selected:
            painter.fillRect(option.rect, QColor(colours.tint))
        if isinstance(cell, Candidate):
            chosen = index.column() == 1
            shade = colours.warning if cell.probability < DOUBTFUL_BELOW else colours.accent
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(translucent(colours.muted, 0.08))
            painter.drawRoundedRect(box, 3, 3)
            painter.setBrush(translucent(shade if chosen else colours.muted, 0.3))
            painter.drawRoundedRect(
                box.adjusted(0, 0, (cell.probability - 1) * box.width(), 0), 3, 3
            )
            box.adjust(5, 0, -5, 0)
            room = int(box.width()) - option.fontMetrics.horizontalAdvance(cell.percent) - 4
            painter.setPen(
                QColor(colours.text if chosen or cell.probability > 0.05 else colours.muted)
            )
            painter.drawText(
                box,
                Qt.AlignmentFlag.AlignVCenter,
                option.fontMetrics.elidedText(cell.token, Qt.TextElideMode.ElideRight, room),
            )
        painter.setPen(QColor(colours.muted))
        painter.drawText(box, right, cell.percent if isinstance(cell, Candidate) else str(cell))
        painter.restore()
