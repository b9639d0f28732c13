"""Translates documents in the background, one after another."""

from pathlib import Path

from PySide6.QtCore import QUrl
from PySide6.QtGui import QDesktopServices

from desktop_mt.atomic import replacing
from desktop_mt.gui.banner import Banner
from desktop_mt.gui.session import Session
from desktop_mt.gui.theme import Theme
from desktop_mt.gui.widgets import ask_for_files
from desktop_mt.gui.worker import Task, Worker
from desktop_mt.text.languages import Direction
from desktop_mt.translation.live import Choices, LiveTranslator


class Documents(Banner):
    """Has a worker and a model of its own, so that typing is answered meanwhile."""

    def __init__(self, session: Session, theme: Theme) -> None:
        super().__init__(theme)
        self.session = session
        self.worker = Worker(self, self._failed)
        self._waiting: list[Path] = []
        self._saved: list[Path] = []
        self._problems: list[str] = []
        session.translation_changed.connect(self._give_way)

    def _give_way(self) -> None:
        """Good news has been seen once the user goes on to other text."""
        if self.session.text and not (self._waiting or self._problems):
            self.hide()

    def choose(self) -> None:
        from desktop_mt.documents.files import READERS

        self.translate(ask_for_files(self, "Translate documents", READERS))

    def translate(self, paths: list[Path]) -> None:
        idle = not self._waiting
        self._waiting += paths
        if idle and paths:
            self._saved, self._problems = [], []
            self._next()

    def _next(self) -> None:
        if not self._waiting:
            self._report()
            return
        path, choices = self._waiting[0], self.session.choices
        more = f" ({len(self._waiting) - 1} more to go)" if self._waiting[1:] else ""
        self.begin(f"Translating {path.name}{more}…", self.cancel)
        self.worker.submit(
            "document",
            lambda task: _translate(path, choices, task),
            self._done,
            progress=self.advance,
        )

    def cancel(self) -> None:
        self.worker.cancel("document")
        self._waiting.clear()
        self.hide()

    def _done(self, output: Path) -> None:
        self._saved.append(output)
        del self._waiting[0]
        self._next()

    def _failed(self, message: str) -> None:
        self._problems.append(message)
        del self._waiting[0]
        self._next()

    def _report(self) -> None:
        lines, action = self._problems, None
        if self._saved:
            lines = [
                f"Saved beside the original: {', '.join(path.name for path in self._saved)}",
                *lines,
            ]
            first = self._saved[0].absolute()
            text, place = ("Show folder", first.parent) if self._saved[1:] else ("Open", first)
            action = text, lambda: QDesktopServices.openUrl(QUrl.fromLocalFile(place))
        self.tell("\n".join(lines), action, problem=bool(self._problems))


def _translate(path: Path, choices: Choices, task: Task) -> Path:
    from desktop_mt.documents import files

    document, live = files.open_document(path), LiveTranslator()
    source, target = live.direction(files.sample_text(document), choices)
    direction = Direction(document.languages[0] or source, document.languages[1] or target)
    translator = live.translator(direction, choices)
    output = files.suggested_output(path, direction.target)
    files.check_output(path, output)
    data = files.translate_document(document, translator.translate, direction, task)
    output = files.suggested_output(path, direction.target)  # the name may be taken by now
    with replacing(output) as draft:
        draft.write_bytes(data)
        task.check()
    return output
