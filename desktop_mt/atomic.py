"""Save beside, then rename into place, so that nothing is ever half written."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def replacing(destination: Path) -> Iterator[Path]:
    """Yield a path to make a file or folder at. On success it takes the destination's place."""
    if destination.is_char_device() or destination.is_fifo():
        yield destination  # such as /dev/null, which must be written to and never replaced
        return
    destination = destination.resolve()
    destination.parent.mkdir(parents=True, exist_ok=True)
    scratch = Path(tempfile.mkdtemp(prefix=".saving-", dir=destination.parent))
    draft, previous = scratch / "new" / destination.name, scratch / "old"
    draft.parent.mkdir()
    try:
        yield draft
        _flush(draft)
        if draft.is_dir() and destination.is_dir():
            destination.rename(previous)  # a rename cannot replace a folder that has files
        draft.replace(destination)
    finally:
        if previous.exists() and not destination.exists():
            previous.rename(destination)
        shutil.rmtree(scratch, ignore_errors=True)


def _flush(path: Path) -> None:
    if path.is_dir():
        for child in path.iterdir():
            _flush(child)
    else:
        with path.open("rb+") as file:
            os.fsync(file.fileno())
