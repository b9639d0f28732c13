"""Ties a search's tokens to the characters and words of the two texts."""

from collections.abc import Mapping, Sequence
from functools import partial

import numpy as np

from desktop_mt.results import (
    Alignment,
    Recording,
    Sentence,
    Span,
    Token,
    membership,
    normalise_rows,
)
from desktop_mt.search.beam import Hypothesis
from desktop_mt.text.marks import TERM_END, TERM_MEANS, TERM_START
from desktop_mt.text.rewriting import Edit, Rewritten
from desktop_mt.text.tokenizer import SPACE
from desktop_mt.text.words import word_spans
from desktop_mt.translation.preparation import Prepared

_SHOWN = {TERM_START: "[", TERM_MEANS: "=", TERM_END: "]", "</s>": "<end>"}


def finish(prepared: Prepared, hypothesis: Hypothesis) -> Sentence:
    """The finished sentence for a hypothesis, with its recording if the search kept one."""
    output, spans = prepared.tokenizer.decode(hypothesis.tokens)
    restored = prepared.restore(output)
    if hypothesis.trace is None:
        return Sentence(prepared.source, restored.text)
    recording = _record(prepared, hypothesis, restored, spans)
    alignment = align(recording)
    emphasis = [
        restored.to_original(alignment.target_words[word])
        for word, link in enumerate(alignment.links)
        if any(start <= alignment.source_words[link][0] < end for start, end in prepared.emphasised)
    ]
    if emphasis:
        restored = prepared.restore(output, emphasis)
        recording = _record(prepared, hypothesis, restored, spans)
        alignment = align(recording)
    return Sentence(prepared.source, restored.text, "model", recording, alignment)


def _record(
    prepared: Prepared, hypothesis: Hypothesis, restored: Rewritten, spans: list[Span]
) -> Recording:
    assert hypothesis.trace is not None
    tokenizer, source = prepared.tokenizer, prepared.source
    prefix = tokenizer.config.prefixes.get(str(prepared.direction), ())
    ids, offsets = tokenizer.split_source(prepared.input.text)
    source_ids = [*prefix, *ids, tokenizer.config.end]
    source_spans = [
        *[(0, 0)] * len(prefix),
        *map(prepared.input.to_original, offsets),
        (len(source), len(source)),
    ]
    source_label = partial(_label, tokenizer.source_pieces, prepared.stand_ins)
    label = partial(_label, tokenizer.target_pieces, prepared.stand_ins)
    return Recording(
        source,
        restored.text,
        _tokens(source, [*map(source_label, source_ids)], source_spans),
        _tokens(
            restored.text, [*map(label, hypothesis.tokens)], [*map(restored.from_original, spans)]
        ),
        source_ids,
        hypothesis.tokens,
        hypothesis.trace,
        label,
    )


def _label(pieces: Sequence[str], stand_ins: Mapping[str, Edit], token: int) -> str:
    """A word's first piece as it is, a later piece after a dot, and a bare space made visible."""
    piece = pieces[token] if token < len(pieces) else "<unused>"
    if piece in stand_ins:
        return stand_ins[piece].text
    if piece.startswith(SPACE):
        return piece[1:] or "␣"
    return _SHOWN.get(piece) or ("·" + piece if piece[:1].isalnum() else piece)


def _tokens(text: str, labels: list[str], spans: list[Span]) -> tuple[Token, ...]:
    return tuple(
        Token(label, end - len(text[start:end].lstrip()), end)
        for label, (start, end) in zip(labels, spans, strict=True)
    )


def align(recording: Recording) -> Alignment:
    source_words, target_words = word_spans(recording.source), word_spans(recording.target)
    rows = membership(target_words, recording.target_tokens)
    confidence = np.where(rows > 0, recording.trace.probabilities, np.float32(1)).min(axis=1)
    weights, attention = None, recording.attention
    if attention is not None:
        columns = membership(source_words, recording.source_tokens)
        weights = normalise_rows(rows @ attention @ columns.T)
        # A source word that many words look at tells less about each of them.
        weights = normalise_rows(weights / np.sqrt(weights.sum(axis=0) + 1e-9))
    return Alignment(source_words, target_words, weights, confidence)


def through(first: Sentence, second: Sentence) -> Sentence:
    """One sentence for two translations in a row. Its recording is the second search."""
    one, two, alignment = first.alignment, second.alignment, None
    if one and two:
        weights = None if one.weights is None or two.weights is None else two.weights @ one.weights
        alignment = Alignment(one.source_words, two.target_words, weights, two.confidence)
    return Sentence(first.source, second.text, second.origin, second.recording, alignment)
