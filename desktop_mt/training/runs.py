"""Unfinished training runs on disk. Importing this does not import torch."""

import random
import re
import shutil
import uuid
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import msgspec
from filelock import FileLock, Timeout

from desktop_mt import paths
from desktop_mt.atomic import replacing
from desktop_mt.errors import UserError
from desktop_mt.store.catalogue import Catalogue
from desktop_mt.text.languages import Direction
from desktop_mt.training.recipe import Recipe
from desktop_mt.versioned import read_versioned, write_versioned

FORMAT = 1
FEWEST_PAIRS = 20
MOST_HELD_OUT = 200

Pair = tuple[str, str]


class Plan(msgspec.Struct, frozen=True, kw_only=True):
    format: int = FORMAT
    name: str
    direction: Direction
    recipe: Recipe
    seconds: float | None
    """What was left of the budget when the run began."""


class Pairs(msgspec.Struct, frozen=True, kw_only=True):
    format: int = FORMAT
    training: list[Pair]
    held_out: list[Pair]


@dataclass(frozen=True)
class Run:
    folder: Path
    plan: Plan

    @property
    def start(self) -> Path:
        """The model as it was before the first update."""
        return self.folder / "start"

    @property
    def checkpoint(self) -> Path:
        return self.folder / "checkpoint.safetensors"

    def pairs(self) -> Pairs:
        return read_versioned(self.folder / "pairs.json", Pairs, FORMAT)

    def lock(self) -> FileLock:
        return FileLock(self.folder / ".lock", timeout=0)

    def discard(self) -> None:
        shutil.rmtree(self.folder, ignore_errors=True)


def unfinished_runs() -> list[Run]:
    """Those that no running copy of the app is working on, the newest first."""
    runs = []
    plans = (paths.data_folder() / "runs").glob("[!.]*/plan.json")
    for path in sorted(plans, key=lambda path: -path.stat().st_mtime):
        run = Run(path.parent, read_versioned(path, Plan, FORMAT))
        with suppress(Timeout), run.lock():
            runs.append(run)
    return runs


def create_run(
    plan: Plan,
    pairs: Sequence[Pair],
    held_out: Sequence[Pair] | None = None,
    base: str | None = None,
) -> Run:
    catalogue = Catalogue()
    catalogue.check_name(plan.name)
    for old in unfinished_runs():
        if old.plan.name.casefold() == plan.name.casefold():
            if old.checkpoint.exists():
                raise UserError(
                    f"There is an unfinished run called “{plan.name}”. "
                    "Resume or discard it, or choose another name."
                )
            old.discard()  # it had learned nothing yet
    if len(pairs) < FEWEST_PAIRS:
        raise UserError(
            f"Training needs at least {FEWEST_PAIRS} pairs, and there are {len(pairs)}."
        )
    run = Run(paths.data_folder() / "runs" / uuid.uuid4().hex[:12], plan)
    with replacing(run.folder) as draft:
        draft.mkdir(mode=0o700)
        if plan.recipe.network is None:
            (entry, _), *onward = catalogue.route(plan.direction, base)
            if onward:
                raise UserError(
                    f"No single model translates {plan.direction.name}. Train one from nothing."
                )
            # A copy, so that the run survives whatever happens to the base.
            shutil.copytree(entry.folder, draft / run.start.name, copy_function=shutil.copyfile)
        write_versioned(draft / "pairs.json", hold_out(pairs, held_out))
        write_versioned(draft / "plan.json", plan)
    return run


def hold_out(pairs: Sequence[Pair], held_out: Sequence[Pair] | None = None) -> Pairs:
    """No held-out sentence is trained on, whatever its case, punctuation or translation."""

    def keys(pair: Pair) -> set[str]:
        return {re.sub(r"\W+", "", text.casefold()) for text in pair}

    keyed = [(pair, keys(pair)) for pair in pairs]
    if held_out is None:
        uses = Counter(key for _, own in keyed for key in own)
        shuffled = random.Random(0).sample(keyed, len(keyed))
        shuffled.sort(key=lambda item: max(uses[key] for key in item[1]))  # these cost no others
        held_out = [pair for pair, _ in shuffled[: max(2, min(MOST_HELD_OUT, len(pairs) // 20))]]
    taken = {key for pair in held_out for key in keys(pair)}
    training = [pair for pair, own in keyed if taken.isdisjoint(own)]
    if not training or not held_out:
        raise UserError("The training and validation pairs must each have sentences of their own.")
    return Pairs(training=training, held_out=list(held_out))
