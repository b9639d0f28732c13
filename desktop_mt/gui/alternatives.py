"""The menu on a word of the translation: other words, your own, or other whole sentences."""

from collections.abc import Callable
from functools import partial
from os.path import commonprefix
from typing import TYPE_CHECKING

from PySide6.QtCore import QPoint
from PySide6.QtWidgets import QMenu, QWidget, QWidgetAction

from desktop_mt.gui.session import Session
from desktop_mt.gui.widgets import field, holding, row
from desktop_mt.gui.worker import Task
from desktop_mt.results import Candidate, Sentence, Span

if TYPE_CHECKING:
    from desktop_mt.translation.translator import Translator

LONGEST_ENTRY = 110


class Alternatives(QMenu):
    def __init__(self, session: Session, parent: QWidget) -> None:
        super().__init__(parent)
        self.session = session
        self.setAccessibleName("Alternatives")
        self.own = field("Your own word")
        self._own_action = QWidgetAction(parent)
        self._own_action.setDefaultWidget(holding(row(self.own, margin=4)))
        self._own_action.defaultWidget().setFocusProxy(self.own)
        self._use: Callable[[str], None] = lambda _: None
        self.own.returnPressed.connect(lambda: self._use(self.own.text().strip()))

    def offer(self, sentence: Sentence, word: Span, where: QPoint) -> None:
        recording = sentence.recording
        assert recording is not None
        self._use = partial(self._continue, sentence, word[0])

        def ask(translator: "Translator", task: Task) -> list[Candidate]:
            from desktop_mt.translation import steering

            return steering.word_alternatives(translator, recording, word[0], task)

        self.session.ask("steer", ask, partial(self._show_words, sentence, where))

    def _show_words(self, sentence: Sentence, where: QPoint, words: list[Candidate]) -> None:
        self.clear()
        for word in words:
            self.addAction(f"{word.token}\t{word.percent}", partial(self._use, word.token))
        self.own.clear()
        self.addAction(self._own_action)
        self.addSeparator()
        self.addAction("Other &sentences…", partial(self.offer_sentences, sentence, where))
        self.popup(where)

    def _continue(self, sentence: Sentence, start: int, word: str) -> None:
        def ask(translator: "Translator", task: Task) -> Sentence:
            from desktop_mt.translation import steering

            return steering.continue_from(
                translator, sentence.source, sentence.text[:start] + word, task
            )

        self.hide()
        if word:
            self.session.ask("steer", ask, self.session.replace_sentence)

    def offer_sentences(self, sentence: Sentence, where: QPoint) -> None:
        def ask(translator: "Translator", task: Task) -> list[Sentence]:
            from desktop_mt.translation import steering

            return steering.sentence_alternatives(translator, sentence.source, task)

        def show(found: list[Sentence]) -> None:
            self.clear()
            for other in found:
                if other.text != sentence.text:
                    text = _around_difference(other.text, sentence.text).replace("&", "&&")
                    self.addAction(text, partial(self.session.replace_sentence, other))
            if self.isEmpty():
                self.addAction("The model has no other translation").setEnabled(False)
            self.popup(where)

        self.session.ask("steer", ask, show)


def _around_difference(text: str, shown: str) -> str:
    start = max(0, min(len(commonprefix([text, shown])) - 25, len(text) - LONGEST_ENTRY))
    return (
        "…" * (start > 0)
        + text[start : start + LONGEST_ENTRY]
        + "…" * (start + LONGEST_ENTRY < len(text))
    )
