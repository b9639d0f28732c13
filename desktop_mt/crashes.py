"""The log of unexpected errors, and what is shown when the window cannot open."""

import ctypes
import os
import shutil
import subprocess
import sys
import time
import traceback
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path

from desktop_mt import paths
from desktop_mt.errors import UserError, describe

LARGEST_LOG = 1 << 20


def log_error(error: BaseException) -> None:
    """Where it happened and its type, but not its message, which could quote the user's text."""
    lines = [time.strftime("%Y-%m-%d %H:%M:%S\n")]
    cause: BaseException | None = error
    while cause:
        lines += [*traceback.format_tb(cause.__traceback__), f"{type(cause).__name__}\n"]
        cause = cause.__cause__
    with suppress(OSError):
        path = paths.log_file()
        path.parent.mkdir(parents=True, exist_ok=True)
        full = path.exists() and path.stat().st_size > LARGEST_LOG
        with path.open("w" if full else "a", encoding="utf-8") as log:
            log.writelines(lines)


def explain(error: Exception) -> str:
    """The message to show. An error that nobody foresaw is logged as well."""
    if isinstance(error, UserError | OSError):
        return describe(error)
    log_error(error)
    return f"{describe(error)} Details are in {paths.log_file()}."


def require_qt_libraries() -> None:
    """On Linux, Qt aborts the process if it lacks a display or a library. Find out first."""
    chosen = os.environ.get("QT_QPA_PLATFORM", "")
    if sys.platform != "linux" or chosen not in ("", "xcb"):
        return
    if os.environ.get("WAYLAND_DISPLAY") and not chosen:
        return
    if not os.environ.get("DISPLAY"):
        raise UserError("There is no display to open a window on. See --help for the commands.")
    spec = find_spec("PySide6")
    for folder in (spec and spec.submodule_search_locations) or ():
        try:
            ctypes.CDLL(str(Path(folder, "Qt/plugins/platforms/libqxcb.so")))
        except OSError as error:
            library = str(error).partition(":")[0]
            raise UserError(
                f"The system library {library} is missing. Install it with your package manager."
            ) from error


def report_failed_start(error: Exception) -> None:
    log_error(error)
    message = f"Desktop MT could not start. {describe(error)}"
    with suppress(OSError), paths.log_file().open("a", encoding="utf-8") as log:
        log.write(message + "\n")  # no text of the user's has been read yet
    message += f"\nDetails are in {paths.log_file()}."
    if sys.stderr:
        print(message, file=sys.stderr)
    if not (sys.stderr and sys.stderr.isatty()):
        _dialog(message)


def _dialog(message: str) -> None:
    """Without Qt, which may be what failed."""
    if sys.platform == "win32":
        ctypes.windll.user32.MessageBoxW(None, message, paths.APP_NAME, 0x10)
        return
    commands = [
        ["osascript", "-e", "on run argv", "-e", "display alert (item 1 of argv)", "-e", "end run"],
        ["zenity", "--error", "--no-markup", "--text"],
        ["kdialog", "--error"],
        ["xmessage", "-center"],
    ]
    if sys.platform == "darwin" or os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY"):
        for command in commands:
            if shutil.which(command[0]):
                subprocess.Popen(
                    [*command, message], stderr=subprocess.DEVNULL, stdout=subprocess.DEVNULL
                )
                return
