"""Models: what is installed, and adding, exporting and deleting."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtGui import QTextCursor, QTextDocument
from PySide6.QtWidgets import (
    QAbstractItemView,
    QCheckBox,
    QDialog,
    QFileDialog,
    QInputDialog,
    QTextBrowser,
    QWidget,
)

from desktop_mt.gui.banner import Banner
from desktop_mt.gui.panels.base import Panel
from desktop_mt.gui.session import Session
from desktop_mt.gui.theme import Theme
from desktop_mt.gui.widgets import (
    STRETCH,
    Table,
    ask_for_files,
    ask_where_to_save,
    button,
    column,
    confirm,
    field,
    label,
    named,
    row,
)
from desktop_mt.gui.worker import Task, Worker
from desktop_mt.store import hub


class ModelsPanel(Panel):
    TITLE = "Models"

    def __init__(self, session: Session, theme: Theme) -> None:
        super().__init__(session, theme)
        self.setAcceptDrops(True)
        self.catalogue, self.banner = session.catalogue, Banner(theme)
        self.worker = Worker(self, self.banner.warn)
        self.table = Table("Installed models", self.catalogue.HEADINGS, narrow=range(6))
        self.table.setSelectionMode(QAbstractItemView.SelectionMode.SingleSelection)
        self.table.doubleClicked.connect(lambda: self.show_card(self._chosen))
        self._own_only = [button("Rename…", self._rename), button("Delete…", self._delete)]
        actions = row(
            button("Add a model…", self._ask_to_add, primary=True),
            STRETCH,
            button("Make default", self._make_default),
            button("Card", lambda: self.show_card(self._chosen)),
            button("Export…", self._export),
            *self._own_only,
        )
        self.set_content(column(self.banner, (self.table, 1), actions))
        self.table.selectionModel().selectionChanged.connect(self._enable)
        self.refresh_on(session.models_changed)

    @property
    def _chosen(self) -> str:
        return next((row[0] for row in self.table.chosen()), "")

    def refresh(self) -> None:
        chosen, self._entries = self._chosen, self.catalogue.entries()
        self.table.show_rows([self.catalogue.describe(entry) for entry in self._entries])
        self.table.selectRow(
            next((i for i, entry in enumerate(self._entries) if entry.name == chosen), 0)
        )
        if self.catalogue.problems:
            self.banner.warn("\n".join(self.catalogue.problems))

    def _enable(self) -> None:
        for own in self._own_only:
            own.setEnabled(
                any(entry.name == self._chosen and not entry.bundled for entry in self._entries)
            )

    def _change(self, work: Callable[[], None], message: str) -> None:
        self.worker.submit(None, lambda _: work(), lambda _: self._changed(message))

    def _changed(self, message: str) -> None:
        self.banner.tell(message)
        self.session.stores_changed(models=True)

    def _make_default(self) -> None:
        entry = self.catalogue.find(self._chosen)

        def work() -> None:
            for direction in entry.directions:
                self.catalogue.set_default(entry.name, direction)

        self.session.settings.model = None
        self._change(
            work, f"“{entry.name}” is now the default for {', '.join(entry.manifest.directions)}."
        )

    def _rename(self) -> None:
        old = self._chosen
        new, agreed = QInputDialog.getText(self, "Rename", "New name", text=old)
        if agreed:
            if self.session.settings.model == old:
                self.session.settings.model = new.strip()
            self._change(partial(self.catalogue.rename, old, new.strip()), f"Renamed “{old}”.")

    def _delete(self) -> None:
        name = self._chosen
        if confirm(self, f"Delete the model “{name}” for good?", "Delete"):
            self._change(partial(self.catalogue.remove, name), f"Deleted “{name}”.")

    def _export(self) -> None:
        name = self._chosen
        if path := ask_where_to_save(
            self, "Export the model", Path(f"{name.replace('/', '-')}.zip")
        ):
            self._change(partial(self.catalogue.export, name, path), f"Saved {path.name}.")

    def _ask_to_add(self) -> None:
        dialog = AddDialog(self)
        if dialog.exec():
            self.add(dialog.origin.text().strip(), compact=dialog.compact.isChecked())

    def open_files(self, files: list[Path]) -> None:
        for file in files:
            self.add(str(file))

    def add(self, origin: str, *, compact: bool = False) -> None:
        def work(task: Task) -> str:
            from desktop_mt.store.importing import add_model

            entry = add_model(self.catalogue, origin, task, compact=compact)
            return f"Added “{entry.name}”: {entry.languages}."

        self.banner.begin(f"Adding {origin}…", partial(self.worker.cancel, origin))
        self.worker.submit(origin, work, self._changed, progress=self.banner.advance)

    def show_card(self, name: str | None) -> None:
        if name:
            card_dialog(self.window(), name, self.catalogue.find(name).card).show()


class _CardView(QTextBrowser):
    def loadResource(self, type: int, name: object) -> None:
        """A card may come from a stranger, so it loads no pictures or files."""


def card_dialog(parent: QWidget, name: str, card: str) -> QDialog:
    view = named(_CardView(openLinks=False), "Model card")
    features = QTextDocument.MarkdownFeature
    view.document().setMarkdown(
        card or "This model has no card.", features.MarkdownDialectGitHub | features.MarkdownNoHTML
    )
    view.document().setDocumentMargin(16)
    view.moveCursor(QTextCursor.MoveOperation.Start)
    dialog = QDialog(parent)
    dialog.setWindowTitle(name)
    dialog.setLayout(column(view))
    dialog.resize(860, 600)
    return dialog


class AddDialog(QDialog):
    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("Add a model")
        self.offers = Table(
            "Common OPUS-MT models", ["Languages", "Name", "Download", "Licence"], narrow=[0, 2, 3]
        )
        self.offers.setSelectionMode(QAbstractItemView.SelectionMode.SingleSelection)
        self.offers.show_rows(
            [(o.direction.name, o.name, f"about {o.megabytes} MB", o.licence) for o in hub.OFFERS]
        )
        self.origin = field("A hub name, a folder or an archive")
        self.compact = QCheckBox(
            "Store in 8 bits: a quarter of the size and faster, with slightly different wording"
        )
        add = button("Add", self.accept, primary=True)
        add.setEnabled(False)
        add.setDefault(True)
        self.origin.textChanged.connect(lambda text: add.setEnabled(bool(text.strip())))
        self.offers.selectionModel().selectionChanged.connect(self._offer_chosen)
        self.setLayout(
            column(
                label(
                    f"A hub name is downloaded from huggingface.co. None of your text is "
                    f"sent. {hub.ADVICE}",
                    "muted",
                    wrap=True,
                ),
                (self.offers, 1),
                row(
                    (self.origin, 1),
                    button("Folder…", self._choose_folder),
                    button("Archive…", self._choose_archive),
                ),
                self.compact,
                row(STRETCH, button("Cancel", self.reject), add),
                margin=12,
            )
        )
        self.resize(700, 460)

    def _offer_chosen(self) -> None:
        for _, name, *_ in self.offers.chosen():
            self.origin.setText(name)

    def _choose_folder(self) -> None:
        if folder := QFileDialog.getExistingDirectory(self, "A model's folder"):
            self.origin.setText(folder)

    def _choose_archive(self) -> None:
        for file in ask_for_files(self, "An exported model", [".zip"])[:1]:
            self.origin.setText(str(file))
