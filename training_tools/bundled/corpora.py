"""Reads the corpus folder, and tidies its text into the style that the model should write."""

import gzip
import re
from pathlib import Path

from desktop_mt.errors import UserError
from desktop_mt.text.tidying import tidy

TRAINING_FOLDERS = ("train", "synthetic", "monolingual")

Pair = dict[str, str]
"""Language code to text."""

_OLD_SPELLING = re.compile(
    r"\b([Dd]a|[Mm]u|[Mm]ü|[Ll]ä|[Ll]a|[Ww]u|[Ww]ü|[Pp]a)ß(?=(?:t|te|ten|test)?\b)"
    r"|(schlu|[Ss]chlu|schu|flu|[Pp]roze|[Kk]ongre|ompromi|[Aa]nla|bewu|[Bb]ewu|[Mm]i|efa|mfa)ß"
)
_DOUBLE_QUOTE = re.compile('[„“”»«"]')
_INVISIBLE = re.compile("[\u00ad\u200b-\u200f\ufeff\ue000-\uf8ff]")


def read_lines(path: Path) -> list[str]:
    return gzip.decompress(path.read_bytes()).decode().removesuffix("\n").split("\n")


def read_raw(path: Path) -> list[Pair]:
    return [dict(zip(("de", "en"), line.split("\t"), strict=True)) for line in read_lines(path)]


def training_file(corpus: Path, name: str, ending: str = "de-en.tsv.gz") -> Path:
    if Path(name).parent.name not in TRAINING_FOLDERS:
        raise UserError(f"{name} is not training text: use {', '.join(TRAINING_FOLDERS)}.")
    return corpus / f"{name}.{ending}"


def visible(text: str) -> str:
    return tidy(_INVISIBLE.sub("", text))


def house_style(text: str, language: str) -> str:
    """One kind of quotation mark for each language, and today's German spelling."""
    if language == "en":
        return _DOUBLE_QUOTE.sub('"', text).replace("’", "'").replace("‘", "'")

    def quote(match: re.Match[str]) -> str:
        before, after = text[: match.start()][-1:], text[match.end() :][:1]
        opens = before in " ([/" and after.strip() and after not in ",;:!?)"
        return "„" if opens else "“"

    text = _DOUBLE_QUOTE.sub(quote, text)
    return _OLD_SPELLING.sub(lambda match: match[0][:-1] + "ss", text)


def plausible(pair: Pair) -> bool:
    """False for pairs so unlike in length that they would teach dropping or inventing."""
    german, english = len(pair["de"]) + 15, len(pair["en"]) + 15
    copied = pair["de"] == pair["en"] and pair["de"].count(" ") > 2
    return 0.7 < german / english < 1.75 and "\ufffd" not in pair["de"] + pair["en"] and not copied


def read_pairs(path: Path) -> list[Pair]:
    pairs = ({side: visible(text) for side, text in pair.items()} for pair in read_raw(path))
    return [pair for pair in pairs if plausible(pair)]
