"""What is done to a sentence before the model reads it, and undone in what the model writes."""

import unicodedata
from collections.abc import Iterator, Sequence
from itertools import count

import regex

from desktop_mt.results import Span
from desktop_mt.text import numbers
from desktop_mt.text.languages import Direction
from desktop_mt.text.marks import PLACEHOLDERS, term_hint
from desktop_mt.text.protected import protected_spans
from desktop_mt.text.rewriting import Edit, Rewritten, without_overlaps
from desktop_mt.text.tokenizer import Tokenizer
from desktop_mt.text.words import WORD
from desktop_mt.translation.glossary import Term, uses_term

_UNTIDY = regex.compile(r"\s{2,}|[^\S ]|[\u00ad\u200b\ufeff]|\P{M}\p{M}+")
_CAPITALS = regex.compile(r"\b\p{Lu}[\p{Lu}ß]{3,}\b")
_LETTER = regex.compile(r"\p{L}")
_AMOUNT = regex.compile(r"[\p{Sc}%]|\d(?:\.\d{3},|,\d{3}\.)\d")
_MARK = r"\p{Co}"
_REPEAT = regex.compile(r"(?i)\b(\w+(?:\W+\w+){0,5}?)(?:\W+\1\b){2}|(\p{L}{2,10}?)\2{3}")
_DOUBLE = regex.compile(r"(?i)\b(\w{3,})\W+\1\b")


class Prepared:
    """A sentence as the model reads it.

    Protected spans become stand-ins, and words in capitals are lowered. `hidden` are further spans
    to hide, each with the text that it must become. `hinted` shows the model the terms.
    """

    def __init__(
        self,
        source: str,
        direction: Direction,
        tokenizer: Tokenizer,
        terms: Sequence[Term] = (),
        hidden: Sequence[Edit] = (),
        *,
        hinted: bool = False,
    ) -> None:
        self.source, self.direction, self.tokenizer = source, direction, tokenizer
        self.hinted = hinted
        spans = protected_spans(source, direction.source, tokenizer.knows)
        kept = without_overlaps(
            [*(Edit(start, end, source[start:end]) for start, end in spans), *hidden]
        )
        self.terms = [
            t for t in terms if not any(t.start < k.end and k.start < t.end for k in kept)
        ]
        self.free_text = Rewritten(
            source, [Edit(k.start, k.end, " " * (k.end - k.start)) for k in kept]
        ).text
        self.has_words = bool(_LETTER.search(self.free_text))
        self.shouted = (
            self.free_text.replace("ß", "").isupper() and len(_LETTER.findall(self.free_text)) > 3
        )
        self.emphasised = [] if self.shouted else self._emphasised()

        self.stand_ins: dict[str, Edit] = dict(zip(self._marks(), kept, strict=False))
        self.hidden = kept
        edits = [Edit(span.start, span.end, mark) for mark, span in self.stand_ins.items()]
        edits += [Edit(span.start, span.end, "") for span in kept]  # those left without a mark
        edits += self._hints() if hinted else ()
        edits += self._lowered()
        edits += [Edit(m.start(), m.end(), _tidy(m[0])) for m in _UNTIDY.finditer(source)]
        self.input = Rewritten(source, edits)

    def _marks(self) -> Iterator[str]:
        if self.tokenizer.config.knows_marks:
            return iter(PLACEHOLDERS)
        # Other models copy what looks like a product code.
        codes = (f"X{number}Q" for number in count(1))
        return (code for code in codes if code not in self.source)

    def _hints(self) -> Iterator[Edit]:
        """The source word stays, and its translation follows it (Dinu et al., 2019)."""
        for term in self.terms:
            word = self.source[term.start : term.end]
            word = _UNTIDY.sub(
                lambda match: _tidy(match[0]), word.lower() if self.shouted else word
            )
            yield Edit(term.start, term.end, term_hint(word, term.translation))

    def _emphasised(self) -> list[Span]:
        """Ordinary words in capitals. An acronym has a piece of its own, or is no common word."""

        def pieces(word: str) -> int:
            return len(self.tokenizer.split_source(word)[0])

        return [
            match.span()
            for match in _CAPITALS.finditer(self.free_text)
            if min(pieces(match[0].lower()), pieces(match[0].title())) <= len(match[0]) // 4
            and pieces(match[0]) > 1
        ]

    def _lowered(self) -> Iterator[Edit]:
        words = (
            [m.span() for m in WORD.finditer(self.free_text)] if self.shouted else self.emphasised
        )
        for start, end in words:
            word = unicodedata.normalize("NFC", self.source[start:end])
            forms = [word.lower()]
            if self.direction.source == "de":  # capitals hide which words are nouns, and each ß
                nouns_too = word.lower(), word.capitalize()
                forms = [*(form.replace("ss", "ß") for form in nouns_too), *nouns_too]
            likeliest = min(forms, key=lambda form: len(self.tokenizer.split_source(form)[0]))
            yield Edit(start, end, likeliest.capitalize() if start == 0 else likeliest)

    def lost_numbers(self, output: str) -> list[Edit]:
        """The numbers whose digits the output lacks, each as it should have been written."""
        return [
            Edit(*match.span(), numbers.localised(match, self.direction) or match[0])
            for match in numbers.lost_numbers(self.free_text, output)
        ]

    def without_the_model(self) -> str:
        """For text without words. A bare 2.5 may number a section, but 2.5% is a quantity."""
        if not _AMOUNT.search(self.free_text):
            return self.source
        edits = numbers.separator_edits(self.free_text, self.free_text, self.direction)
        return Rewritten(self.source, edits).text

    def lacks_a_term(self, output: str) -> bool:
        return not all(uses_term(output, term.translation, self.direction) for term in self.terms)

    def lacks_something(self, output: str) -> bool:
        return any(mark not in output for mark in self.stand_ins) or self.lacks_a_term(output)

    def loops(self, output: str) -> bool:
        patterns = [_REPEAT, _DOUBLE] if self.source.count(" ") < 3 else [_REPEAT]
        return any(p.search(output) and not p.search(self.source) for p in patterns)

    def restore(self, output: str, emphasis: Sequence[Span] = ()) -> Rewritten:
        """The model's output as the user gets it. `emphasis` are its words to put in capitals."""
        edits, missing = [], dict.fromkeys(self.hidden)
        for match in regex.finditer("|".join([*self.stand_ins, _MARK]), output):
            span = self.stand_ins.get(match[0])
            start = match.start()
            if span is not None and span in missing:
                del missing[span]
                edits.append(Edit(start, match.end(), span.text))
            else:
                edits.append(Edit(start - (output[start - 1 : start] == " "), match.end(), ""))
        edits += numbers.separator_edits(self.free_text, output, self.direction)
        if self.shouted:
            emphasis = [match.span() for match in regex.finditer(r"\p{L}", output)]
        edits += [Edit(*span, output[slice(*span)].upper()) for span in emphasis]
        first = WORD.match(output)
        cased = self.tokenizer.config.kind != "words"
        if cased and first and self.free_text[:1].isupper() and first[0].islower():
            edits.append(Edit(0, 1, output[0].upper()))
        if missing:  # nothing protected is ever lost, even if the model cannot place it
            end = len(output.rstrip(".!?"))
            edits.append(Edit(end, end, "".join(f" {span.text}" for span in missing)))
        return Rewritten(output, edits)


def _tidy(text: str) -> str:
    if text.isspace():
        return " "
    return unicodedata.normalize("NFC", text).strip("\u00ad\u200b\ufeff")
