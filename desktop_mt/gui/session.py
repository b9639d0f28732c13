"""The state that the editors and all panels share: choices, translation and selection."""

import time
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, NamedTuple, TypeVar

from PySide6.QtCore import QObject, QTimer, Signal

from desktop_mt.gui.worker import Task, Worker
from desktop_mt.results import Recording, Sentence, Span, Translation
from desktop_mt.search.settings import SearchSettings
from desktop_mt.store.catalogue import Catalogue
from desktop_mt.store.settings import Settings
from desktop_mt.text import detection
from desktop_mt.text.languages import Direction
from desktop_mt.translation.live import Choices, LiveTranslator, Outcome

if TYPE_CHECKING:
    from desktop_mt.translation.translator import Translator

T = TypeVar("T")

TYPING_PAUSE_MS = 90
REST_AFTER_MS = 2000


class Selection(NamedTuple):
    sentence: int = 0
    step: int | None = None
    """A token of the translation."""
    source: Span | None = None
    """Set when it was a word of the source that the user pointed at."""


class Session(QObject):
    translation_changed = Signal()
    sentence_changed = Signal()
    """Another sentence is selected, or the selected one has a new translation."""
    selection_changed = Signal()
    choices_changed = Signal()
    direction_changed = Signal()
    models_changed = Signal()
    failed = Signal(str)
    translation_failed = Signal(str)
    status = Signal(str)

    def __init__(self, settings: Settings, parent: QObject) -> None:
        super().__init__(parent)
        self.settings, self.catalogue = settings, Catalogue()
        self.translation, self.selection = Translation("", ""), Selection()
        source = settings.source or ("de" if settings.target == "en" else "en")
        self.direction = Direction(source, settings.target)
        self.text, self.complete = "", True
        self.worker = Worker(self, self.failed.emit)
        self.live = LiveTranslator()  # used only on the worker's thread
        self._revision = 0
        self._undo: list[Sentence] = []
        self._typing = QTimer(self, singleShot=True, interval=TYPING_PAUSE_MS)
        self._typing.timeout.connect(self.translate)
        self._resting = QTimer(self, singleShot=True, interval=REST_AFTER_MS)
        self._resting.timeout.connect(lambda: self.worker.submit(None, lambda _: self.live.rest()))

    @property
    def choices(self) -> Choices:
        settings = self.settings
        search = SearchSettings(settings.beam, settings.length_penalty)
        return Choices(settings.source, settings.target, settings.model, search, self._revision)

    @property
    def sentence(self) -> Sentence | None:
        sentences = self.translation.sentences
        return sentences[self.selection.sentence].sentence if sentences else None

    @property
    def recording(self) -> Recording | None:
        return self.sentence.recording if self.sentence else None

    def warm_up(self) -> None:
        """Load the model while the user is still typing. Typing does not cancel it."""
        direction, choices = self.direction, self.choices

        def load(_: Task) -> None:
            if choices.source is None:
                detection.load_in_background()
            self.live.translator(direction, choices)

        def loaded(_: None) -> None:
            if self.complete:
                self.status.emit("Ready")

        if not self.text:
            self.status.emit("Loading the model…")
            self.worker.submit(None, load, loaded, failed=self._fail)

    def set_text(self, text: str) -> None:
        self.text, self.complete = text, False
        self._interrupt()
        self._typing.start()

    def _interrupt(self) -> None:
        self._resting.stop()
        for channel in "translate", "steer", "compare":
            self.worker.cancel(channel)

    def change(self, **settings: object) -> None:
        for name, value in settings.items():
            setattr(self.settings, name, value)
        source, target = self.settings.source or self.direction.source, self.settings.target
        self._set_direction(
            self.direction.reversed if source == target else Direction(source, target)
        )
        self._undo.clear()
        self.choices_changed.emit()
        self.translate()

    def stores_changed(self, *, models: bool = False) -> None:
        self._revision += 1
        if models:
            self.models_changed.emit()
        self.change()

    def translate(self) -> None:
        self._typing.stop()
        self._interrupt()
        text, choices, self.complete = self.text, self.choices, False
        show = partial(self._show, time.perf_counter())

        def work(task: Task) -> None:
            for outcome in self.live.translate(text, choices, task):
                task.send(show, outcome)

        if text.strip():
            self.worker.submit("translate", work, failed=self._fail)
        else:
            self.complete = True
            self._set_translation(Translation(text, ""))
            self.status.emit("Ready")

    def _show(self, began: float, outcome: Outcome) -> None:
        self.complete = outcome.done == 1
        self._set_direction(outcome.direction)
        self._set_translation(outcome.translation)
        if self.complete:
            self._resting.start()
            words, seconds = len(self.text.split()), time.perf_counter() - began
            took = f"{seconds * 1000:.0f} ms" if seconds < 1 else f"{seconds:.1f} s"
            self.status.emit(
                f"{outcome.model} · {words:,} {'word' if words == 1 else 'words'} in {took}"
            )
        else:
            self.status.emit(f"Translating… {outcome.done:.0%}")

    def _fail(self, message: str) -> None:
        self._set_translation(Translation(self.text, ""))
        self.status.emit("Not translated")
        self.translation_failed.emit(message)

    def _set_direction(self, direction: Direction) -> None:
        if direction != self.direction:
            self.direction = direction
            self.direction_changed.emit()

    def _set_translation(self, translation: Translation) -> None:
        before, self.translation = self.sentence, translation
        index = max(0, min(self.selection.sentence, len(translation.sentences) - 1))
        self.selection = self.selection._replace(sentence=index)
        if self.sentence is not before:
            self.selection = Selection(index)
        self.translation_changed.emit()
        if self.sentence is not before:
            self.sentence_changed.emit()
        self.selection_changed.emit()

    def select(self, selection: Selection) -> None:
        if selection != self.selection:
            moved, self.selection = selection.sentence != self.selection.sentence, selection
            if moved:
                self.sentence_changed.emit()
            self.selection_changed.emit()

    def select_step(self, step: int) -> None:
        if self.recording:
            last = len(self.recording.target_tokens) - 1
            self.select(Selection(self.selection.sentence, max(0, min(step, last))))

    def ask(
        self,
        channel: str,
        question: "Callable[[Translator, Task], T]",
        answered: Callable[[T], object],
    ) -> None:
        """Put a question to the translator whose work is on the screen."""
        direction, choices = self.direction, self.choices
        self.worker.submit(
            channel, lambda task: question(self.live.translator(direction, choices), task), answered
        )

    def replace_sentence(self, sentence: Sentence) -> None:
        shown = (placed.sentence for placed in self.translation.sentences)
        if replaced := next((old for old in shown if old.source == sentence.source), None):
            self._undo = [*self._undo[-100:], replaced]
            self._prefer(sentence)

    @property
    def can_undo(self) -> bool:
        return bool(self._undo)

    def undo(self) -> None:
        if self._undo:
            self._prefer(self._undo.pop())

    def _prefer(self, sentence: Sentence) -> None:
        self.worker.submit(None, lambda _: self.live.prefer(sentence))
        self.translate()

    def close(self) -> None:
        self._typing.stop()
        self.worker.close()
