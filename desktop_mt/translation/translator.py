"""Text in, translation out."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

from desktop_mt.monitor import Monitor
from desktop_mt.results import Placed, Sentence, Span, Translation
from desktop_mt.search.beam import Hypothesis, Problem
from desktop_mt.search.guides import Constraints, as_string
from desktop_mt.search.settings import SearchSettings
from desktop_mt.text.languages import WITHOUT_SPACES, Direction
from desktop_mt.text.rewriting import Edit
from desktop_mt.text.sentences import blocks, sentence_spans
from desktop_mt.text.tokenizer import SPACE
from desktop_mt.translation.engine import Engine
from desktop_mt.translation.glossary import Glossary
from desktop_mt.translation.omissions import checked_search
from desktop_mt.translation.preparation import Prepared
from desktop_mt.translation.recording import finish, through

CONSTRAINED_BEAM = 8
"""Constraints share the beam out among degrees of progress, so they need this many places."""
MOST_REQUIRED = 24


@dataclass(frozen=True)
class Translator:
    """Translates in one direction, with one user's settings, terms and stored translations."""

    engine: Engine
    direction: Direction
    settings: SearchSettings = SearchSettings()  # noqa: RUF009 - frozen
    glossary: Glossary | None = None
    memory: Callable[[str], str | None] = lambda _: None
    first_leg: "Translator | None" = None
    """Set when the text must go through English first."""

    @property
    def languages(self) -> Direction:
        return Direction((self.first_leg or self).direction.source, self.direction.target)

    def split(self, text: str) -> list[Span]:
        return [
            (offset + start, offset + end)
            for offset, stop in blocks(text)
            for start, end in self._split_block(text[offset:stop])
        ]

    def _split_block(self, block: str) -> Sequence[Span]:
        spans = sentence_spans(block, self.languages.source)
        return [(0, len(block))] if len(spans) > 1 and self.memory(block) else spans

    def assemble(
        self, text: str, spans: Iterable[Span], known: Mapping[str, Sentence]
    ) -> Translation:
        """Put translated sentences between the text's own layout, as far as they are known."""
        parts: list[str] = []
        placed: list[Placed] = []
        done = length = 0
        for start, end in spans:
            sentence, gap = known.get(text[start:end]), text[done:start]
            if sentence is None:
                return Translation(text, "".join(parts), placed)
            if placed and not gap and self.languages.source in WITHOUT_SPACES:
                gap = "" if self.languages.target in WITHOUT_SPACES else " "
            placed.append(Placed(sentence, start, length + len(gap)))
            parts += [gap, sentence.text]
            done, length = end, length + len(gap) + len(sentence.text)
        return Translation(text, "".join([*parts, text[done:]]), placed)

    def translate(
        self, texts: Sequence[str], monitor: Monitor | None = None, record: Collection[int] = ()
    ) -> list[Translation]:
        """Translate texts together. `record` lists those whose searches are wanted too."""
        spans = [self.split(text) for text in texts]
        sources = [
            [text[slice(*span)] for span in own] for text, own in zip(texts, spans, strict=True)
        ]
        recorded = {source for index in record for source in sources[index]}
        known = self.sentences([s for own in sources for s in own], monitor or Monitor(), recorded)
        return [self.assemble(text, own, known) for text, own in zip(texts, spans, strict=True)]

    def sentences(
        self, sources: Iterable[str], monitor: Monitor, record: Collection[str] = ()
    ) -> dict[str, Sentence]:
        stored = {source: self.memory(source) for source in dict.fromkeys(sources)}
        known = {s: Sentence(s, text, "memory") for s, text in stored.items() if text is not None}
        fresh = [source for source in stored if source not in known]
        if self.first_leg is None:
            return known | self._decode(fresh, monitor, record)
        first = self.first_leg.sentences(fresh, monitor.part(0, 0.5), record)
        english = [sentence.text for sentence in first.values()]
        second = self._decode(english, monitor.part(0.5, 1), {*english} if record else ())
        return known | {source: through(one, second[one.text]) for source, one in first.items()}

    def prepare(
        self, source: str, hidden: Sequence[Edit] = (), *, hinted: bool = False
    ) -> Prepared:
        terms = self.glossary.find(source) if self.glossary else []
        return Prepared(source, self.direction, self.engine.tokenizer, terms, hidden, hinted=hinted)

    def problem(self, prepared: Prepared) -> Problem:
        text, direction = prepared.input.text, str(self.direction)
        return self.engine.problem(self.engine.tokenizer.encode_source(text, direction))

    def _decode(
        self, sources: Sequence[str], monitor: Monitor, record: Collection[str]
    ) -> dict[str, Sentence]:
        known: dict[str, Sentence] = {}
        batch = []
        for source in sources:
            monitor.check()
            if (prepared := self.prepare(source)).has_words:
                batch.append(prepared)
            else:
                known[source] = Sentence(source, prepared.without_the_model(), "unchanged")
        found = self.search(batch, monitor, record=bool(record) or any(p.emphasised for p in batch))
        for prepared, (best, *_) in found:
            wanted = prepared.source in record or prepared.emphasised
            known[prepared.source] = finish(prepared, best if wanted else best._replace(trace=None))
        return known

    def search(
        self,
        batch: Sequence[Prepared],
        monitor: Monitor,
        *,
        record: bool,
        wanted: int = 1,
        opening: Sequence[int] = (),
    ) -> list[tuple[Prepared, list[Hypothesis]]]:
        """Decode freely, again with hints where a term is missing, and at last under constraints
        where something is still lost or loops."""
        rules = self.engine.rules(self.direction.target, self.settings, record=record)
        rules = replace(rules, wanted=wanted, beam=max(rules.beam, wanted))
        wide = replace(rules, beam=max(rules.beam, CONSTRAINED_BEAM))
        free = Constraints(opening, may_follow_opening=self.ends_word)
        problems = [self._opened(prepared, free) for prepared in batch]
        sources = [prepared.input.text for prepared in batch]
        results = checked_search(
            self.engine, self.direction, sources, problems, rules, monitor.part(0, 0.9)
        )
        found = list(zip(batch, results, strict=True))
        for mend, own_rules, part in (
            (self._with_hints, rules, monitor.part(0.9, 0.95)),
            (self._with_constraints, wide, monitor.part(0.95, 1)),
        ):
            retries = {
                index: retry
                for index, (prepared, (best, *_)) in enumerate(found)
                if (retry := mend(prepared, best, free))
            }
            again = self.engine.search([p for _, p in retries.values()], own_rules, part)
            for (index, (prepared, _)), hypotheses in zip(retries.items(), again, strict=True):
                found[index] = prepared, hypotheses
        return found

    def _with_hints(
        self, prepared: Prepared, best: Hypothesis, free: Constraints
    ) -> tuple[Prepared, Problem] | None:
        """A hint disturbs the words around it, so a sentence that has its terms gets none."""
        tokenizer = self.engine.tokenizer
        if not (prepared.terms and tokenizer.config.knows_marks):
            return None
        if not prepared.lacks_a_term(tokenizer.decode(best.tokens)[0]):
            return None
        prepared = self.prepare(prepared.source, hinted=True)
        return prepared, self._opened(prepared, free)

    def _with_constraints(
        self, prepared: Prepared, best: Hypothesis, free: Constraints
    ) -> tuple[Prepared, Problem] | None:
        tokenizer = self.engine.tokenizer
        if tokenizer.config.kind == "words":
            return None  # the textbook baseline is shown as it is
        output, _ = tokenizer.decode(best.tokens)
        lost = [] if free.opening else prepared.lost_numbers(output)
        loops = best.tokens[-1] != tokenizer.config.end or prepared.loops(output)
        if not (lost or loops or prepared.lacks_something(output) or not output.strip()):
            return None
        if lost:  # hide them all, or the second try might lose another
            numbers = prepared.lost_numbers("")
            prepared = self.prepare(prepared.source, numbers, hinted=prepared.hinted)
        phrases = [*(term.translation for term in prepared.terms), *prepared.stand_ins]
        required = [forms for phrase in dict.fromkeys(phrases) if (forms := self._forms(phrase))]
        constraints = replace(free, required=required[:MOST_REQUIRED], forbid_loops=loops)
        return prepared, self._guided(prepared, constraints)

    def _opened(self, prepared: Prepared, free: Constraints) -> Problem:
        return self._guided(prepared, free) if free.opening else self.problem(prepared)

    def _guided(self, prepared: Prepared, constraints: Constraints) -> Problem:
        problem = self.problem(prepared)
        forced = len(constraints.opening) + sum(len(forms[0]) for forms in constraints.required)
        return Problem(problem.source, problem.limit + forced, constraints)

    def _forms(self, phrase: str) -> tuple[str, ...]:
        """A phrase's tokens, as it is and as it would open a sentence."""
        tokenizer = self.engine.tokenizer
        forms = []
        for text in dict.fromkeys([phrase, phrase[0].upper() + phrase[1:]]):
            tokens = tokenizer.split_target(text)
            if (
                len(phrase) == 1
                and len(tokens) == 2
                and tokenizer.target_pieces[tokens[0]] == SPACE
            ):
                tokens = tokens[1:]  # a placeholder may follow a bracket as well as a space
            if tokens and {*tokens}.isdisjoint(self.engine.banned):
                forms.append(as_string(tokens))
        return tuple(forms)

    def ends_word(self, token: int) -> bool:
        """Whether this token, coming next, would leave the word before it whole."""
        first = self.engine.tokenizer.target_pieces[token][:1]
        return self.direction.target in WITHOUT_SPACES or not (first.isalnum() or first in "-'")
