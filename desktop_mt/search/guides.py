"""Rules that choose one sentence's continuations in place of the plain best-first choice.

A hypothesis is given to a guide as a string with one character for each token id, so that the
search for a phrase in it is one call.
"""

import math
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import zip_longest
from typing import NamedTuple, Protocol


def as_string(tokens: Iterable[int]) -> str:
    return "".join(map(chr, tokens))


class Live(NamedTuple):
    """A hypothesis in the beam."""

    place: int
    tokens: str
    score: float
    best: list[tuple[int, float]]
    """Its likeliest next tokens, with their log-probabilities."""
    log_probability: Callable[[int], float]


class Proposal(NamedTuple):
    score: float
    parent: int
    token: int


class Guide(Protocol):
    @property
    def tokens(self) -> Iterable[int]:
        """Tokens that the guide may ask for, which a shortlist must therefore hold."""

    def propose(self, beam: Sequence[Live], end: int) -> list[Proposal]:
        """Continuations, the most wanted first."""


_LOOP = re.compile(r"(?s)(.{2,12})\1$|(.)\2\2$")


@dataclass(frozen=True)
class Constraints:
    """A forced opening, and phrases that must appear (Post and Vilar, 2018)."""

    opening: Sequence[int] = ()
    required: Sequence[tuple[str, ...]] = ()
    """For each phrase, the token strings of which one must appear."""
    forbid_loops: bool = False
    may_follow_opening: Callable[[int], bool] = lambda _: True

    @property
    def tokens(self) -> Iterable[int]:
        return [*self.opening, *(ord(t) for forms in self.required for t in "".join(forms))]

    def propose(self, beam: Sequence[Live], end: int) -> list[Proposal]:
        banks: dict[int, list[Proposal]] = defaultdict(list)
        for live in beam:
            for token in self._options(live, end):
                proposal = Proposal(live.score + live.log_probability(token), live.place, token)
                banks[self._progress(live.tokens + chr(token))].append(proposal)
        # The beam is shared out among the degrees of progress, the furthest first.
        ranked = [sorted(banks[progress], reverse=True) for progress in sorted(banks, reverse=True)]
        return [proposal for row in zip_longest(*ranked) for proposal in row if proposal]

    def _options(self, live: Live, end: int) -> set[int]:
        if len(live.tokens) < len(self.opening):
            return {self.opening[len(live.tokens)]}
        options = {token for token, _ in live.best}
        if self.opening and len(live.tokens) == len(self.opening):
            options = {*filter(self.may_follow_opening, options)} or options
        if self.forbid_loops:
            options = {t for t in options if not _LOOP.search(live.tokens[-24:] + chr(t))}
        if unmet := self._unmet(live.tokens):
            # A hypothesis with nothing left to say would only ramble: it may add phrases, no more.
            options = set() if live.best[0][0] == end else options - {end}
            options |= {ord(form[_begun(live.tokens, form)]) for forms in unmet for form in forms}
        return options

    def _unmet(self, tokens: str) -> list[tuple[str, ...]]:
        return [forms for forms in self.required if not any(form in tokens for form in forms)]

    def _progress(self, tokens: str) -> int:
        unmet = self._unmet(tokens)
        begun = any(_begun(tokens, form) for forms in unmet for form in forms)
        return begun - 2 * len(unmet)


def _begun(tokens: str, phrase: str) -> int:
    """How many of the phrase's first tokens the hypothesis ends with."""
    if phrase[0] not in tokens[-len(phrase) :]:
        return 0
    return next(n for n in range(len(phrase) - 1, -1, -1) if tokens.endswith(phrase[:n]))


@dataclass(frozen=True)
class OneWord:
    """Ends each hypothesis where its first word ends."""

    continues_word: Callable[[int], bool]
    tokens: Iterable[int] = ()

    def propose(self, beam: Sequence[Live], end: int) -> list[Proposal]:
        proposals = []
        for live in beam:
            ending = 0.0
            for token, log_probability in live.best:
                if token != end and (not live.tokens or self.continues_word(token)):
                    proposals.append(Proposal(live.score + log_probability, live.place, token))
                elif live.tokens:
                    ending += math.exp(log_probability)
            if ending:
                proposals.append(Proposal(live.score + math.log(ending), live.place, end))
        return sorted(proposals, reverse=True)
