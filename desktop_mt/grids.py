"""Attention as labelled grids, for the plots and the exports."""

from collections.abc import Sequence

import numpy as np

from desktop_mt.results import (
    AllAttention,
    AttentionGrid,
    AttentionKind,
    Matrix,
    Recording,
    Token,
    membership,
    normalise_rows,
)
from desktop_mt.text.words import word_and_sign_spans


def default_grid(recording: Recording, *, words: bool) -> AttentionGrid | None:
    """The grid that reads as an alignment. None for a model without attention."""
    if (weights := recording.attention) is None:
        return None
    grid = AttentionGrid(recording.target_tokens, recording.source_tokens, weights)
    return _by_words(grid, recording.target, recording.source, keep_rest=False) if words else grid


def head_grid(
    recording: Recording,
    attention: AllAttention,
    kind: AttentionKind,
    layer: int,
    head: int | None,
    *,
    words: bool,
) -> AttentionGrid:
    """One head as it is, or the mean of a layer's heads."""
    weights = attention[kind][layer].mean(axis=0) if head is None else attention[kind][layer, head]
    source, target = (
        (recording.source_tokens, recording.source),
        (recording.target_tokens, recording.target),
    )
    # The decoder reads, at each step, the token that it wrote the step before.
    read = (Token("<start>", 0, 0), *recording.target_tokens[:-1]), recording.target
    rows, columns = {
        "cross": (target, source),
        "encoder": (source, source),
        "decoder": (target, read),
    }[kind]
    title = f"Layer {layer + 1}" + ("" if head is None else f", head {head + 1}")
    grid = AttentionGrid(rows[0], columns[0], weights, title)
    return _by_words(grid, rows[1], columns[1], keep_rest=True) if words else grid


def _by_words(
    grid: AttentionGrid, row_text: str, column_text: str, *, keep_rest: bool
) -> AttentionGrid:
    rows, to_rows = _words(row_text, grid.rows)
    columns, to_columns = _words(column_text, grid.columns)
    if not rows or not columns:
        return grid
    if keep_rest:  # what a head gives to tokens that are no text is part of what it does
        columns = [*columns, Token("<other>", 0, 0)]
        to_columns = np.vstack([to_columns, to_columns.sum(axis=0) == 0]).astype(np.float32)
    shared = to_columns / np.maximum(to_columns.sum(axis=0), 1)
    return AttentionGrid(
        rows, columns, normalise_rows(to_rows @ grid.weights @ shared.T), grid.title
    )


def _words(text: str, tokens: Sequence[Token]) -> tuple[list[Token], Matrix]:
    spans = word_and_sign_spans(text)
    return [Token(text[start:end], start, end) for start, end in spans], membership(spans, tokens)


def as_rows(grid: AttentionGrid) -> list[list[object]]:
    """A table with the labels in its first row and column."""
    rows = zip(grid.rows, grid.weights.astype(float).round(6).tolist(), strict=True)
    return [
        [grid.title, *(token.label for token in grid.columns)],
        *([t.label, *row] for t, row in rows),
    ]
