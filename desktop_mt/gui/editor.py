"""A text editor that speaks in Python's character offsets, and can highlight stretches."""

import re
from bisect import bisect_left
from collections.abc import Iterable
from os.path import commonprefix

from PySide6.QtCore import QMimeData, QPoint, Qt, Signal
from PySide6.QtGui import QColor, QKeyEvent, QMouseEvent, QTextCharFormat, QTextCursor
from PySide6.QtWidgets import QPlainTextEdit, QTextEdit

from desktop_mt.results import Span

_ASTRAL = re.compile("[\U00010000-\U0010ffff]")
"""Qt counts each of these as two."""


def background(colour: QColor | str) -> QTextCharFormat:
    look = QTextCharFormat()
    look.setBackground(QColor(colour))
    return look


class Editor(QPlainTextEdit):
    edited = Signal()
    pointed = Signal(int)
    """The mouse is over the character at this offset."""
    activated = Signal(int)
    """A click or the Enter key, in a read-only editor."""

    def __init__(self, name: str, *, read_only: bool = False) -> None:
        super().__init__(tabChangesFocus=True, readOnly=read_only, undoRedoEnabled=not read_only)
        self.setAccessibleName(name)
        self.viewport().setMouseTracking(True)
        if read_only:
            flags = Qt.TextInteractionFlag
            self.setTextInteractionFlags(
                flags.TextSelectableByMouse | flags.TextSelectableByKeyboard
            )
        self.text = ""
        self._astral: list[int] = []
        self.textChanged.connect(self._read)

    def _read(self) -> None:
        text = self.document().toRawText().replace("\u2029", "\n")
        if text != self.text:
            self.text, self._astral = text, [match.start() for match in _ASTRAL.finditer(text)]
            self.edited.emit()

    def show_text(self, text: str) -> None:
        """Replace only what differs, so that a long text keeps its place and its layout."""
        if text != self.text:
            start = len(commonprefix([text, self.text]))
            kept = len(commonprefix([text[start:][::-1], self.text[start:][::-1]]))
            caret = self.caret
            self.cursor_over((start, len(self.text) - kept)).insertText(
                text[start : len(text) - kept]
            )
            if self.isReadOnly() and self.caret != caret and caret <= start:
                self.setTextCursor(self.cursor_over((caret, caret)))

    def cursor_over(self, span: Span) -> QTextCursor:
        last = self.document().characterCount() - 1  # the text may be in the middle of a change
        start, end = (min(offset + bisect_left(self._astral, offset), last) for offset in span)
        cursor = QTextCursor(self.document())
        cursor.setPosition(start)
        cursor.setPosition(end, QTextCursor.MoveMode.KeepAnchor)
        return cursor

    def _offset(self, cursor: QTextCursor) -> int:
        before = bisect_left(
            range(len(self._astral)), cursor.position(), key=lambda i: self._astral[i] + i
        )
        return cursor.position() - before

    @property
    def caret(self) -> int:
        return self._offset(self.textCursor())

    @property
    def in_view(self) -> Span:
        corners = QPoint(), self.viewport().rect().bottomRight()
        first, last = (self._offset(self.cursorForPosition(corner)) for corner in corners)
        return first, last

    def highlight(self, stretches: Iterable[tuple[Span, QTextCharFormat]]) -> None:
        selections = []
        for span, look in stretches:
            selection = QTextEdit.ExtraSelection()
            selection.cursor, selection.format = self.cursor_over(span), look
            selections.append(selection)
        self.setExtraSelections(selections)

    def reveal(self, offset: int) -> None:
        """Scroll to an offset without moving the caret."""
        first, last = self.in_view
        if not first <= offset <= last:
            cursor = self.cursor_over((offset, offset))
            block = cursor.block()
            line = block.layout().lineForTextPosition(cursor.positionInBlock())
            self.verticalScrollBar().setValue(
                block.firstLineNumber() + (line.lineNumber() if line.isValid() else 0)
            )

    def point_below(self, offset: int) -> QPoint:
        """On the screen, for a menu."""
        self.reveal(offset)
        place = self.cursorRect(self.cursor_over((offset, offset)))
        return self.viewport().mapToGlobal(place.bottomLeft())

    def _under(self, point: QPoint) -> int | None:
        cursor = self.cursorForPosition(point)
        place = self.cursorRect(cursor)
        if not place.adjusted(-12, 0, 12, 0).contains(point):
            return None
        return self._offset(cursor) - (point.x() < place.x())

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        super().mouseMoveEvent(event)
        if not event.buttons() and (offset := self._under(event.position().toPoint())) is not None:
            self.pointed.emit(offset)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        super().mouseReleaseEvent(event)
        offset = self._under(event.position().toPoint())
        plain_click = (
            event.button() == Qt.MouseButton.LeftButton and not self.textCursor().hasSelection()
        )
        if self.isReadOnly() and plain_click and offset is not None:
            self.activated.emit(offset)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if self.isReadOnly() and event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self.activated.emit(self.caret)
        else:
            super().keyPressEvent(event)

    def canInsertFromMimeData(self, source: QMimeData) -> bool:
        """Dropped files are for the window to open."""
        return not any(url.isLocalFile() for url in source.urls()) and source.hasText()
