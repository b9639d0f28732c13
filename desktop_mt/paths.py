"""Where the program's own files and the user's data are."""

import os
from collections.abc import Callable
from pathlib import Path

import platformdirs

APP_NAME = "Desktop MT"


def resources() -> Path:
    """Inside the package when installed or frozen, beside it in a checkout."""
    package = Path(__file__).parent
    return (
        package / "resources" if (package / "resources").is_dir() else package.parent / "resources"
    )


def _folder(usual: Callable[..., Path]) -> Path:
    home = os.environ.get("DESKTOP_MT_HOME")
    return Path(home).expanduser() if home else usual("desktop-mt", appauthor=False)


def data_folder() -> Path:
    return _folder(platformdirs.user_data_path)


def settings_file() -> Path:
    return _folder(platformdirs.user_config_path) / "settings.json"


def log_file() -> Path:
    return _folder(platformdirs.user_log_path) / "desktop-mt.log"
