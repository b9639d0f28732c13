"""A message above the editors, which never blocks the window."""

from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame

from desktop_mt.gui.theme import Theme
from desktop_mt.gui.widgets import button, icon_button, label, mark_problem, progress_bar, row


class Banner(QFrame):
    def __init__(self, theme: Theme) -> None:
        super().__init__()
        self.setObjectName("banner")
        self.message = label(wrap=True)
        self.message.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self._action: Callable[[], object] = self.hide
        self.button = button("OK", self._act)
        self._bar = progress_bar("Progress")
        self._bar.setFixedWidth(180)
        self._dismiss = icon_button(theme, "close", "Dismiss", self.hide)
        layout = row((self.message, 1), self._bar, self.button, self._dismiss)
        layout.setContentsMargins(12, 5, 6, 5)
        self.setLayout(layout)
        self.hide()

    def tell(
        self,
        message: str,
        action: tuple[str, Callable[[], object]] | None = None,
        *,
        problem: bool = False,
    ) -> None:
        self.message.setText(message)
        self.setAccessibleName(message)
        mark_problem(self, problem)
        self.button.setVisible(action is not None)
        if action:
            self.button.setText(action[0])
            self._action = action[1]
        self._bar.hide()
        self._dismiss.show()
        self.show()

    def warn(self, message: str) -> None:
        self.tell(message, problem=True)

    def begin(self, message: str, cancel: Callable[[], object]) -> None:
        self.tell(message, ("Cancel", cancel))
        self.advance(0)
        self._dismiss.hide()

    def advance(self, fraction: float) -> None:
        self._bar.setValue(int(fraction * self._bar.maximum()))
        self._bar.show()

    def _act(self) -> None:
        self.hide()
        self._action()
