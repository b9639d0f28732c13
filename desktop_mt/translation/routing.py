"""From what a user asked for to a translator. Choosing the languages needs no torch."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from desktop_mt.errors import UserError
from desktop_mt.search.settings import SearchSettings
from desktop_mt.store.catalogue import Catalogue, Route
from desktop_mt.text.detection import detect_language
from desktop_mt.text.languages import Direction, language_name
from desktop_mt.translation.glossary import Glossary

if TYPE_CHECKING:
    from desktop_mt.translation.engine import Engine
    from desktop_mt.translation.translator import Translator


def choose_direction(
    catalogue: Catalogue,
    text: str,
    source: str | None,
    target: str | None,
    model: str | None,
    *,
    may_swap: bool = False,
) -> Direction:
    """Fill in the languages that were not given, from the text and the installed models.

    With `may_swap`, text that is already in the target language is translated the other way.
    """
    if source and target:
        return Direction(source, target)
    able = catalogue.find(model).directions if model else sorted(catalogue.directions())
    if source is None:
        sources = {direction.source for direction in able}
        fitting = [direction for direction in able if target in (None, direction.target)]
        if not any(character.isalpha() for character in text[:10_000]) and fitting:
            return fitting[0]
        source = detect_language(text, sources or {"de", "en"}, target)
        if source == target and may_swap:
            target = None
        if source == target and fitting and len(text.split()) < 4:
            source = detect_language(text, {direction.source for direction in fitting})
        if source == target:
            raise UserError(
                f"This text is already in {language_name(source)}. "
                "Choose another target language, or name the source language."
            )
        if sources and source not in sources:
            raise UserError(
                f"This text looks like {language_name(source)}, and "
                f"{f'“{model}” does not translate' if model else 'no installed model translates'} "
                "that. Add a model for it, or name the source language."
            )
    targets = [direction.target for direction in able if direction.source == source]
    usual = "de" if source == "en" else "en"
    return Direction(source, target or (targets[0] if targets and usual not in targets else usual))


def make_translator(
    route: Route,
    load: "Callable[[Path], Engine]",
    settings: SearchSettings,
    terms: list[tuple[str, str]],
    memory: Callable[[str], str | None],
) -> "Translator":
    """`terms` pair the route's first language with its last."""
    from desktop_mt.translation.translator import Translator  # imports torch

    *before, (entry, direction) = route
    first_leg = None
    if before:
        # Terms are put in place on the way into English, and then held on the way out.
        ((first, there),) = before
        first_leg = Translator(load(first.folder), there, settings, Glossary(terms, there))
        terms = [(translation, translation) for _, translation in terms]
    return Translator(
        load(entry.folder), direction, settings, Glossary(terms, direction), memory, first_leg
    )
