"""Small widgets that every panel uses. Each gets an accessible name, and shows text as text."""

import html
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any, TypeVar

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, Qt
from PySide6.QtGui import QDropEvent
from PySide6.QtWidgets import (
    QAbstractItemView,
    QBoxLayout,
    QComboBox,
    QFileDialog,
    QHBoxLayout,
    QHeaderView,
    QLabel,
    QLayout,
    QLineEdit,
    QMessageBox,
    QProgressBar,
    QPushButton,
    QTableView,
    QToolButton,
    QVBoxLayout,
    QWidget,
)

from desktop_mt.gui.theme import Theme

W = TypeVar("W", bound=QWidget)
Index = QModelIndex | QPersistentModelIndex
STRETCH = None
Part = QWidget | QLayout | tuple[QWidget | QLayout, int] | None


def _fill(layout: QBoxLayout, parts: Iterable[Part], margin: int) -> QBoxLayout:
    layout.setContentsMargins(margin, margin, margin, margin)
    layout.setSpacing(6)
    for part in parts:
        child, stretch = part if isinstance(part, tuple) else (part, 0)
        if child is None:
            layout.addStretch(1)
        elif isinstance(child, QLayout):
            layout.addLayout(child, stretch)
        else:
            layout.addWidget(child, stretch)
    return layout


def row(*parts: Part, margin: int = 0) -> QBoxLayout:
    """A part may come with its stretch factor."""
    return _fill(QHBoxLayout(), parts, margin)


def column(*parts: Part, margin: int = 0) -> QBoxLayout:
    return _fill(QVBoxLayout(), parts, margin)


def holding(layout: QLayout) -> QWidget:
    widget = QWidget()
    widget.setLayout(layout)
    return widget


def named(widget: W, name: str) -> W:
    widget.setAccessibleName(name)
    return widget


def label(text: str = "", look: str = "", *, wrap: bool = False) -> QLabel:
    widget = QLabel(text, textFormat=Qt.TextFormat.PlainText, wordWrap=wrap)
    widget.setObjectName(look)
    return widget


def button(text: str, action: Callable[[], object], *, primary: bool = False) -> QPushButton:
    widget = QPushButton(text)
    widget.setObjectName("primary" if primary else "")
    widget.clicked.connect(lambda: action())
    return widget


def icon_button(theme: Theme, icon: str, name: str, action: Callable[[], object]) -> QToolButton:
    widget = named(QToolButton(), name)
    theme.set_icon(widget, icon)
    widget.setToolTip(name)
    widget.clicked.connect(lambda: action())
    return widget


def field(name: str) -> QLineEdit:
    return named(QLineEdit(placeholderText=name), name)


def progress_bar(name: str) -> QProgressBar:
    return named(QProgressBar(maximum=1000, textVisible=False), name)


def mark_problem(widget: QWidget, is_problem: bool) -> None:
    widget.setProperty("problem", is_problem)
    widget.style().polish(widget)


class Choice(QComboBox):
    """Calls its action only when the user chooses."""

    def __init__(self, name: str, action: Callable[[], object] = lambda: None) -> None:
        super().__init__()
        self.setAccessibleName(name)
        self.setToolTip(name)
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToContents)
        self.setMaximumWidth(280)
        self.setMinimumWidth(60)
        self.setMaxVisibleItems(20)
        self.activated.connect(lambda: action())
        self._values: list[Any] = []

    @property
    def value(self) -> Any:
        return self._values[self.currentIndex()] if self._values else None

    def offer(self, options: Sequence[tuple[str, Any]], chosen: Any) -> None:
        if [text for text, _ in options] != [self.itemText(index) for index in range(self.count())]:
            self.clear()
            self.addItems([text for text, _ in options])
        self._values = [value for _, value in options]
        self.setCurrentIndex(self._values.index(chosen) if chosen in self._values else 0)


class _Rows(QAbstractTableModel):
    def __init__(self, headings: Sequence[str], parent: QWidget) -> None:
        super().__init__(parent)
        self.headings = headings
        self.rows: Sequence[Sequence[Any]] = ()

    def rowCount(self, parent: Index = QModelIndex()) -> int:  # noqa: B008
        return 0 if parent.isValid() else len(self.rows)

    def columnCount(self, parent: Index = QModelIndex()) -> int:  # noqa: B008
        return len(self.headings)

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> str | None:
        if role not in (Qt.ItemDataRole.DisplayRole, Qt.ItemDataRole.ToolTipRole):
            return None
        text = str(self.rows[index.row()][index.column()])
        return text if role == Qt.ItemDataRole.DisplayRole else f"<p>{html.escape(text)}</p>"

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = 0) -> str | None:
        shown = role == Qt.ItemDataRole.DisplayRole and orientation == Qt.Orientation.Horizontal
        return self.headings[section] if shown else None


class Table(QTableView):
    """Read-only rows, however many."""

    def __init__(self, name: str, headings: Sequence[str], narrow: Sequence[int] = ()) -> None:
        super().__init__(showGrid=False, wordWrap=False)
        self.setTabKeyNavigation(False)
        self.setAccessibleName(name)
        self._model = _Rows(headings, self)
        self.setModel(self._model)
        self.setSelectionBehavior(QAbstractItemView.SelectionBehavior.SelectRows)
        self.verticalHeader().hide()
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 7)
        header = self.horizontalHeader()
        header.setDefaultAlignment(Qt.AlignmentFlag.AlignLeft)
        header.setHighlightSections(False)
        header.setResizeContentsPrecision(50)
        header.setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        for index in narrow:
            header.setSectionResizeMode(index, QHeaderView.ResizeMode.ResizeToContents)

    @property
    def rows(self) -> Sequence[Sequence[Any]]:
        return self._model.rows

    def show_rows(self, rows: Sequence[Sequence[Any]], headings: Sequence[str] = ()) -> None:
        self._model.beginResetModel()
        self._model.rows, self._model.headings = rows, headings or self._model.headings
        self._model.endResetModel()

    def chosen(self) -> list[Any]:
        ranges = self.selectionModel().selection().toList()
        return [self.rows[row] for span in ranges for row in range(span.top(), span.bottom() + 1)]


def ask_for_files(parent: QWidget, title: str, suffixes: Iterable[str]) -> list[Path]:
    patterns = " ".join(f"*{suffix}" for suffix in suffixes if suffix)
    names, _ = QFileDialog.getOpenFileNames(
        parent, title, "", f"Supported files ({patterns});;All files (*)"
    )
    return [Path(name) for name in names]


def ask_where_to_save(
    parent: QWidget, title: str, suggestion: Path, kinds: Sequence[str] = ()
) -> Path | None:
    dialog = QFileDialog(
        parent, title, str(suggestion), acceptMode=QFileDialog.AcceptMode.AcceptSave
    )
    dialog.setNameFilters(
        [f"{kind.upper()} (*.{kind})" for kind in kinds] or [f"*{suggestion.suffix}"]
    )
    dialog.setDefaultSuffix(kinds[0] if kinds else suggestion.suffix)
    dialog.filterSelected.connect(
        lambda chosen: dialog.setDefaultSuffix(chosen.split()[0].lower().lstrip("*"))
    )
    return Path(dialog.selectedFiles()[0]) if dialog.exec() else None


def confirm(parent: QWidget, question: str, verb: str) -> bool:
    box = QMessageBox(
        QMessageBox.Icon.Warning, verb, question, QMessageBox.StandardButton.Cancel, parent
    )
    box.setTextFormat(Qt.TextFormat.PlainText)
    box.setDefaultButton(QMessageBox.StandardButton.Cancel)
    yes = box.addButton(verb, QMessageBox.ButtonRole.DestructiveRole)
    box.exec()
    return box.clickedButton() is yes


def dropped_files(event: QDropEvent) -> list[Path]:
    return [Path(url.toLocalFile()) for url in event.mimeData().urls() if url.isLocalFile()]
