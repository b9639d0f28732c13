"""The bar with the languages, the model and the three arrangements."""

from collections.abc import Callable

from PySide6.QtGui import QAction
from PySide6.QtWidgets import QSizePolicy, QToolBar, QToolButton, QWidget

from desktop_mt.errors import UserError
from desktop_mt.gui.session import Session
from desktop_mt.gui.theme import Theme
from desktop_mt.gui.widgets import Choice, button, icon_button, label
from desktop_mt.text.languages import Direction, language_name


class Toolbar(QToolBar):
    def __init__(
        self,
        session: Session,
        theme: Theme,
        presets: list[QAction],
        swap: Callable[[], None],
        open_document: Callable[[], None],
    ) -> None:
        super().__init__("Languages", movable=False)
        self.setObjectName("languages")
        self.toggleViewAction().setVisible(False)
        self.session = session
        self.source = Choice("Source language", self._source_chosen)
        self.target = Choice("Target language", self._target_chosen)
        self.model = Choice("Model", lambda: session.change(model=self.model.value))
        self.swap = icon_button(theme, "swap", "Swap the languages", swap)
        gap = QWidget()
        gap.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Preferred)
        for widget in self.source, self.swap, self.target, label("    Model", "muted"), self.model:
            self.addWidget(widget)
        self.addWidget(button("Open document…", open_document))
        self.addWidget(gap)
        for action in presets:
            preset = QToolButton()
            preset.setObjectName("preset")
            preset.setDefaultAction(action)
            self.addWidget(preset)
        for signal in session.choices_changed, session.direction_changed, session.models_changed:
            signal.connect(self._refresh)
        session.translation_changed.connect(self._show_source)
        self._refresh()

    def _refresh(self) -> None:
        session, direction = self.session, self.session.direction
        self._able = session.catalogue.directions()
        self._show_source()
        targets = {able.target for able in self._able} | {direction.target}
        self.target.offer(sorted((language_name(code), code) for code in targets), direction.target)
        self.swap.setEnabled(direction.reversed in self._able)
        names = [
            entry.name for entry in session.catalogue.entries() if direction in entry.directions
        ]
        try:
            default = session.catalogue.default(direction)
        except UserError:  # translating reports it
            default = None
        chosen = (
            session.settings.model if session.settings.model in names else default and default.name
        )
        none = "Through English" if direction in self._able else "None"
        self.model.offer([(name, name) for name in names] or [(none, None)], chosen)

    def _show_source(self) -> None:
        session = self.session
        detected = session.settings.source is None and session.translation.text
        detect = (
            f"{language_name(session.direction.source)} (detected)"
            if detected
            else "Detect language"
        )
        sources = sorted(
            {(language_name(able.source), able.source) for able in {*self._able, session.direction}}
        )
        self.source.offer([(detect, None), *sources], session.settings.source)

    def _source_chosen(self) -> None:
        source, (old_source, target) = self.source.value, self.session.direction
        options = [Direction(source, target), Direction(source, old_source), *sorted(self._able)]
        able = (
            option.target for option in options if option.source == source and option in self._able
        )
        self.session.change(source=source, target=next(able, target))

    def _target_chosen(self) -> None:
        source, target = self.session.settings.source, self.target.value
        if source == target:
            source = self.session.direction.target
        self.session.change(source=source, target=target)
