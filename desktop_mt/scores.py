"""BLEU and chrF, by sacreBLEU."""

from collections.abc import Sequence
from typing import NamedTuple

from sacrebleu.metrics import BLEU, CHRF


class Scores(NamedTuple):
    bleu: float
    chrf: float
    bleu_signature: str
    chrf_signature: str


def score(
    translations: Sequence[str],
    references: Sequence[str],
    language: str,
    *,
    lowercase: bool = False,
) -> Scores:
    tokenize = {"zh": "zh", "ja": "char", "th": "char"}.get(language, "13a")
    bleu, chrf = BLEU(lowercase, force=True, tokenize=tokenize), CHRF(lowercase=lowercase)
    return Scores(
        round(bleu.corpus_score(translations, [references]).score, 2),
        round(chrf.corpus_score(translations, [references]).score, 2),
        str(bleu.get_signature()),
        str(chrf.get_signature()),
    )
