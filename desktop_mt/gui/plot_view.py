"""Shows matplotlib figures. Each is drawn once, so that pointing at it only repaints a frame."""

import html
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from PySide6.QtCore import QPointF, QRectF, QSizeF, Qt, QTimer, Signal
from PySide6.QtGui import (
    QColor,
    QImage,
    QKeyEvent,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QPen,
    QResizeEvent,
    QWheelEvent,
)
from PySide6.QtWidgets import QAbstractScrollArea, QToolTip

from desktop_mt.colours import Colours
from desktop_mt.gui.theme import Theme
from desktop_mt.results import AttentionGrid

if TYPE_CHECKING:
    from desktop_mt.plots import Plot

ZOOMS = 0.5, 3.0
MOST_PIXELS = 30e6

Draw = Callable[[Colours, tuple[float, float], float], "Plot"]
"""Makes a plot for a palette, the room that there is, and a zoom."""


class PlotView(QAbstractScrollArea):
    def __init__(self, name: str, theme: Theme) -> None:
        super().__init__()
        self.setObjectName("plot")
        self.setAccessibleName(name)
        self.theme, self.zoom = theme, 1.0
        self.draw: Draw | None = None
        self.image = QImage()
        self.boxes: list[QRectF] = []
        self._settled = QTimer(self, singleShot=True, interval=80)
        self._settled.timeout.connect(self.redraw)
        self._drawn_for = self.maximumViewportSize()
        for bar in self.horizontalScrollBar(), self.verticalScrollBar():
            bar.setSingleStep(20)

    def show_plot(self, draw: Draw | None) -> None:
        self.draw = draw
        self.redraw()

    def redraw(self) -> None:
        self._settled.stop()
        self.image, self.boxes, self._drawn_for = QImage(), [], self.maximumViewportSize()
        if self.draw:
            from desktop_mt.plots import DPI, rasterise

            room = max(160, self._drawn_for.width() - 12), max(90, self._drawn_for.height() - 2)
            figure, boxes = self.draw(self.theme.colours, room, self.zoom)
            scale = min(
                self.devicePixelRatioF(),
                (MOST_PIXELS / (figure.get_size_inches() * DPI).prod()) ** 0.5,
            )
            pixels = rasterise(figure, scale)
            height, width, _ = pixels.shape
            self.image = QImage(
                pixels.data, width, height, QImage.Format.Format_RGBA8888
            ).convertToFormat(QImage.Format.Format_RGB32)
            self.image.setDevicePixelRatio(scale)
            self.boxes = [QRectF(*box) for box in boxes]
        self._fit_bars()
        self.viewport().update()

    def zoom_by(self, factor: float) -> None:
        self.zoom = min(max(self.zoom * factor, ZOOMS[0]), ZOOMS[1])
        self._settled.start()

    def _fit_bars(self) -> None:
        size, view = self.image.deviceIndependentSize().toSize(), self.viewport().size()
        self.horizontalScrollBar().setRange(0, size.width() - view.width())
        self.horizontalScrollBar().setPageStep(view.width())
        self.verticalScrollBar().setRange(0, size.height() - view.height())
        self.verticalScrollBar().setPageStep(view.height())

    @property
    def origin(self) -> QPointF:
        """Where the picture's corner lies in the view."""
        spare = self.viewport().width() - self.image.deviceIndependentSize().width()
        return QPointF(
            max(0, spare // 2) - self.horizontalScrollBar().value(),
            -self.verticalScrollBar().value(),
        )

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fit_bars()
        if self.draw and self.maximumViewportSize() != self._drawn_for:
            self._settled.start()

    def wheelEvent(self, event: QWheelEvent) -> None:
        if event.modifiers() & Qt.KeyboardModifier.ControlModifier:
            self.zoom_by(1.0015 ** event.angleDelta().y())
        else:
            super().wheelEvent(event)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self.viewport()) as painter:
            painter.drawImage(self.origin, self.image)
            self.paint_over(painter)

    def paint_over(self, painter: QPainter) -> None:
        """For what changes with the pointer."""


class GridView(PlotView):
    """One attention grid, whose labels stay in view, or many small ones."""

    pointed = Signal(int, int)
    """A row and a column."""
    opened = Signal(int)
    """One of several grids was clicked."""

    def __init__(self, name: str, theme: Theme) -> None:
        super().__init__(name, theme)
        self.grids: Sequence[AttentionGrid] = ()
        self.row: int | None = None
        self._column: int | None = None
        self.viewport().setMouseTracking(True)

    def show_grids(self, grids: Sequence[AttentionGrid], per_row: int = 1) -> None:
        def draw(colours: Colours, room: tuple[float, float], zoom: float) -> "Plot":
            from desktop_mt import plots

            if len(grids) == 1:
                return plots.attention_plot(grids[0], colours, room, zoom)
            return plots.small_multiples(grids, per_row, colours, room[0], zoom)

        self.grids, self.row, self._column = grids, None, None
        self.show_plot(draw if grids else None)

    def mark_row(self, row: int | None) -> None:
        if row != self.row and len(self.boxes) == 1:
            self.row, self._column = row, None
            if row is not None:
                cell, bar = (
                    self._cell(row, int(self.grids[0].weights[row].argmax())),
                    self.verticalScrollBar(),
                )
                bar.setValue(
                    int(
                        min(
                            max(bar.value(), cell.bottom() + 2 - self.viewport().height()),
                            cell.top() - self.boxes[0].top(),
                        )
                    )
                )
                bar = self.horizontalScrollBar()
                bar.setValue(
                    int(
                        min(
                            max(bar.value(), cell.right() + 20 - self.viewport().width()),
                            cell.left() - self.boxes[0].left(),
                        )
                    )
                )
            self.viewport().update()

    def _cell(self, row: int, column: int) -> QRectF:
        box, (rows, columns) = self.boxes[0], self.grids[0].weights.shape
        size = QSizeF(box.width() / columns, box.height() / rows)
        return QRectF(box.topLeft() + QPointF(column * size.width(), row * size.height()), size)

    def _under(self, event: QMouseEvent) -> tuple[int, int, int] | None:
        point = event.position() - self.origin
        on_labels = len(self.boxes) == 1 and (
            event.position().x() < self.boxes[0].left()
            or event.position().y() < self.boxes[0].top()
        )
        for index, box in enumerate([] if on_labels else self.boxes):
            if box.adjusted(0, 0, -0.01, -0.01).contains(point):
                rows, columns = self.grids[index].weights.shape
                inside = point - box.topLeft()
                return (
                    index,
                    int(inside.y() / box.height() * rows),
                    int(inside.x() / box.width() * columns),
                )
        return None

    def _point_at(self, index: int, row: int, column: int, where: QPointF) -> None:
        grid = self.grids[index]
        self.row, self._column = row, column
        self.viewport().update()
        self.pointed.emit(row, column)
        weight = grid.weights[row, column]
        words = f"{grid.rows[row].label} ← {grid.columns[column].label}: {weight:.1%}"
        self.setAccessibleDescription(words)
        lines = "<br>".join(html.escape(line) for line in (grid.title, words) if line)
        QToolTip.showText(
            self.viewport().mapToGlobal(where).toPoint(), f"<nobr>{lines}</nobr>", self
        )

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if under := self._under(event):
            self._point_at(*under, event.position())
        else:
            QToolTip.hideText()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if len(self.grids) > 1 and (under := self._under(event)):
            self.opened.emit(under[0])

    def keyPressEvent(self, event: QKeyEvent) -> None:
        keys = Qt.Key
        moves = {
            keys.Key_Up: (-1, 0),
            keys.Key_Down: (1, 0),
            keys.Key_Left: (0, -1),
            keys.Key_Right: (0, 1),
        }
        if len(self.boxes) != 1 or not (move := moves.get(keys(event.key()))):
            super().keyPressEvent(event)
            return
        rows, columns = self.grids[0].weights.shape
        row, column = ((self.row or 0) + move[0]) % rows, ((self._column or 0) + move[1]) % columns
        self.mark_row(row)
        self._point_at(0, row, column, self._cell(row, column).center() + self.origin)

    def paint_over(self, painter: QPainter) -> None:
        if len(self.boxes) != 1:
            return
        box, origin, colours = self.boxes[0], self.origin, self.theme.colours
        if self.row is not None:
            first = self._cell(self.row, 0)
            painter.setPen(QPen(QColor(colours.warning), 1))
            painter.drawRect(
                QRectF(first.topLeft(), QSizeF(box.width(), first.height())).translated(origin)
            )
            if self._column is not None:
                painter.setPen(QPen(QColor(colours.warning), 2))
                painter.drawRect(self._cell(self.row, self._column).translated(origin))
        view = QRectF(self.viewport().rect())
        if origin.x() < 0:
            painter.setClipRect(QRectF(0, 0, box.left() - 1, view.height()))
            painter.drawImage(QPointF(0, origin.y()), self.image)
        if origin.y() < 0:
            painter.setClipRect(QRectF(0, 0, view.width(), box.top() - 1))
            painter.drawImage(QPointF(origin.x(), 0), self.image)
        if origin.x() < 0 and origin.y() < 0:
            painter.fillRect(QRectF(0, 0, box.left() - 1, box.top() - 1), QColor(colours.base))
