"""Language codes and names."""

import re
from typing import NamedTuple

from desktop_mt.errors import UserError

# Code, English name, then the other names and codes that files use.
_TABLE = """
ar Arabic ara arabisch; bg Bulgarian bul bulgarisch; ca Catalan cat; cs Czech ces cze tschechisch;
da Danish dan dänisch; de German deu ger deutsch allemand; el Greek ell gre griechisch;
en English eng englisch anglais; eo Esperanto epo; es Spanish spa spanisch español;
et Estonian est; fa Persian fas per; fi Finnish fin finnisch;
fr French fra fre französisch français; he Hebrew heb; hi Hindi hin; hr Croatian hrv;
hu Hungarian hun ungarisch; id Indonesian ind; it Italian ita italienisch italiano;
ja Japanese jpn jap japanisch; ko Korean kor; la Latin lat; lt Lithuanian lit; lv Latvian lav;
nl Dutch nld dut niederländisch nederlands; no Norwegian nor nob; pl Polish pol polnisch;
pt Portuguese por portugiesisch; ro Romanian ron rum rumänisch; ru Russian rus russisch;
sk Slovak slk; sl Slovenian slv; sv Swedish swe schwedisch; th Thai tha; tr Turkish tur türkisch;
uk Ukrainian ukr ukrainisch; vi Vietnamese vie; zh Chinese zho chi cmn chinesisch 中文
"""
_ROWS = [row.split() for row in _TABLE.split(";")]
NAMES = {code: name for code, name, *_ in _ROWS}
_CODES = {alias.lower(): row[0] for row in _ROWS for alias in row}

NOT_LATIN = frozenset("ar bg el fa he hi ja ko ru th uk zh".split())
WITHOUT_SPACES = frozenset({"ja", "th", "zh"})


class Direction(NamedTuple):
    source: str
    target: str

    @classmethod
    def parse(cls, text: str) -> "Direction":
        source, _, target = text.partition("-")
        return cls(source, target)

    def __str__(self) -> str:
        return f"{self.source}-{self.target}"

    @property
    def reversed(self) -> "Direction":
        return Direction(self.target, self.source)

    @property
    def name(self) -> str:
        return f"{language_name(self.source)} to {language_name(self.target)}"


def language_name(code: str) -> str:
    return NAMES.get(code, code)


def known_code(label: str) -> str | None:
    """`de` for `de`, `DE-de`, `deu`, `German` or `Deutsch (Schweiz)`; None for anything else."""
    match = re.fullmatch(r"(\w+?)(?:[-_][a-z0-9]{2,4})*(?: *\([^()]*\))?", label.strip().lower())
    return _CODES.get(match[1]) if match else None


def language_code(label: str) -> str:
    """Like `known_code`, but any code of two or three letters stands for itself."""
    bare = re.fullmatch(r"([a-z]{2,3})(?:[-_][a-z0-9]{2,8})*", label.strip().lower())
    if code := known_code(label) or (bare and bare[1]):
        return code
    raise UserError(f"Unknown language “{label}”. Use a code such as de or en.")
