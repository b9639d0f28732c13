"""The two editors at the centre of the window, and the highlights that link them."""

from bisect import bisect_right
from collections.abc import Sequence

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QColor, QGuiApplication, QTextCharFormat
from PySide6.QtWidgets import QFrame, QSplitter

from desktop_mt.gui.alternatives import Alternatives
from desktop_mt.gui.editor import Editor, background
from desktop_mt.gui.session import Selection, Session
from desktop_mt.gui.theme import Theme
from desktop_mt.gui.widgets import STRETCH, column, icon_button, row
from desktop_mt.results import Sentence, Span


def _containing(spans: Sequence[Span], offset: int) -> int | None:
    return next((i for i, (start, end) in enumerate(spans) if start <= offset < end), None)


def counterparts(sentence: Sentence, selection: Selection) -> tuple[list[Span], list[Span]]:
    """The words to highlight in the source and in the translation."""
    alignment, recording = sentence.alignment, sentence.recording
    if alignment is None or recording is None:
        return [], []
    if selection.source is not None:
        word = _containing(alignment.source_words, selection.source[0])
        linked = [
            alignment.target_words[i] for i, link in enumerate(alignment.links) if link == word
        ]
        if not linked and word is not None and alignment.links and alignment.weights is not None:
            linked = [alignment.target_words[int(alignment.weights[:, word].argmax())]]
        return [selection.source], linked
    if selection.step is None:
        return [], []
    _, start, end = recording.target_tokens[selection.step]
    if (word := _containing(alignment.target_words, start)) is None:
        return [], [(start, end)]
    sources = [alignment.source_words[alignment.links[word]]] if alignment.links else []
    return sources, [alignment.target_words[word]]


class Editors(QSplitter):
    def __init__(self, session: Session, theme: Theme) -> None:
        super().__init__(Qt.Orientation.Horizontal, childrenCollapsible=False)
        self.session, self.theme = session, theme
        self.source = Editor("Text to translate")
        self.source.setPlaceholderText("Type or paste text here, or drop a document.")
        self.target = Editor("Translation", read_only=True)
        self.target.setPlaceholderText(
            "The translation appears here. Click a word in it for alternatives."
        )
        self.alternatives = Alternatives(session, self.target)
        self.copy_button = icon_button(theme, "copy", "Copy the translation", self.copy)
        self.undo_button = icon_button(theme, "undo", "Undo the last choice of words", session.undo)
        self.others_button = icon_button(
            theme, "others", "Other translations of this sentence", self._offer_sentences
        )
        clear = icon_button(theme, "close", "Clear the text", lambda: self.source.show_text(""))
        for editor, buttons in (
            (self.source, [clear]),
            (self.target, [self.copy_button, self.others_button, self.undo_button]),
        ):
            font = editor.font()
            font.setPointSizeF(font.pointSizeF() * 1.3)
            editor.setFont(font)
            card = QFrame()
            card.setMinimumHeight(90)
            card.setObjectName("card")
            card.setLayout(row((editor, 1), column(*buttons, STRETCH), margin=8))
            self.addWidget(card)
            editor.verticalScrollBar().valueChanged.connect(self._highlight)
        self.setSizes([1000, 1000])
        self._resized = QTimer(self, singleShot=True, interval=50)
        self._resized.timeout.connect(self._highlight)
        self.target.verticalScrollBar().rangeChanged.connect(lambda: self._resized.start())

        self.source.edited.connect(lambda: session.set_text(self.source.text))
        self.source.pointed.connect(self._point_at_source)
        self.source.cursorPositionChanged.connect(self._follow_caret)
        self.target.pointed.connect(self._point_at_target)
        self.target.cursorPositionChanged.connect(self._follow_target_caret)
        self.target.activated.connect(self._offer_alternatives)
        session.translation_changed.connect(self._show)
        session.selection_changed.connect(self._highlight)
        session.choices_changed.connect(self._highlight)
        theme.changed.connect(self._highlight)
        self._typed = False
        self.source.edited.connect(lambda: setattr(self, "_typed", True))
        self._show()

    def copy(self) -> None:
        QGuiApplication.clipboard().setText(self.target.text)
        self.session.status.emit("Copied")

    def swap(self) -> None:
        session, translation = self.session, self.target.text
        source, target = session.direction.reversed
        if translation and session.complete:
            self.source.show_text(translation)
        session.change(source=source, target=target)

    def _show(self) -> None:
        self.target.show_text(self.session.translation.text)
        self.copy_button.setEnabled(bool(self.target.text) and self.session.complete)
        self.undo_button.setVisible(self.session.can_undo)
        if self._typed:  # the panels follow the sentence that is being written
            self._typed = not self.session.complete
            self._follow_caret()

    @property
    def _in_step(self) -> bool:
        """False from a keystroke until its translation, while the offsets are out of date."""
        translation = self.session.translation
        return bool(translation.sentences) and translation.source == self.source.text

    def _sentence_at(self, offset: int, side: int) -> int:
        sentences = self.session.translation.sentences
        return max(0, bisect_right(sentences, offset, key=lambda placed: placed[1:][side]) - 1)

    def _follow_caret(self) -> None:
        if self._in_step and self.session.complete:
            index = self._sentence_at(self.source.caret, 0)
            if index != self.session.selection.sentence:
                self.session.select(Selection(index))
            self.target.reveal(self.session.translation.sentences[index].target_start)

    def _follow_target_caret(self) -> None:
        if self.target.hasFocus():
            self._point_at_target(self.target.caret)

    def _point_at_source(self, offset: int) -> None:
        if self._in_step:
            index = self._sentence_at(offset, 0)
            sentence, start, _ = self.session.translation.sentences[index]
            words = sentence.alignment.source_words if sentence.alignment else []
            if (word := _containing(words, offset - start)) is not None:
                _, targets = counterparts(sentence, Selection(index, source=words[word]))
                step = _step_at(sentence, targets[0][0]) if targets else None
                self.session.select(Selection(index, step, words[word]))

    def _point_at_target(self, offset: int) -> None:
        if self._in_step and self.target.text == self.session.translation.text:
            index = self._sentence_at(offset, 1)
            sentence, _, start = self.session.translation.sentences[index]
            step = _step_at(sentence, offset - start)
            if step is not None or sentence.recording is None:
                self.session.select(Selection(index, step))

    def _offer_alternatives(self, offset: int) -> None:
        if self._in_step:
            self._point_at_target(offset)
            sentence, _, start = self.session.translation.sentences[self._sentence_at(offset, 1)]
            words = sentence.alignment.target_words if sentence.alignment else []
            if (word := _containing(words, offset - start)) is not None:
                where = self.target.point_below(start + words[word][0])
                self.alternatives.offer(sentence, words[word], where)

    def _offer_sentences(self) -> None:
        if self._in_step:
            sentence, _, start = self.session.translation.sentences[self.session.selection.sentence]
            self.alternatives.offer_sentences(
                sentence, self.target.point_below(start + len(sentence.text))
            )

    def _highlight(self) -> None:
        session, colours = self.session, self.theme.colours
        self.others_button.setEnabled(session.recording is not None)
        sources: list[tuple[Span, QTextCharFormat]] = []
        targets: list[tuple[Span, QTextCharFormat]] = []
        if self._in_step:
            sentences = session.translation.sentences
            sentence, *starts = sentences[session.selection.sentence]
            sides = (
                (sources, targets),
                starts,
                (sentence.source, sentence.text),
                counterparts(sentence, session.selection),
            )
            for looks, start, text, words in zip(*sides, strict=True):
                if len(sentences) > 1:
                    looks.append(((start, start + len(text)), background(colours.well)))
                looks += [
                    ((start + low, start + high), background(colours.tint)) for low, high in words
                ]
            doubt = QTextCharFormat()
            doubt.setUnderlineStyle(QTextCharFormat.UnderlineStyle.WaveUnderline)
            doubt.setUnderlineColor(QColor(colours.warning))
            first, last = (self._sentence_at(offset, 1) for offset in self.target.in_view)
            for shown, _, start in (
                sentences[first : last + 1] if session.settings.underline else ()
            ):
                doubtful = shown.alignment.doubtful if shown.alignment else []
                targets += [((start + low, start + high), doubt) for low, high in doubtful]
        self.source.highlight(sources)
        self.target.highlight(targets)


def _step_at(sentence: Sentence, offset: int) -> int | None:
    tokens = sentence.recording.target_tokens if sentence.recording else ()
    return _containing([(token.start, token.end) for token in tokens], offset)
