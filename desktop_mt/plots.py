"""The figures that the window and the commands share. Labels are never parsed as maths."""

import logging
import math
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from matplotlib import font_manager
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure

from desktop_mt.atomic import replacing
from desktop_mt.colours import LIGHT, Colours
from desktop_mt.errors import UserError
from desktop_mt.results import AttentionGrid

DPI = 96
"""Sizes here are in the pixels of a screen at 100%."""
FORMATS = ("png", "svg", "pdf")
SMALLEST_CELL, LARGEST_CELL = 14, 34
LONGEST_LABEL = 22
_FALLBACK_FONTS = (
    "Noto Sans CJK SC", "Noto Sans CJK JP", "Microsoft YaHei", "PingFang SC", "Hiragino Sans GB",
    "WenQuanYi Zen Hei", "Droid Sans Fallback", "Arial Unicode MS", "Segoe UI Symbol",
)  # fmt: skip

logging.getLogger("matplotlib").setLevel(logging.ERROR)


class Plot(NamedTuple):
    figure: Figure
    boxes: list[tuple[float, float, float, float]]
    """Left, top, width and height of each grid's cells."""


@cache
def _fonts() -> list[str]:
    installed = {font.name for font in font_manager.fontManager.ttflist}
    return ["DejaVu Sans", *(name for name in _FALLBACK_FONTS if name in installed)]


def _text(figure: Figure, x: float, y: float, text: str, **style: Any) -> None:
    """At pixels from the top left."""
    width, height = figure.get_size_inches() * DPI
    family = _fonts()[: 1 if text.isascii() else None]
    figure.text(x / width, 1 - y / height, text, parse_math=False, family=family, **style)


def _figure(width: float, height: float, colours: Colours) -> Figure:
    return Figure((width / DPI, height / DPI), DPI, facecolor=colours.base)


def _shades(colours: Colours) -> LinearSegmentedColormap:
    return LinearSegmentedColormap.from_list("", [colours.well, colours.accent, colours.peak])


def _cells(figure: Figure, box: Sequence[float]) -> Axes:
    (width, height), (left, top, across, down) = figure.get_size_inches() * DPI, box
    axes = figure.add_axes((left / width, 1 - (top + down) / height, across / width, down / height))
    axes.set_axis_off()
    return axes


def attention_plot(
    grid: AttentionGrid,
    colours: Colours = LIGHT,
    room: tuple[float, float] = (900, 900),
    zoom: float = 1,
) -> Plot:
    """Fills the room if it can, and grows past it rather than become illegible."""
    rows, columns = (
        [
            t.label if len(t.label) <= LONGEST_LABEL else t.label[: LONGEST_LABEL - 1] + "…"
            for t in tokens
        ]
        for tokens in (grid.rows, grid.columns)
    )

    def length(label: str) -> float:
        return sum(
            12 if ord(letter) > 0x2E80 else 8.4 if letter.isupper() else 6.9 for letter in label
        )

    left, top = 16 + max(map(length, rows)), 18 + 0.71 * max(map(length, columns))
    right = max(10, 0.71 * length(columns[-1]), 0.71 * max(map(length, columns[-4:])) - 30)
    down = np.clip((room[1] - top - 6) / len(rows), SMALLEST_CELL, LARGEST_CELL)
    across = np.clip((room[0] - left - right) / len(columns), SMALLEST_CELL + 3, 1.7 * down)
    left, top, right, down, across = (
        zoom * float(size) for size in (left, top, right, down, across)
    )
    box = left, top, across * len(columns), down * len(rows)
    figure = _figure(left + box[2] + right, top + box[3] + 5 * zoom, colours)
    axes = _cells(figure, box)
    axes.pcolormesh(grid.weights[::-1], cmap=_shades(colours), vmin=0, vmax=1)
    axes.hlines(range(len(rows) + 1), 0, len(columns), colours.base, linewidth=0.75)
    axes.vlines(range(len(columns) + 1), 0, len(rows), colours.base, linewidth=0.75)
    style: dict[str, Any] = {"color": colours.text, "size": 8.5 * zoom, "va": "center"}
    for index, label in enumerate(rows):
        _text(figure, left - 6, top + (index + 0.5) * down, label, ha="right", **style)
    for index, label in enumerate(columns):
        x, y = left + (index + 0.4) * across, top - 7 * zoom
        _text(figure, x, y, label, rotation=45, rotation_mode="anchor", **style)
    return Plot(figure, [box])


def small_multiples(
    grids: Sequence[AttentionGrid],
    per_row: int,
    colours: Colours = LIGHT,
    width: float = 900,
    zoom: float = 1,
) -> Plot:
    """One small grid for each head, with a row of them for each layer."""
    left, top, gap = 58, 22, 6
    side = max(48.0, min(160.0, (width - left - 4) / per_row - gap)) * zoom
    boxes = [
        (left + index % per_row * (side + gap), top + index // per_row * (side + gap), side, side)
        for index in range(len(grids))
    ]
    height = top + math.ceil(len(grids) / per_row) * (side + gap)
    figure = _figure(left + per_row * (side + gap), height, colours)
    # One set of axes for them all, since each further set costs 10 ms.
    axes, shades = _cells(figure, (0, 0, *figure.get_size_inches() * DPI)), _shades(colours)
    for grid, (x, y, *_) in zip(grids, boxes, strict=True):
        image = shades(np.sqrt(grid.weights), bytes=True)
        axes.imshow(
            image, extent=(x, x + side, y + side, y), interpolation="nearest", aspect="auto"
        )
    axes.set(xlim=(0, left + per_row * (side + gap)), ylim=(height, 0))
    style = {"color": colours.muted, "size": 8, "va": "center"}
    for head, (x, *_) in enumerate(boxes[:per_row]):
        _text(figure, x + side / 2, 11, f"Head {head + 1}", ha="center", **style)
    for layer, (_, y, *_) in enumerate(boxes[::per_row]):
        _text(figure, left - 7, y + side / 2, f"Layer {layer + 1}", ha="right", **style)
    return Plot(figure, boxes)


def curves(
    lines: Mapping[str, Sequence[tuple[float, float]]],
    labels: tuple[str, str],
    colours: Colours = LIGHT,
    size: tuple[float, float] = (640, 380),
) -> Figure:
    figure = _figure(*size, colours)
    axes = figure.add_axes(
        (48 / size[0], 38 / size[1], 1 - 58 / size[0], 1 - 62 / size[1]), facecolor="none"
    )
    for (name, points), colour in zip(lines.items(), colours.series, strict=False):
        if points:
            marker = "o" if len(points) < 25 else ""
            axes.plot(
                *zip(*points, strict=True), label=name, color=colour, marker=marker, markersize=3
            )
    axes.set_xlabel(labels[0], color=colours.muted, size=8.5)
    axes.set_ylabel(labels[1], color=colours.muted, size=8.5)
    axes.tick_params(colors=colours.muted, labelsize=8, length=0)
    axes.locator_params(nbins=5)
    axes.spines[:].set_visible(False)
    axes.grid(axis="y", color=colours.border)
    if any(lines.values()):
        axes.legend(
            frameon=False,
            labelcolor=colours.text,
            fontsize=8.5,
            loc="lower right",
            bbox_to_anchor=(1, 1),
            borderaxespad=0,
            ncols=len(lines),
        )
    return figure


@contextmanager
def _quiet() -> Iterator[None]:
    with warnings.catch_warnings():  # the warning would name the user's characters
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        yield


def rasterise(figure: Figure, scale: float) -> np.ndarray:
    """As [row, column, RGBA]."""
    figure.set_dpi(DPI * scale)
    canvas = FigureCanvasAgg(figure)
    with _quiet():
        canvas.draw()
    return np.asarray(canvas.buffer_rgba())


def save_figure(figure: Figure, path: Path) -> None:
    kind = path.suffix.lower().removeprefix(".")
    if kind not in FORMATS:
        raise UserError(f"A plot can be saved as PNG, SVG or PDF, and {path.name} is none of them.")
    with replacing(path) as draft, _quiet():
        figure.savefig(draft, format=kind, dpi=2 * DPI)
