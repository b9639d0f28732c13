"""What the benchmarks share."""

import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import NamedTuple

import psutil

from desktop_mt.store.catalogue import Catalogue
from desktop_mt.text.languages import Direction
from desktop_mt.translation.engine import Engine

DE_EN = Direction("de", "en")


class Ran(NamedTuple):
    output: str
    seconds: float
    megabytes: float


def bundled(*, exact: bool = False) -> Engine:
    return Engine.load(Catalogue().find("Standard").folder, exact=exact)


def measured(*command: object) -> Ran:
    """Run a program, and note its time and its peak memory."""
    began, peak = time.perf_counter(), 0
    with (
        tempfile.TemporaryFile() as output,
        subprocess.Popen([*map(str, command)], stdout=output) as process,
    ):
        watched = psutil.Process(process.pid)
        while process.poll() is None:
            peak = max(peak, watched.memory_info().rss)
            time.sleep(0.02)
        if process.returncode:
            raise SystemExit(f"{command} failed")
        output.seek(0)
        return Ran(output.read().decode(), time.perf_counter() - began, peak / 1e6)


def product(*arguments: object) -> Ran:
    return measured(sys.executable, "-m", "desktop_mt", *arguments)


def bleu(file: Path, direction: Direction = DE_EN, *options: str) -> float:
    languages = "--from", direction.source, "--to", direction.target
    return json.loads(product("evaluate", file, *languages, "--json", *options).output)["bleu"]


def write_pairs(path: Path, pairs: Iterable[Mapping[str, str]]) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(
        "de\ten\n" + "".join(f"{p['de']}\t{p['en']}\n" for p in pairs), encoding="utf-8"
    )
    return path
