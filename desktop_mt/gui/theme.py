"""Light and dark looks, and icons drawn in their colours."""

from string import Template

from PySide6.QtCore import QByteArray, QObject, Qt, Signal
from PySide6.QtGui import QColor, QGuiApplication, QIcon, QPainter, QPalette, QPixmap
from PySide6.QtSvg import QSvgRenderer
from PySide6.QtWidgets import QAbstractButton, QApplication

from desktop_mt import paths
from desktop_mt.colours import DARK, LIGHT, Colours

_ICONS = {
    "swap": "M4 8h15l-4-4M20 16H5l4 4",
    "copy": "M9 9h11v11H9zM5 15H4V4h11v1",
    "undo": "M9 5 4 10l5 5M4 10h10a5 5 0 0 1 0 10h-2",
    "first": "M6 6v12M18 6l-7 6 7 6",
    "back": "M15 6l-7 6 7 6",
    "play": "M8 5l11 7-11 7z",
    "pause": "M9 5v14M15 5v14",
    "forward": "M9 6l7 6-7 6",
    "last": "M18 6v12M6 6l7 6-7 6",
    "plus": "M12 6v12M6 12h12",
    "minus": "M6 12h12",
    "close": "M7 7l10 10M17 7 7 17",
    "others": "M5 7h14M5 12h14M5 17h8",
    "export": "M12 4v11l-4-4m4 4 4-4M5 19h14",
}
_ROLES = {
    "window": "Window Button",
    "base": "Base ToolTipBase Light Midlight",
    "well": "AlternateBase",
    "border": "Mid Dark Shadow",
    "text": "WindowText Text ButtonText ToolTipText HighlightedText",
    "muted": "PlaceholderText",
    "accent": "Link Accent",
    "tint": "Highlight",
}


class Theme(QObject):
    changed = Signal()

    def __init__(self, choice: str, parent: QObject) -> None:
        super().__init__(parent)
        self.colours: Colours = LIGHT
        QApplication.setStyle("Fusion")
        self.choose(choice)
        QGuiApplication.styleHints().colorSchemeChanged.connect(self._apply)

    def choose(self, choice: str) -> None:
        self._choice = choice
        self._apply()

    def _apply(self) -> None:
        system_is_dark = QGuiApplication.styleHints().colorScheme() == Qt.ColorScheme.Dark
        dark = system_is_dark if self._choice == "system" else self._choice == "dark"
        self.colours = colours = DARK if dark else LIGHT
        palette = QPalette()
        for name, roles in _ROLES.items():
            for role in roles.split():
                palette.setColor(QPalette.ColorRole[role], getattr(colours, name))
        for role in "WindowText", "Text", "ButtonText":
            palette.setColor(QPalette.ColorGroup.Disabled, QPalette.ColorRole[role], colours.muted)
        QApplication.setPalette(palette)
        folder = paths.resources() / "style"
        sheet = Template((folder / "window.qss").read_text("utf-8"))
        application = QApplication.instance()
        assert isinstance(application, QApplication)
        application.setStyleSheet(sheet.substitute(colours._asdict(), folder=folder.as_posix()))
        for widget in QApplication.allWidgets():
            if isinstance(widget, QAbstractButton) and widget.property("glyph"):
                self.set_icon(widget, widget.property("glyph"))
        self.changed.emit()

    def set_icon(self, button: QAbstractButton, name: str) -> None:
        svg = (
            f'<svg viewBox="0 0 24 24"><path d="{_ICONS[name]}" fill="none" stroke-width="1.9" '
            f'stroke="{self.colours.text}" stroke-linecap="round" stroke-linejoin="round"/></svg>'
        )
        pixmap = QPixmap(64, 64)
        pixmap.fill(Qt.GlobalColor.transparent)
        with QPainter(pixmap) as painter:
            QSvgRenderer(QByteArray(svg.encode())).render(painter)
        button.setProperty("glyph", name)
        button.setIcon(QIcon(pixmap))


def translucent(colour: str, opacity: float) -> QColor:
    result = QColor(colour)
    result.setAlphaF(max(0.0, min(1.0, opacity)))
    return result
