import shutil
import threading

import pytest
from PySide6.QtCore import QMimeData, QPointF, Qt, QUrl
from PySide6.QtGui import QDropEvent, QGuiApplication
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractItemView,
    QComboBox,
    QHeaderView,
    QLineEdit,
    QPlainTextEdit,
)

from desktop_mt import paths
from desktop_mt.translation.live import LiveTranslator
from tests.helpers import BUNDLED


def test_typing_translates_and_fills_both_docks(window, qtbot, until):
    qtbot.keyClicks(window.editors.source, "Der Hund ist alt. Ich habe Hunger.")
    until(
        lambda: window.session.complete and window.steps.table.rows and window.attention.view.boxes
    )
    assert window.editors.target.text.startswith("The dog is old. I")
    assert "hungry" in [row[1].token for row in window.steps.table.rows]  # the caret's sentence
    assert "Hunger" in [token.label for token in window.attention.view.grids[0].columns]
    assert window.toolbar.source.currentText() == "German (detected)"
    window.editors.copy_button.click()
    assert QGuiApplication.clipboard().text() == window.editors.target.text


def test_a_short_word_is_translated_into_the_target_language(window, translate):
    translate("Marke")
    assert window.toolbar.source.currentText() == "German (detected)"
    translate("Where is the station?")
    assert "Bahnhof" in window.editors.target.text


def test_a_stale_result_is_never_shown(window, until, monkeypatch):
    started, release, real = threading.Event(), threading.Event(), LiveTranslator.translate

    def slow(self, text, choices, monitor):
        outcomes = [*real(self, text, choices, monitor)]
        if "Hund" in text:
            started.set()
            release.wait(60)
        return outcomes

    monkeypatch.setattr(LiveTranslator, "translate", slow)
    shown = []
    window.session.translation_changed.connect(lambda: shown.append(window.editors.target.text))
    window.editors.source.setPlainText("Der Hund ist alt.")
    until(started.is_set)
    window.editors.source.setPlainText("Die Katze ist alt.")
    release.set()
    until(lambda: window.session.complete)
    assert shown == ["The cat is old."]


def test_swap(window, translate, until):
    translate("Der Hund ist alt.")
    window.toolbar.swap.click()
    until(lambda: window.session.complete)
    assert (window.editors.source.text, window.editors.target.text) == (
        "The dog is old.",
        "Der Hund ist alt.",
    )
    assert (window.toolbar.source.value, window.toolbar.target.value) == ("en", "de")


def test_text_in_the_target_language_goes_the_other_way(window, translate):
    assert translate("The dog is old.") == "Der Hund ist alt."
    assert window.toolbar.target.value == "de"


def test_a_worker_error_keeps_the_text_and_the_window_usable(window, translate, until, monkeypatch):
    def broken(self, text, *_):
        raise RuntimeError(f"<b>{text}</b>")

    with monkeypatch.context() as patch:
        patch.setattr(LiveTranslator, "translate", broken)
        window.editors.source.setPlainText("Geheim")
        until(window.translation_banner.isVisible)
    assert "went wrong" in window.translation_banner.message.text()
    assert window.editors.source.text == "Geheim"
    assert "RuntimeError" in paths.log_file().read_text()
    assert "Geheim" not in paths.log_file().read_text()
    assert translate("Der Hund ist alt.") == "The dog is old."
    assert not window.translation_banner.isVisible()


def test_a_language_without_a_model_is_named(window, until):
    window.editors.source.setPlainText("Je voudrais réserver une chambre pour deux nuits.")
    until(window.translation_banner.isVisible)
    assert "French" in window.translation_banner.message.text()


def test_a_damaged_model_is_explained(open_window, until, home):
    shutil.copytree(BUNDLED, home / "models/a", ignore=shutil.ignore_patterns("*.safetensors"))
    (home / "models/a/weights.safetensors").write_text("oops")
    (home / "models/defaults.json").write_text('{"format": 1, "folders": {"de-en": "a"}}')
    window = open_window()
    until(window.translation_banner.isVisible)
    assert "damaged" in window.translation_banner.message.text()


def test_quitting_while_busy(window, until):
    window.editors.source.setPlainText(
        "\n".join(f"Das ist der Satz Nummer {n} von vielen." for n in range(20_000))
    )
    until(lambda: window.editors.target.text)
    assert not window.session.complete
    window.close()
    assert window.session.worker.isFinished()


def test_settings_and_layout_come_back(open_window):
    first = open_window()
    first.session.change(source="en", target="de", beam=2)
    first.arrange("Translate")
    first.docks["Memory"].close()
    first.close()
    second = open_window()
    assert (second.toolbar.source.value, second.toolbar.target.value, second.settings.beam) == (
        "en",
        "de",
        2,
    )
    assert [title for title, dock in second.docks.items() if dock.isVisible()] == ["Glossary"]


def test_a_dropped_document_is_saved_beside_its_source(window, tmp_path, until):
    files = [tmp_path / "a.md", tmp_path / "b.docx"]
    for file in *files, tmp_path / "a.en.md":
        file.write_text("# Der Hund ist alt\n")
    data = QMimeData()
    data.setUrls([QUrl.fromLocalFile(file) for file in files])
    window.dropEvent(
        QDropEvent(
            QPointF(),
            Qt.DropAction.CopyAction,
            data,
            Qt.MouseButton.LeftButton,
            Qt.KeyboardModifier.NoModifier,
        )
    )
    until(lambda: "Saved" in window.documents.message.text())
    assert (tmp_path / "a.en (2).md").read_text() == "# The dog is old\n"
    assert "b.docx is damaged" in window.documents.message.text()


def test_a_cancelled_document_leaves_no_file(window, tmp_path):
    (tmp_path / "a.txt").write_text("\n".join(f"Das ist der Satz Nummer {n}." for n in range(5000)))
    window.documents.translate([tmp_path / "a.txt"])
    window.documents.button.click()
    window.documents.worker.close()
    assert [path.name for path in tmp_path.iterdir() if path.name != "home"] == ["a.txt"]


@pytest.mark.parametrize("preset", ["Translate", "Inspect", "Train"])
def test_each_arrangement_fits_a_small_screen(window, preset):
    window.arrange(preset)
    assert window.minimumSizeHint().width() <= 1280
    assert window.minimumSizeHint().height() <= 680


def test_every_control_has_a_name(window):
    for kind in QAbstractButton, QComboBox, QLineEdit, QPlainTextEdit, QAbstractItemView:
        for control in window.findChildren(kind):
            inner = control.objectName().startswith(("qt_", "Scroll")) or isinstance(
                control, QHeaderView
            )
            if not inner and type(control).__name__ not in ("QListView", "QAbstractButton"):
                assert control.accessibleName() or control.text()
