import pytest

from desktop_mt.gui.window import MainWindow
from desktop_mt.gui.worker import Worker


@pytest.fixture
def open_window(qtbot):
    windows = []

    def make():
        windows.append(MainWindow())
        windows[-1].resize(1280, 720)
        with qtbot.waitExposed(windows[-1]):
            windows[-1].show()
        return windows[-1]

    yield make
    for window in windows:
        window.close()
        assert not any(worker.isRunning() for worker in window.findChildren(Worker))
        window.deleteLater()
    qtbot.wait(1)


@pytest.fixture
def window(open_window):
    return open_window()


@pytest.fixture
def until(qtbot):
    return lambda condition: qtbot.waitUntil(lambda: bool(condition()), timeout=60_000)


@pytest.fixture
def translate(window, until):
    def call(text):
        window.editors.source.setPlainText(text)
        until(lambda: window.session.complete)
        return window.editors.target.text

    return call
