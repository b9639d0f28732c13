"""The entry point: opens the window, or runs a command."""

import gc
import sys

from desktop_mt import crashes


def main() -> int:
    # Imports make millions of objects that live for ever. Scanning them again and again would
    # take a fifth of the start-up time.
    gc.set_threshold(200_000, 10, 100)
    if sys.argv[1:]:
        from desktop_mt.cli.main import run

        return run(sys.argv[1:])
    try:
        crashes.require_qt_libraries()
        from desktop_mt.gui.application import run_window

        return run_window()
    except Exception as error:
        crashes.report_failed_start(error)
        return 1
