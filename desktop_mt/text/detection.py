"""Tells which language a text is in."""

import threading
from collections.abc import Collection
from functools import cache
from typing import Any

from desktop_mt.text.languages import NAMES
from desktop_mt.text.protected import PROTECTED

SAMPLE = 2000
FOREIGN_LEAD = 16.0
"""How far, in log-probability, an unexpected language must lead. Short texts mislead."""
TARGET_LEAD = 3.0
"""The same for the language that the user wants to translate into."""

_loading = threading.Lock()


@cache
def _load() -> Any:
    from py3langid import langid

    return langid.LanguageIdentifier.from_model_file(langid.MODEL_FILE)


def _identifier() -> Any:
    with _loading:
        return _load()


def load_in_background() -> None:
    """Unpacking the tables takes a third of a second, which torch's import can hide."""
    threading.Thread(target=_identifier, name="language tables").start()


def language_scores(text: str) -> dict[str, float]:
    """The log-probability of the text in each language."""
    sample = PROTECTED.sub(" ", text.strip()[:SAMPLE])
    return dict(_identifier().rank(f" {sample} "))  # a word's borders tell as much as its middle


def detect_language(text: str, expected: Collection[str], target: str | None = None) -> str:
    """The likeliest of the expected languages, unless another is clearly likelier."""
    scores = language_scores(text)
    best = max(scores.values())  # without any clue, so far below zero that no lead would count
    return max(
        (code for code in scores if code in NAMES or code in expected),
        key=lambda code: (
            scores[code] - best + FOREIGN_LEAD * (code in expected) - TARGET_LEAD * (code == target)
        ),
    )
