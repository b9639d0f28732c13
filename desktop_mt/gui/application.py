"""Starts Qt and shows the window."""

import signal
import sys
from types import TracebackType

from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QApplication

from desktop_mt import paths
from desktop_mt.crashes import explain
from desktop_mt.gui.window import MainWindow


def prepare_interpreter() -> None:
    """Each call from Qt into Python waits its turn behind the workers. Keep the turns short."""
    sys.setswitchinterval(0.0005)


def run_window() -> int:
    application = QApplication(sys.argv)
    application.setApplicationName(paths.APP_NAME)
    application.setDesktopFileName("desktop-mt")
    application.setWindowIcon(QIcon(str(paths.resources() / "style/icon.svg")))
    prepare_interpreter()
    window = MainWindow()

    def show_error(
        _kind: type[BaseException], error: BaseException, _trace: TracebackType | None
    ) -> None:
        if isinstance(error, Exception):
            window.banner.warn(explain(error))

    sys.excepthook = show_error
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    window.show()
    return application.exec()
