"""The main window: editors, docks, menus and the three arrangements."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QByteArray, QSize, Qt, QTimer
from PySide6.QtGui import (
    QAction,
    QActionGroup,
    QCloseEvent,
    QDragEnterEvent,
    QDropEvent,
    QPaintEvent,
)
from PySide6.QtWidgets import QDockWidget, QMainWindow, QMenu, QMessageBox

from desktop_mt import __version__, paths
from desktop_mt.crashes import log_error
from desktop_mt.gui.banner import Banner
from desktop_mt.gui.documents import Documents
from desktop_mt.gui.editors import Editors
from desktop_mt.gui.panels.attention import AttentionPanel
from desktop_mt.gui.panels.base import Panel
from desktop_mt.gui.panels.compare import ComparePanel
from desktop_mt.gui.panels.glossary import GlossaryPanel
from desktop_mt.gui.panels.memory import MemoryPanel
from desktop_mt.gui.panels.models import ModelsPanel
from desktop_mt.gui.panels.steps import StepsPanel
from desktop_mt.gui.panels.training import TrainingPanel
from desktop_mt.gui.panels.tree import TreePanel
from desktop_mt.gui.session import Session
from desktop_mt.gui.theme import Theme
from desktop_mt.gui.toolbar import Toolbar
from desktop_mt.gui.widgets import column, dropped_files, holding, label
from desktop_mt.gui.worker import Worker
from desktop_mt.store.settings import load_settings, save_settings

PRESETS = {
    "Translate": (0.45, [["Glossary"], ["Memory"]]),
    "Inspect": (0.62, [["Decoding steps", "Search tree"], ["Attention", "Compare"]]),
    "Train": (0.68, [["Training", "Models"]]),
}
"""The docks' share of the height, and their groups of tabs from left to right."""

ABOUT = (
    f"{paths.APP_NAME} {__version__}\n\nTranslates on this computer. The network is used only when "
    "you download a model.\n\nThe program is under the Apache License 2.0. The bundled model is "
    "built on Google's t5-small; its card credits the corpora. Qt is used under the LGPL 3."
)


class MainWindow(QMainWindow):
    def __init__(self) -> None:
        super().__init__(dockNestingEnabled=True)
        self.setAcceptDrops(True)
        self.setWindowTitle(paths.APP_NAME)
        self.settings, problem = load_settings()
        self.theme = theme = Theme(self.settings.theme, self)
        self.session = session = Session(self.settings, self)
        self.banner, self.translation_banner = Banner(theme), Banner(theme)
        self.documents, self.editors = Documents(session, theme), Editors(session, theme)
        centre = column(self.banner, self.translation_banner, self.documents, (self.editors, 1))
        self.setCentralWidget(holding(centre))
        self.setContentsMargins(8, 0, 8, 0)

        self.steps, self.tree = StepsPanel(session, theme), TreePanel(session, theme)
        self.attention, self.compare = AttentionPanel(session, theme), ComparePanel(session, theme)
        self.glossary, self.memory = GlossaryPanel(session, theme), MemoryPanel(session, theme)
        self.training, self.models = TrainingPanel(session, theme), ModelsPanel(session, theme)
        panels: list[Panel] = [self.steps, self.attention, self.tree, self.compare]
        panels += [self.glossary, self.memory, self.training, self.models]
        self.docks = {panel.TITLE: self._dock(panel) for panel in panels}
        self._build_menus()
        self.toolbar = Toolbar(
            session, theme, self.presets.actions(), self.editors.swap, self.documents.choose
        )
        self.addToolBar(self.toolbar)

        self.status, training_status = label("Starting…"), label()
        self.statusBar().setSizeGripEnabled(False)
        self.statusBar().addWidget(self.status, 1)
        self.statusBar().addPermanentWidget(training_status)
        self.statusBar().addPermanentWidget(label("Offline"))
        session.status.connect(self.status.setText)
        session.failed.connect(self.banner.warn)
        session.translation_failed.connect(self.translation_banner.warn)
        session.translation_changed.connect(self.translation_banner.hide)
        self.training.status.connect(training_status.setText)
        self.training.resumable.connect(self._offer_to_resume)
        self.memory.training_wanted.connect(self._train_on)

        self.resize(self.screen().availableSize().boundedTo(QSize(1280, 800)))
        self.restoreGeometry(QByteArray(self.settings.geometry))
        self.arrange(self.settings.preset if self.settings.preset in PRESETS else "Inspect")
        self.restoreState(QByteArray(self.settings.layout))
        self.editors.source.setFocus()
        self._painted = False
        if problem:
            self.banner.warn(problem)

    def _dock(self, panel: Panel) -> QDockWidget:
        dock = QDockWidget(panel.TITLE, self)
        dock.setObjectName(panel.TITLE)
        dock.setWidget(panel)
        dock.visibilityChanged.connect(panel.set_in_view)
        self.addDockWidget(Qt.DockWidgetArea.BottomDockWidgetArea, dock)
        return dock

    def arrange(self, preset: str) -> None:
        self.settings.preset = preset
        self.presets.actions()[list(PRESETS).index(preset)].setChecked(True)
        share, groups = PRESETS[preset]
        for dock in self.docks.values():
            dock.setFloating(False)
            self.removeDockWidget(dock)
        firsts = [self.docks[group[0]] for group in groups]
        for first in firsts:
            self.addDockWidget(
                Qt.DockWidgetArea.BottomDockWidgetArea, first, Qt.Orientation.Horizontal
            )
            first.show()
        for first, group in zip(firsts, groups, strict=True):
            for title in group[1:]:
                self.tabifyDockWidget(first, self.docks[title])
                self.docks[title].show()
            first.raise_()
        for title, dock in self.docks.items():  # the others wait, hidden, as tabs on the right
            if not any(title in group for group in groups):
                self.tabifyDockWidget(firsts[-1], dock)
                dock.hide()
        self.resizeDocks(
            firsts, [self.width() // len(firsts)] * len(firsts), Qt.Orientation.Horizontal
        )
        self.resizeDocks(
            firsts, [int(share * (self.height() - 90))] * len(firsts), Qt.Orientation.Vertical
        )

    def show_panel(self, title: str) -> None:
        self.docks[title].show()
        self.docks[title].raise_()

    def _build_menus(self) -> None:
        def add(menu: QMenu, text: str, act: Callable[[], object], keys: str = "") -> QAction:
            action = menu.addAction(text)
            action.setShortcut(keys)
            action.triggered.connect(lambda: act())
            return action

        def one_of(menu: QMenu, names: list[str], act: Callable[[str], None]) -> QActionGroup:
            group = QActionGroup(self)
            for name in names:
                group.addAction(add(menu, name, partial(act, name))).setCheckable(True)
            return group

        file, edit, view, model, about = (
            self.menuBar().addMenu(name) for name in ("&File", "&Edit", "&View", "&Model", "&Help")
        )
        add(file, "&Open document…", self.documents.choose, "Ctrl+O")
        add(file, "&Quit", self.close, "Ctrl+Q")
        add(edit, "&Copy translation", self.editors.copy_button.click, "Ctrl+Shift+C")
        add(edit, "&Swap languages", lambda: self.toolbar.swap.click(), "Ctrl+Shift+S")
        add(edit, "&Undo choice of words", self.session.undo, "Ctrl+Z")
        self.presets = one_of(view, list(PRESETS), self.arrange)
        for number, action in enumerate(self.presets.actions(), start=1):
            action.setShortcut(f"Ctrl+{number}")
        view.addSeparator()
        for title, dock in self.docks.items():
            view.addAction(dock.toggleViewAction())
            dock.toggleViewAction().triggered.connect(
                lambda shown, title=title: self.show_panel(title) if shown else None
            )
        view.addSeparator()
        underline = add(
            view,
            "&Underline doubtful words",
            lambda: self.session.change(underline=underline.isChecked()),
        )
        underline.setCheckable(True)
        underline.setChecked(self.settings.underline)
        for action in one_of(
            view.addMenu("&Appearance"), ["System", "Light", "Dark"], self._choose_theme
        ).actions():
            action.setChecked(action.text().lower() == self.settings.theme)
        add(model, "&Models…", partial(self.show_panel, "Models"))
        add(model, "&Train…", partial(self.arrange, "Train"))
        add(model, "Model &card", lambda: self.models.show_card(self.toolbar.model.value))
        add(about, "&About", lambda: QMessageBox.about(self, f"About {paths.APP_NAME}", ABOUT))

    def _choose_theme(self, name: str) -> None:
        self.settings.theme = name.lower()  # type: ignore[assignment]
        self.theme.choose(self.settings.theme)

    def _offer_to_resume(self, name: str) -> None:
        def resume() -> None:
            self.arrange("Train")
            self.training.resume()

        self.banner.tell(f"Training of “{name}” was interrupted.", ("Resume", resume))

    def _train_on(self, pairs: list[tuple[str, str]]) -> None:
        self.arrange("Train")
        self.training.train_on_memory(pairs)

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        if not self._painted:  # only now may the slow imports begin
            self._painted = True
            QTimer.singleShot(0, self, self.session.warm_up)
            QTimer.singleShot(0, self, self.training.look_for_unfinished)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if dropped_files(event):
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent) -> None:
        files = dropped_files(event)
        if any(file.suffix.lower() in (".tmx", ".tsv", ".csv", ".gz") for file in files):
            self.arrange("Train")
            self.training.open_files(files)
        else:
            self.documents.translate(files)

    def closeEvent(self, event: QCloseEvent) -> None:
        self.settings.geometry = bytes(self.saveGeometry().data())
        self.settings.layout = bytes(self.saveState().data())
        try:
            save_settings(self.settings)
        except OSError as error:
            log_error(error)
        self.hide()
        self.session.close()
        for worker in self.findChildren(Worker):
            worker.close()
        super().closeEvent(event)
