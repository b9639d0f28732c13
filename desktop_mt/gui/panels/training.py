"""Training: runs a job on a worker thread, and shows its pages in turn."""

import threading
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QTimer, Signal
from PySide6.QtWidgets import QStackedWidget

from desktop_mt import paths
from desktop_mt.gui.banner import Banner
from desktop_mt.gui.panels.base import Panel
from desktop_mt.gui.panels.training_pages import ProgressPage, ResultPage
from desktop_mt.gui.panels.training_setup import SetupPage
from desktop_mt.gui.session import Session
from desktop_mt.gui.theme import Theme
from desktop_mt.gui.widgets import button, column, confirm, holding, label, row
from desktop_mt.gui.worker import Task, Worker
from desktop_mt.training.events import Event, Finished, Progress

if TYPE_CHECKING:
    from desktop_mt.training.runs import Run

REDRAW_MS = 3000


class TrainingPanel(Panel):
    TITLE = "Training"

    status = Signal(str)
    resumable = Signal(str)

    def __init__(self, session: Session, theme: Theme) -> None:
        super().__init__(session, theme)
        self.setAcceptDrops(True)
        self.banner = Banner(theme)
        self.worker = Worker(self, self.banner.warn)
        self.setup = SetupPage(session, self.banner, self.worker, self.start)
        self.progress = ProgressPage(theme, self._toggle_pause, self._stop_and_keep)
        self.result = ResultPage(theme, self._use, lambda: self.pages.setCurrentWidget(self.setup))
        self.pages = QStackedWidget()
        for page in self.setup, self.progress, self.result:
            self.pages.addWidget(page)
        self._unfinished: Run | None = None
        self._unfinished_label = label(look="heading")
        self.offer = holding(
            row(
                (self._unfinished_label, 1),
                button("Discard…", self._discard),
                button("Resume", self.resume),
            )
        )
        self.offer.hide()
        self.set_content(column(self.banner, self.offer, (self.pages, 1)))
        self._paused, self._stopping = threading.Event(), threading.Event()
        self._redraw = QTimer(self, singleShot=True, interval=REDRAW_MS)
        self._redraw.timeout.connect(self.invalidate)
        self._name = ""
        self.refresh_on(session.models_changed, session.direction_changed)

    @property
    def running(self) -> bool:
        return self.pages.currentWidget() is self.progress

    def refresh(self) -> None:
        self.setup.refresh()
        (self.progress if self.running else self.result).redraw()

    def _can_set_up(self) -> bool:
        if self.running:
            self.banner.warn("A model is being trained. Wait for it, or stop it first.")
        else:
            self.pages.setCurrentWidget(self.setup)
        return not self.running

    def open_files(self, files: list[Path]) -> None:
        if self._can_set_up():
            self.setup.open_files(files)

    def train_on_memory(self, pairs: list[tuple[str, str]]) -> None:
        from desktop_mt.corpus.reading import Corpus, unfit_for_training

        if self._can_set_up():
            direction = self.session.direction
            newest = [
                pair for pair in dict(pairs).items() if not unfit_for_training(pair, direction)
            ]
            self.setup.files = []
            self.setup.show_corpus("My memory", Corpus(direction, newest))
            self.start()

    def look_for_unfinished(self, *, announce: bool = True) -> None:
        def work(_: Task) -> "list[Run]":
            from desktop_mt.training.runs import unfinished_runs

            return unfinished_runs()

        def found(runs: "list[Run]") -> None:
            self._unfinished = runs[0] if runs else None
            self.offer.setVisible(bool(runs) and not self.running)
            if runs:
                self._unfinished_label.setText(f"Training of “{runs[0].plan.name}” is unfinished.")
                if announce:
                    self.resumable.emit(runs[0].plan.name)

        if (paths.data_folder() / "runs").is_dir():
            self.worker.submit("unfinished", work, found)

    def start(self) -> None:
        self._run(self.setup.name.text().strip(), self.setup.planned())

    def resume(self) -> None:
        if (run := self._unfinished) and not self.running:
            self._run(run.plan.name, lambda: run)

    def _discard(self) -> None:
        run = self._unfinished
        if run and confirm(self, f"Discard what “{run.plan.name}” has learned so far?", "Discard"):
            run.discard()
            self.look_for_unfinished(announce=False)

    def _run(self, name: str, create: "Callable[[], Run]") -> None:
        def work(task: Task) -> None:
            from desktop_mt.training.job import Job

            job = Job(create())
            with closing(job.events(task)) as events:
                for event in events:
                    task.send(self._take, event)
                    while (
                        self._paused.is_set()
                        and not task.cancelled
                        and not self._stopping.wait(0.05)
                    ):
                        pass
                    task.check()
                    job.stop_and_keep = self._stopping.is_set()

        self._name = name
        self._paused.clear()
        self._stopping.clear()
        self.banner.hide()
        self.offer.hide()
        self.progress.begin(name)
        self.pages.setCurrentWidget(self.progress)
        self.worker.submit("train", work, failed=self._failed)

    def _take(self, event: Event) -> None:
        if isinstance(event, Finished):
            self.result.show_result(event)
            self.pages.setCurrentWidget(self.result)
            self.status.emit(f"“{event.name}” is trained")
            self.setup.name.setModified(False)
            self.setup.suggest_name()
            self.session.models_changed.emit()
            self.look_for_unfinished(announce=False)
            return
        self.progress.take(event)
        if isinstance(event, Progress):
            self.status.emit(f"Training “{self._name}” {event.fraction:.0%}")
        if not self._redraw.isActive():
            self._redraw.start()

    def _failed(self, message: str) -> None:
        self.pages.setCurrentWidget(self.setup)
        self.banner.warn(message)
        self.status.emit("Training stopped")
        self.look_for_unfinished(announce=False)

    def _toggle_pause(self) -> None:
        pausing = not self._paused.is_set()
        (self._paused.set if pausing else self._paused.clear)()
        self.progress.pause.setText("Resume" if pausing else "Pause")
        self.progress.phase.setText("Paused" if pausing else "Training…")

    def _stop_and_keep(self) -> None:
        self._stopping.set()
        self.progress.stop.setEnabled(False)

    def _use(self) -> None:
        if finished := self.result.finished:
            direction = finished.direction
            keep = self.session.settings.source is None and direction == self.session.direction
            self.session.change(
                model=finished.name,
                source=None if keep else direction.source,
                target=direction.target,
            )
