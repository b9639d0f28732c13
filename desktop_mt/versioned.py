"""JSON files that carry a format version."""

from pathlib import Path
from typing import TypeVar

import msgspec

from desktop_mt.atomic import replacing
from desktop_mt.errors import UserError

T = TypeVar("T")


class NewerFormatError(UserError):
    def __init__(self, path: Path, found: int, known: int) -> None:
        super().__init__(
            f"{path} was saved by a newer Desktop MT (format {found}; this one reads up to "
            f"{known}). Update Desktop MT to open it."
        )


class _Header(msgspec.Struct):
    format: int


def read_versioned(path: Path, kind: type[T], known: int) -> T:
    data = path.read_bytes()
    try:
        found = msgspec.json.decode(data, type=_Header).format
        if found > known:
            raise NewerFormatError(path, found, known)
        return msgspec.json.decode(data, type=kind)
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise UserError(f"{path} is damaged ({error}). Restore it from a copy.") from error


def write_versioned(path: Path, value: msgspec.Struct) -> None:
    with replacing(path) as draft:
        draft.write_bytes(msgspec.json.format(msgspec.json.encode(value)) + b"\n")
