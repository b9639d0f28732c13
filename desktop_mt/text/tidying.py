"""One spelling for texts that differ only in spaces or in how accents are encoded."""

import re
import unicodedata

_CONTROL = re.compile(r"[\x00-\x08\x0e-\x1b\ufeff\ufffe\uffff]")


def tidy(text: str) -> str:
    return " ".join(unicodedata.normalize("NFC", _CONTROL.sub("", text)).split())
