"""Opens zip archives that came from elsewhere."""

import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import PureWindowsPath
from typing import IO

from desktop_mt.errors import UserError

LARGEST_DOCUMENT = 1 << 30
_OLE_CONTAINER = b"\xd0\xcf\x11\xe0"


@contextmanager
def open_archive(
    file: IO[bytes], name: str, largest: int = LARGEST_DOCUMENT
) -> Iterator[zipfile.ZipFile]:
    if file.read(4) == _OLE_CONTAINER:
        raise UserError(
            f"{name} is encrypted, or in an old Office format. "
            "Save it in today's format without a password."
        )
    try:
        with zipfile.ZipFile(file) as archive:
            members = archive.infolist()
            if sum(member.file_size for member in members) > largest:
                raise UserError(f"{name} unpacks to more than the limit of {largest >> 30} GB.")
            for member in members:
                inner = PureWindowsPath(member.filename)
                if inner.anchor or ".." in inner.parts:
                    raise UserError(f"{name} has a path that leaves its folder, so it was refused.")
                if member.flag_bits & 1:
                    raise UserError(f"{name} is encrypted. Save it without a password.")
            yield archive
    except (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError) as error:
        raise UserError(f"{name} is damaged: it cannot be unpacked ({error}).") from error
