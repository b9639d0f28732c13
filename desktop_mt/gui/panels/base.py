"""What all panels share: an empty state, and doing no work while they are out of sight."""

from pathlib import Path

from PySide6.QtCore import Qt, QTimer, SignalInstance
from PySide6.QtGui import QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QFrame, QLayout, QStackedLayout

from desktop_mt.gui.session import Session
from desktop_mt.gui.theme import Theme
from desktop_mt.gui.widgets import dropped_files, holding, label
from desktop_mt.results import Recording

NO_ATTENTION = "This model has no attention: its decoder sees only one summary of the sentence."


class Panel(QFrame):
    TITLE: str

    def __init__(self, session: Session, theme: Theme) -> None:
        super().__init__()
        self.session, self.theme = session, theme
        self.setObjectName("card")
        self.setAccessibleName(self.TITLE)
        self.hint = label(look="muted", wrap=True)
        self.hint.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.hint.setMargin(16)
        self._pages = QStackedLayout(self)
        self._pages.addWidget(self.hint)
        self.in_view, self._stale = False, True
        self._soon = QTimer(self, singleShot=True)
        self._soon.timeout.connect(self._catch_up)
        self.refresh_on(theme.changed)
        session.selection_changed.connect(self._selection_changed)

    def set_content(self, layout: QLayout) -> None:
        layout.setContentsMargins(8, 8, 8, 6)
        self._pages.addWidget(holding(layout))
        self._pages.setCurrentIndex(1)

    def show_hint(self, text: str) -> None:
        """Replace the content with these words; with none, show the content again."""
        self.hint.setText(text)
        self._pages.setCurrentIndex(0 if text else 1)

    def recording_or_hint(self, invitation: str) -> Recording | None:
        sentence = self.session.sentence
        reasons = {
            "memory": "This sentence came from your memory, so the model did not decode it.",
            "unchanged": "There was nothing to translate here, so it was kept as it is.",
        }
        self.show_hint(reasons.get(sentence.origin, "") if sentence else invitation)
        return self.session.recording

    def refresh_on(self, *signals: SignalInstance) -> None:
        for signal in signals:
            signal.connect(self.invalidate)

    def invalidate(self) -> None:
        self._stale = True
        if self.in_view:
            self._soon.start()

    def set_in_view(self, in_view: bool) -> None:
        self.in_view = in_view
        if in_view:
            self._soon.start()

    def _catch_up(self) -> None:
        if self.in_view and self._stale:
            self._stale = False
            self.refresh()
        self._selection_changed()

    def _selection_changed(self) -> None:
        if self.in_view and not self._stale:
            self.show_selection()

    def refresh(self) -> None:
        """Rebuild the content from the session."""

    def show_selection(self) -> None:
        """Move the highlights, quickly."""

    def open_files(self, files: list[Path]) -> None:
        """For panels that accept dropped files."""

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if dropped_files(event):
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent) -> None:
        self.open_files(dropped_files(event))
