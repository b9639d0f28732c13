"""A thread that runs requests one at a time. On each channel, the newest request wins."""

import threading
from collections import deque
from collections.abc import Callable
from typing import Any, TypeVar

from PySide6.QtCore import QObject, Qt, QThread, Signal

from desktop_mt.crashes import explain
from desktop_mt.errors import Cancelled
from desktop_mt.monitor import Monitor

T = TypeVar("T")

STACK_BYTES = 16 << 20
"""macOS gives a thread half a megabyte, which numeric libraries overrun."""


class Task(Monitor):
    def __init__(
        self,
        worker: "Worker",
        work: Callable[["Task"], Any],
        done: Callable[[Any], object],
        failed: Callable[[str], object],
        progress: Callable[[float], object] | None,
    ) -> None:
        super().__init__(progress and (lambda fraction: self.send(progress, fraction)))
        self.work, self.done, self.failed = work, done, failed
        self._worker = worker

    def send(self, receiver: Callable[[T], object], value: T) -> None:
        """Call the receiver in the window's thread, unless the task is cancelled by then."""
        self._worker.sent.emit((self, receiver, value))


class Worker(QThread):
    sent = Signal(object)

    def __init__(self, parent: QObject, failed: Callable[[str], object]) -> None:
        super().__init__(parent)
        self._failed = failed
        self._changed = threading.Condition()
        self._waiting: deque[Task] = deque()
        self._newest: dict[str, Task] = {}
        self._closing = False
        self.setStackSize(STACK_BYTES)
        self.sent.connect(self._deliver, Qt.ConnectionType.QueuedConnection)

    def submit(
        self,
        channel: str | None,
        work: Callable[[Task], T],
        done: Callable[[T], object] = lambda _: None,
        *,
        failed: Callable[[str], object] | None = None,
        progress: Callable[[float], object] | None = None,
    ) -> None:
        """A request without a channel, such as saving something, is never cancelled."""
        with self._changed:
            if self._closing:
                return
            task = Task(self, work, done, failed or self._failed, progress)
            if channel:
                self.cancel(channel)
                self._newest[channel] = task
            self._waiting.append(task)
            self._changed.notify()
        self.start()

    def cancel(self, channel: str) -> None:
        with self._changed:
            if task := self._newest.pop(channel, None):
                task.cancel()

    def close(self) -> None:
        """Cancel every channel, and wait for the running task to reach a safe place."""
        with self._changed:
            self._closing = True
            for channel in list(self._newest):
                self.cancel(channel)
            self._changed.notify()
        self.wait()

    def run(self) -> None:
        while task := self._next():
            try:
                task.check()
                task.send(task.done, task.work(task))
            except Cancelled:
                pass
            except Exception as error:
                task.send(task.failed, explain(error))

    def _next(self) -> Task | None:
        with self._changed:
            self._changed.wait_for(lambda: self._waiting or self._closing)
            return self._waiting.popleft() if self._waiting else None

    def _deliver(self, message: tuple[Task, Callable[[Any], object], Any]) -> None:
        task, receiver, value = message
        if not (task.cancelled or self._closing):
            receiver(value)
