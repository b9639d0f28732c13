"""Glossary: terms whose translations are enforced."""

from desktop_mt.gui.panels.pairs import PairsPanel
from desktop_mt.gui.session import Session
from desktop_mt.gui.theme import Theme
from desktop_mt.gui.widgets import button, column, field, row


class GlossaryPanel(PairsPanel):
    TITLE = "Glossary"
    KIND = "glossary"
    EMPTY = "Add a term and the translation that it must get, or import a CSV, xlsx or TBX file."

    def __init__(self, session: Session, theme: Theme) -> None:
        super().__init__(session, theme)
        self.term, self.translation = field("Term"), field("Its translation")
        self.term.returnPressed.connect(self._add)
        self.translation.returnPressed.connect(self._add)
        entry = row(self.term, self.translation, button("Add", self._add, primary=True))
        self.set_content(column(entry, self.banner, (self.listing, 1), self.tools))

    def _add(self) -> None:
        if missing := next(
            (f for f in (self.term, self.translation) if not f.text().strip()), None
        ):
            missing.setFocus()
            return
        self.add(self.term.text(), self.translation.text())
        self.term.clear()
        self.translation.clear()
        self.term.setFocus()
