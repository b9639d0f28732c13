"""Bytes to text."""

from charset_normalizer import from_bytes

from desktop_mt.errors import UserError

ENCODINGS = ["utf_8", "utf_32", "utf_16", "cp1252"]


def decode_text(data: bytes, name: str) -> str:
    # The first encoding that fits, however messy the text: a guess could turn UTF-8 into mojibake.
    matches = from_bytes(data, cp_isolation=ENCODINGS, threshold=1e9, preemptive_behaviour=False)
    match = min(matches, key=lambda match: ENCODINGS.index(match.encoding), default=None)
    if match is None or "\0" in (text := str(match)):
        raise UserError(f"{name} is not text in a known encoding. Save it as UTF-8.")
    return text.removeprefix("\ufeff")
