"""`tests/stored/` holds a user's folder for each released format version. Never regenerate one."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from desktop_mt.atomic import replacing
from desktop_mt.errors import UserError
from desktop_mt.monitor import Monitor
from desktop_mt.store.catalogue import Catalogue
from desktop_mt.store.pairs import PairStore
from desktop_mt.store.settings import load_settings, save_settings
from desktop_mt.training.events import Progress
from desktop_mt.training.job import Job
from desktop_mt.training.runs import unfinished_runs
from tests.helpers import DE_EN


@pytest.fixture
def version_1(home):
    shutil.copytree(Path(__file__).parents[1] / "stored/1", home)


def test_a_model_and_the_defaults(version_1, command):
    assert Catalogue().default(DE_EN).name == "Toy"
    assert command("explain", "Die Katze malt das Boot.", "--from", "de")[1].startswith(
        "The cat paints the boat.\n"
    )


def test_a_checkpoint(version_1):
    (run,) = unfinished_runs()
    events = [*Job(run).events(Monitor())]
    assert next(event.update for event in events if isinstance(event, Progress)) == 11
    assert events[-1].name == "Unfinished"


def test_glossary_memory_and_settings(version_1):
    assert PairStore("glossary").pairs(DE_EN) == [("Tür", "portal")]
    assert PairStore("memory").pairs(DE_EN) == [("Grüß Gott!", "Hello there!")]
    settings, problem = load_settings()
    assert (settings.source, settings.target, settings.beam, settings.theme, problem) == (
        "en",
        "de",
        2,
        "dark",
        None,
    )


def test_a_newer_releases_files_are_left_alone(version_1, home):
    (home / "settings.json").write_text('{"format": 2}')
    settings, problem = load_settings()
    save_settings(settings)
    assert "newer" in problem
    assert (home / "settings.json").read_text() == '{"format": 2}'
    with closing(sqlite3.connect(home / "memory.sqlite")) as database:
        database.execute("PRAGMA user_version = 2")
    with pytest.raises(UserError, match="newer"):
        PairStore("memory").add(DE_EN, [("a", "b")])


def test_damaged_settings_are_set_aside(version_1, home):
    (home / "settings.json").write_text("{oops")
    assert "damaged" in load_settings()[1]
    assert (home / "settings.damaged").read_text() == "{oops"


def test_a_failed_save_changes_nothing(tmp_path):
    (tmp_path / "a").write_text("old")
    with pytest.raises(KeyboardInterrupt), replacing(tmp_path / "a") as draft:
        draft.write_text("half")
        raise KeyboardInterrupt
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("a", "old")]
