import csv
import shutil
from pathlib import Path

import pytest
from PySide6.QtCore import QPoint, Qt

from desktop_mt.corpus.reading import read_corpus
from desktop_mt.gui.panels import models
from desktop_mt.store.catalogue import Catalogue
from tests.helpers import toy_pairs, write_tsv

LETTER = "Ich habe den Brief gestern gelesen."
STORED = Path(__file__).parents[1] / "stored/1"


def place_of(editor, word):
    offset = editor.text.index(word) + 1
    return editor.cursorRect(editor.cursor_over((offset, offset))).center() + QPoint(2, 0)


def highlighted(editor):
    return [selection.cursor.selectedText() for selection in editor.extraSelections()]


def test_pointing_at_a_word_moves_the_one_selection(window, translate, qtbot, until):
    translate("😀 " + LETTER)
    source, target = window.editors.source, window.editors.target
    qtbot.mouseMove(target.viewport(), place_of(target, "letter"))
    until(lambda: "Brief" in highlighted(source) and window.attention.view.row is not None)
    assert window.steps.table.chosen()[0][1].token == "letter"
    assert window.attention.view.grids[0].rows[window.attention.view.row].label == "letter"
    qtbot.mouseMove(source.viewport(), place_of(source, "gestern"))
    until(lambda: "yesterday" in highlighted(target))


def test_playing_walks_through_the_steps(window, translate, until):
    translate("Ja.")
    until(lambda: window.steps.table.rows)
    window.steps.play.click()
    until(lambda: window.session.selection.step == len(window.steps.table.rows) - 1)


def test_choosing_a_word_decodes_the_rest_again_with_undo(window, translate, qtbot, until):
    before, target, menu = translate(LETTER), window.editors.target, window.editors.alternatives
    qtbot.mouseClick(target.viewport(), Qt.MouseButton.LeftButton, pos=place_of(target, "letter"))
    until(menu.isVisible)
    assert len(menu.actions()) > 4
    menu.own.setText("epistle")
    menu.own.returnPressed.emit()
    until(lambda: target.text == before.replace("letter", "epistle"))
    assert translate(LETTER + " Danke.").startswith(before.replace("letter", "epistle"))
    window.editors.undo_button.click()
    until(lambda: target.text.startswith(before))


def test_hidden_panels_wait_and_the_beam_can_be_changed(window, translate, until):
    translate(LETTER)
    until(lambda: window.attention.view.boxes)
    assert not window.tree.canvas.nodes
    window.show_panel("Search tree")
    until(lambda: window.tree.canvas.nodes)
    wide = len(window.tree.canvas.nodes)
    window.tree.beam.setValue(1)
    until(lambda: len(window.tree.canvas.nodes) < wide / 3)
    assert "also the greedy path" in window.tree.summary.text()


@pytest.mark.parametrize("kind", [1, 2, 3])
def test_every_head_shows_and_exports(window, translate, until, tmp_path, kind):
    translate("Das kostet $5 = $x^ in 東京.")
    panel = window.attention
    panel.kind.setCurrentIndex(kind)
    panel.kind.activated.emit(kind)
    until(lambda: len(panel.view.boxes) == 48)
    panel.view.opened.emit(9)
    until(lambda: len(panel.view.boxes) == 1)
    for suffix, start in {
        "png": b"\x89PNG",
        "svg": b"<?xml",
        "pdf": b"%PDF",
        "csv": b"\xef",
    }.items():
        panel.export(tmp_path / f"a.{suffix}")
        assert (tmp_path / f"a.{suffix}").read_bytes().startswith(start)
    header, *rows = csv.reader((tmp_path / "a.csv").read_text("utf-8-sig").splitlines())
    assert header[0] == "Layer 2, head 2"
    assert all(sum(map(float, row[1:])) == pytest.approx(1, abs=1e-3) for row in rows)


def test_compare_two_models_or_ones_own_translation(window, translate, until, home):
    shutil.copytree(
        STORED / "models", home / "models", ignore=shutil.ignore_patterns("defaults.json")
    )
    translate("Die Katze sucht das Boot.")
    window.show_panel("Compare")
    left, right = window.compare.left, window.compare.right
    until(lambda: left.grid.boxes and right.grid.boxes)
    assert right.text.text == "The cat seeks the boat."
    right.model.setCurrentIndex(2)
    right.model.activated.emit(2)
    right.own.setText("The cat sings.")
    right.own.returnPressed.emit()
    until(lambda: right.steps.rows)
    assert right.steps.rows[1][1].token == "cat"


def test_the_glossary_applies_at_once(window, translate, until, tmp_path):
    window.arrange("Translate")
    translate(LETTER)
    (tmp_path / "terms.csv").write_text("English;German\nepistle;Brief\n")
    window.glossary.open_files([tmp_path / "terms.csv"])
    until(lambda: "epistle" in window.editors.target.text and window.glossary.table.rows)
    window.glossary.export(tmp_path / "out.csv")
    until((tmp_path / "out.csv").exists)
    assert read_corpus([tmp_path / "out.csv"]).pairs == [("Brief", "epistle")]


def test_a_correction_comes_back_and_shows_as_a_near_match(window, translate, until):
    window.arrange("Translate")
    translate(LETTER)
    until(lambda: window.memory.correction.text)
    window.memory.correction.setPlainText("I perused <it>.")
    window.memory.save.click()
    until(lambda: window.editors.target.text == "I perused <it>.")
    translate(LETTER.replace("gestern", "heute"))
    until(lambda: "% " in window.memory.matches.toPlainText())
    assert "I perused <it>." in window.memory.matches.toPlainText()


def test_training_pauses_survives_closing_and_ends_in_a_usable_model(open_window, until, tmp_path):
    window = open_window()
    window.arrange("Train")
    setup = window.training.setup
    window.training.open_files([write_tsv(tmp_path / "toy.tsv", [*toy_pairs(), ("Hallo", "")])])
    until(setup.train.isEnabled)
    assert (len(setup.kept.rows), setup.skipped.rows[0][:2]) == (80, (81, "empty"))
    setup.start_from.setCurrentIndex(setup.start_from.findText("Nothing: a small Transformer"))
    setup.train.click()
    until(lambda: window.training.progress.losses)
    window.editors.source.setPlainText("Der Hund ist alt.")
    until(lambda: window.editors.target.text == "The dog is old.")
    window.training.progress.pause.click()
    window.close()

    window = open_window()
    until(window.banner.isVisible)
    window.banner.button.click()
    until(lambda: window.training.progress.losses)
    assert window.training.progress.losses[0][0] > 1
    window.training.progress.stop.click()
    until(lambda: window.training.result.finished)
    window.training.result.use.click()
    assert window.toolbar.model.value == "Toy"


def test_models_are_added_and_deleted_only_after_confirmation(window, until, monkeypatch):
    window.show_panel("Models")
    panel = window.models
    panel.open_files([next(STORED.glob("models/*/"))])
    until(lambda: len(panel.table.rows) == 2)
    panel.table.selectRow(1)
    for agreed in False, True:
        assert len(Catalogue().entries()) == 2
        monkeypatch.setattr(models, "confirm", lambda *_, agreed=agreed: agreed)
        panel._delete()
    until(lambda: len(panel.table.rows) == 1)
