import os

import pytest
from hypothesis import HealthCheck, settings

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=60,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("DESKTOP_MT_HOME", str(tmp_path / "home"))
    return tmp_path / "home"


@pytest.fixture(scope="session")
def engine():
    from desktop_mt.translation.engine import Engine
    from tests.helpers import BUNDLED

    return Engine.load(BUNDLED)


@pytest.fixture(scope="session")
def to_english(engine):
    from desktop_mt.translation.translator import Translator
    from tests.helpers import DE_EN

    return Translator(engine, DE_EN)


@pytest.fixture
def command(capfd):
    """Runs a command in this process, and returns its status, output and messages."""
    from desktop_mt.cli.main import run

    def call(*arguments):
        capfd.readouterr()
        return run([*map(str, arguments)]), *capfd.readouterr()

    return call
