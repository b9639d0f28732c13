"""Bytes to text."""

from charset_normalizer import from_bytes

from desktop_mt.errors import UserError

ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252"]


def decode_text(data: bytes, name: str) -> str:
    match = from_bytes(data, cp_isolation=ENCODINGS, threshold=1.0).best()
    if match is None or "\0" in (text := str(match)):
        raise UserError(f"{name} is not text in a known encoding. Save it as UTF-8.")
    return text.removeprefix("\ufeff")
