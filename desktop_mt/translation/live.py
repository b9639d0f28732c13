"""Translation as you type: keeps models loaded, and reuses the sentences that have not changed."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

from desktop_mt.errors import UserError
from desktop_mt.monitor import Monitor
from desktop_mt.results import Sentence, Translation
from desktop_mt.search.settings import SearchSettings
from desktop_mt.store.catalogue import Catalogue
from desktop_mt.store.pairs import PairStore
from desktop_mt.text.languages import Direction
from desktop_mt.translation.memory import Memory
from desktop_mt.translation.routing import choose_direction, make_translator

if TYPE_CHECKING:
    from desktop_mt.translation.engine import Engine
    from desktop_mt.translation.translator import Translator

LONGEST_TEXT = 1_000_000
REMEMBERED = 300
"""Sentences kept besides those of the present text, so that undoing an edit costs nothing."""


@dataclass(frozen=True)
class Choices:
    source: str | None
    target: str
    model: str | None
    search: SearchSettings
    revision: int
    """Goes up whenever the models, the glossary or the memory change."""


@dataclass(frozen=True)
class Outcome:
    translation: Translation
    direction: Direction
    model: str
    done: float


def _load_engine(folder: Path) -> "Engine":
    from desktop_mt.translation.engine import Engine  # imports torch

    return Engine.load(folder)


class LiveTranslator:
    """Belongs to one thread."""

    def __init__(self) -> None:
        self._catalogue = Catalogue()
        self._engine = lru_cache(maxsize=3)(_load_engine)
        self.translator = lru_cache(maxsize=6)(self._translator)
        self.memory = lru_cache(maxsize=2)(self._memory)
        self._known: dict[str, Sentence] = {}
        self._known_by: Translator | None = None

    def _memory(self, direction: Direction, _revision: int) -> Memory:
        return Memory(PairStore("memory").pairs(direction))

    def _translator(self, direction: Direction, choices: Choices) -> "Translator":
        able = [e.name for e in self._catalogue.entries() if direction in e.directions]
        route = self._catalogue.route(direction, choices.model if choices.model in able else None)
        terms, memory = (
            PairStore("glossary").pairs(direction),
            self.memory(direction, choices.revision),
        )
        return make_translator(route, self._engine, choices.search, terms, memory.exact)

    def direction(self, text: str, choices: Choices) -> Direction:
        source, target = choices.source, choices.target
        return choose_direction(self._catalogue, text, source, target, None, may_swap=True)

    def translate(self, text: str, choices: Choices, monitor: Monitor) -> Iterator[Outcome]:
        """Longer and longer beginnings of the translation, then the whole."""
        if len(text) > LONGEST_TEXT:
            raise UserError(
                f"The editor translates up to {LONGEST_TEXT:,} characters. Open longer "
                f"texts as a document."
            )
        direction = self.direction(text, choices)
        translator = self.translator(direction, choices)
        legs = filter(None, (translator.first_leg, translator))
        model = " + ".join(leg.engine.model.manifest.name for leg in legs)
        spans = translator.split(text)
        sources = dict.fromkeys(text[start:end] for start, end in spans)
        old = self._known if translator is self._known_by else {}
        spare = [source for source in old if source not in sources][-REMEMBERED:]
        known = {source: old[source] for source in (*spare, *sources) if source in old}
        self._known, self._known_by = known, translator
        missing = [source for source in sources if source not in known]
        first, size = 0, 8
        while first + size < len(missing):
            chunk = missing[first : first + size]
            known |= translator.sentences(chunk, monitor, {*chunk})
            first, size = first + size, min(4 * size, 512)
            yield Outcome(
                translator.assemble(text, spans, known), direction, model, first / len(missing)
            )
        known |= translator.sentences(missing[first:], monitor, {*missing[first:]})
        yield Outcome(translator.assemble(text, spans, known), direction, model, 1)

    def rest(self) -> None:
        """Give back the memory that was kept at hand for the next request."""
        from desktop_mt import machine  # imports torch

        machine.return_freed_memory()

    def prefer(self, sentence: Sentence) -> None:
        """Keep the user's choice of translation for as long as its sentence stays."""
        self._known[sentence.source] = sentence

    def with_model(self, direction: Direction, choices: Choices, model: str) -> "Translator":
        """For comparing models, so without the user's stored translations."""
        translator = self.translator(direction, replace(choices, model=model))
        return replace(translator, memory=lambda _: None)
