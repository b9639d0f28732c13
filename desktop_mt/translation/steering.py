"""Questions about a finished sentence: what else it could have been, and what the heads saw."""

from dataclasses import replace

import numpy as np
import torch

from desktop_mt.errors import UserError
from desktop_mt.models.network import AttentionLog, Padded
from desktop_mt.monitor import Monitor
from desktop_mt.results import AllAttention, AttentionKind, Candidate, Recording, Sentence
from desktop_mt.search.beam import Problem
from desktop_mt.search.guides import Constraints, OneWord
from desktop_mt.text.sentences import LONGEST
from desktop_mt.text.words import WORD
from desktop_mt.translation.engine import Engine
from desktop_mt.translation.preparation import Prepared
from desktop_mt.translation.recording import finish, through
from desktop_mt.translation.translator import Translator

ALTERNATIVES = 6
LONGEST_WORD = 8
"""Tokens."""


def word_alternatives(
    translator: Translator, recording: Recording, start: int, monitor: Monitor
) -> list[Candidate]:
    """Other whole words that could begin at this character of the translation."""
    engine, tokens = translator.engine, recording.target_tokens
    first = next((index for index, token in enumerate(tokens) if token.end > start), 0)
    first -= first > 0 and tokens[first - 1].start == tokens[first - 1].end  # a bare space
    rules = engine.rules(translator.direction.target, translator.settings)
    rules = replace(
        rules,
        given=[*rules.given, *recording.target_ids[:first]],
        beam=2 * ALTERNATIVES,
        wanted=ALTERNATIVES + 3,
        length_penalty=0,
    )
    guide = OneWord(lambda token: not translator.ends_word(token))
    (found,) = engine.search([Problem(recording.source_ids, LONGEST_WORD, guide)], rules, monitor)
    present = WORD.match(recording.target, start)
    words: dict[str, float] = {}
    for hypothesis in found:
        word = engine.tokenizer.decode(hypothesis.tokens)[0].strip()
        if WORD.fullmatch(word) and not (present and word == present[0]):
            words.setdefault(word, float(np.exp(hypothesis.score)))
    return [Candidate(*item) for item in words.items()][:ALTERNATIVES]


def sentence_alternatives(translator: Translator, source: str, monitor: Monitor) -> list[Sentence]:
    first, prepared = _last_leg(translator, source, monitor)
    ((prepared, found),) = translator.search([prepared], monitor, record=True, wanted=ALTERNATIVES)
    sound = (
        h for h in found if _is_sound(prepared, translator.engine.tokenizer.decode(h.tokens)[0])
    )
    sentences = {s.text: s for s in (finish(prepared, hypothesis) for hypothesis in sound)}
    return [through(first, sentence) if first else sentence for sentence in sentences.values()]


def continue_from(translator: Translator, source: str, opening: str, monitor: Monitor) -> Sentence:
    """Keep the opening, and decode the rest again."""
    first, prepared = _last_leg(translator, source, monitor)
    tokens = _as_written(prepared, opening)
    ((prepared, found),) = translator.search([prepared], monitor, record=True, opening=tokens)
    sentence = finish(prepared, found[0])
    return through(first, sentence) if first else sentence


def score_translation(translator: Translator, source: str, text: str, monitor: Monitor) -> Sentence:
    """Make the model write exactly this text, to see how likely it finds each token."""
    _, prepared = _last_leg(translator, source, monitor)
    engine = translator.engine
    tokens = [*_as_written(prepared, text), engine.tokenizer.config.end]
    problem = Problem(translator.problem(prepared).source, len(tokens), Constraints(tokens))
    rules = engine.rules(translator.direction.target, translator.settings, record=True)
    rules = replace(rules, beam=1, banned=(), shortlist=None)
    return finish(prepared, engine.search([problem], rules, monitor)[0][0])


@torch.inference_mode()
def all_attention(engine: Engine, recording: Recording) -> AllAttention:
    """Every head of every layer, from one pass over the recorded tokens."""
    log = AttentionLog()
    inputs = [engine.tokenizer.config.start, *recording.target_ids[:-1]]
    source, target = (Padded.of([ids], engine.device) for ids in (recording.source_ids, inputs))
    engine.network(source, target.ids, log=log)
    kinds: dict[AttentionKind, list[torch.Tensor]] = {
        "cross": log.cross,
        "encoder": log.encoder,
        "decoder": log.decoder,
    }
    return {kind: torch.cat(layers).cpu().numpy() for kind, layers in kinds.items() if layers}


def _last_leg(
    translator: Translator, source: str, monitor: Monitor
) -> tuple[Sentence | None, Prepared]:
    if translator.first_leg is None:
        return None, translator.prepare(source)
    first = translator.first_leg.sentences([source], monitor, [source])[source]
    return first, translator.prepare(first.text)


def _is_sound(prepared: Prepared, output: str) -> bool:
    return not (prepared.lacks_something(output) or prepared.lost_numbers(output))


def _as_written(prepared: Prepared, text: str) -> list[int]:
    """The tokens with which the model would have written this text."""
    if len(text) > 3 * LONGEST:
        raise UserError(
            f"That is too long for one sentence: the limit is {3 * LONGEST} characters."
        )
    for mark, span in prepared.stand_ins.items():
        text = text.replace(span.text, mark, 1)
    if prepared.shouted:
        text = text.capitalize()
    return prepared.tokenizer.split_target(" ".join(text.split()))
