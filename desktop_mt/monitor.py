"""How long work reports its progress and learns that it should stop."""

import threading
from collections.abc import Callable

from desktop_mt.errors import Cancelled


class Monitor:
    def __init__(self, on_progress: Callable[[float], object] | None = None) -> None:
        self._on_progress = on_progress
        self._cancelled = threading.Event()

    @property
    def cancelled(self) -> bool:
        return self._cancelled.is_set()

    def cancel(self) -> None:
        self._cancelled.set()

    def check(self) -> None:
        if self.cancelled:
            raise Cancelled

    def report(self, fraction: float) -> None:
        self.check()
        if self._on_progress:
            self._on_progress(fraction)

    def part(self, start: float, end: float) -> "Monitor":
        """A monitor for the step that takes the whole from `start` to `end`."""
        part = Monitor(lambda fraction: self.report(start + fraction * (end - start)))
        part._cancelled = self._cancelled
        return part
