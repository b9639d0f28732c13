"""Standard input, messages and progress bars."""

import os
import queue
import sys
import threading
from argparse import Namespace
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, nullcontext, suppress
from pathlib import Path

from desktop_mt.errors import UserError
from desktop_mt.monitor import Monitor
from desktop_mt.text.decoding import decode_text
from desktop_mt.text.languages import language_code

LARGEST_INPUT = 100 << 20
LINES_AT_ONCE = 4000


def say(message: str) -> None:
    print(message, file=sys.stderr)


def languages(arguments: Namespace) -> tuple[str | None, str | None]:
    source, target = (
        None if label in (None, "auto") else language_code(label)
        for label in (arguments.source, arguments.target)
    )
    return source, target


@contextmanager
def progress(label: str) -> Iterator[Monitor]:
    """A bar on a terminal. Leaving the block also stops the workers, as Ctrl-C needs."""
    with ExitStack() as stack:
        monitor = Monitor()
        if sys.stderr.isatty():
            from tqdm import tqdm

            layout = "{desc} {percentage:3.0f}% {bar} {remaining} left"
            bar = stack.enter_context(
                tqdm(desc=label, total=1, leave=False, delay=1, bar_format=layout)
            )
            monitor = Monitor(lambda fraction: bar.update(min(fraction, 1) - bar.n))
        stack.callback(monitor.cancel)
        yield monitor


def read_input(path: Path | None) -> str:
    name = path.name if path else "The input"
    with path.open("rb") if path else nullcontext(sys.stdin.buffer) as file:
        data = file.read(LARGEST_INPUT + 1)
    return decode_text(_within_limit(data, name), name)


def _within_limit(data: bytes, name: str) -> bytes:
    if len(data) > LARGEST_INPUT:
        raise UserError(f"{name} is over the limit of {LARGEST_INPUT >> 20} MB. Split it.")
    return data


def as_lines(text: str) -> list[str]:
    return [line.removesuffix("\r") for line in text.removesuffix("\n").split("\n")] if text else []


def line_batches(path: Path | None) -> Iterator[list[str]]:
    """Whatever lines have arrived: a pipe gets answers at once, and a file gets big batches."""
    for text in [read_input(path)] if path else _arriving():
        lines = as_lines(text)
        for first in range(0, len(lines), LINES_AT_ONCE):
            yield lines[first : first + LINES_AT_ONCE]


def _arriving() -> Iterator[str]:
    blocks: queue.Queue[bytes] = queue.Queue(16)

    def read() -> None:
        while block := os.read(sys.stdin.fileno(), 1 << 16):
            blocks.put(block)
        blocks.put(b"")

    threading.Thread(target=read, daemon=True).start()
    pending, ended = b"", False
    while not ended:
        parts = [blocks.get()]
        with suppress(queue.Empty):
            while parts[-1] and len(parts) < 16:
                parts.append(blocks.get(timeout=0.001))
        pending, ended = _within_limit(pending + b"".join(parts), "A line"), not parts[-1]
        # In UTF-16 a line does not end at a byte of its own, so such input is read to its end.
        cut = len(pending) if ended else 0 if b"\0" in pending[:4] else pending.rfind(b"\n") + 1
        if cut:
            yield decode_text(pending[:cut], "The input")
            pending = pending[cut:]


def print_table(rows: Sequence[Sequence[str]]) -> None:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        print(
            "  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)).rstrip()
        )
