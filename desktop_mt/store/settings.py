"""What the window remembers from one start to the next. The user's text is not part of it."""

from typing import Annotated, Literal

import msgspec

from desktop_mt import paths
from desktop_mt.errors import UserError
from desktop_mt.search.settings import DEFAULT_LENGTH_PENALTY, WIDEST_BEAM
from desktop_mt.versioned import NewerFormatError, read_versioned, write_versioned

FORMAT = 1


class Settings(msgspec.Struct):
    format: int = FORMAT
    source: str | None = None
    """None to detect it."""
    target: str = "en"
    model: str | None = None
    beam: Annotated[int, msgspec.Meta(ge=1, le=WIDEST_BEAM)] | None = None
    length_penalty: float = DEFAULT_LENGTH_PENALTY
    theme: Literal["system", "light", "dark"] = "system"
    underline: bool = True
    preset: str = "Inspect"
    geometry: bytes = b""
    layout: bytes = b""


def load_settings() -> tuple[Settings, str | None]:
    """The settings, and what was wrong with their file. A newer release's file is left alone."""
    path = paths.settings_file()
    try:
        return (read_versioned(path, Settings, FORMAT) if path.exists() else Settings()), None
    except NewerFormatError as error:
        return Settings(format=FORMAT + 1), f"{error} Changes to the settings will not be saved."
    except UserError:
        aside = path.replace(path.with_suffix(".damaged"))
        return (
            Settings(),
            f"The settings were damaged, and have been reset. The old file is {aside}.",
        )


def save_settings(settings: Settings) -> None:
    if settings.format == FORMAT:
        write_versioned(paths.settings_file(), settings)
