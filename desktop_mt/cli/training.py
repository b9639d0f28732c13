"""`train`."""

import signal
import time
from argparse import Namespace
from contextlib import closing
from typing import TYPE_CHECKING

from desktop_mt.cli.corpora import read_pairs
from desktop_mt.cli.terminal import progress, say
from desktop_mt.errors import Cancelled, UserError
from desktop_mt.training.events import Finished, Progress, Validated

if TYPE_CHECKING:
    from desktop_mt.training.runs import Run

START_AND_EXIT = 3.0
"""Seconds that the interpreter takes around a command, and a margin for the last update."""


def train(arguments: Namespace) -> None:
    began = time.monotonic()
    if arguments.discard:
        _unfinished(arguments.name).discard()
        return
    if not arguments.files and not arguments.resume:
        arguments.usage_error("give a FILE of pairs, or --resume")
    from desktop_mt.machine import choose_device
    from desktop_mt.training.job import Job

    choose_device(arguments.device)
    run = _unfinished(arguments.name) if arguments.resume else _new_run(arguments, began)
    job = Job(run, arguments.device, arguments.threads)
    if arguments.resume and arguments.minutes:
        job.seconds_from_now = _seconds_left(arguments.minutes, began)
    with progress("Training") as monitor, closing(job.events(monitor)) as stream:
        previous = signal.signal(signal.SIGINT, lambda *_: monitor.cancel())
        try:
            for event in stream:
                if isinstance(event, Finished):
                    print(event.verdict, *event.comparisons, sep="\n")
                    return
                monitor.check()
                if isinstance(event, Progress):
                    monitor.report(event.fraction)
                elif isinstance(event, Validated):
                    say(
                        f"\rEpoch {event.epoch}, update {event.update}: training loss "
                        f"{event.training_loss:.3f}, validation loss {event.validation_loss:.3f}"
                    )
        except Cancelled:
            raise UserError(
                f'Stopped and saved. To go on: desktop-mt train --name "{run.plan.name}" --resume'
            ) from None
        finally:
            stream.close()  # saves, so a second Ctrl-C must not cut it short
            signal.signal(signal.SIGINT, previous)


def _seconds_left(minutes: float, began: float) -> float:
    return max(1, 60 * minutes - START_AND_EXIT - (time.monotonic() - began))


def _unfinished(name: str) -> "Run":
    from desktop_mt.training.runs import unfinished_runs

    for run in unfinished_runs():
        if run.plan.name.casefold() == name.casefold():
            return run
    raise UserError(f"There is no unfinished run called “{name}”.")


def _new_run(arguments: Namespace, began: float) -> "Run":
    from desktop_mt.corpus.reading import read_corpus
    from desktop_mt.training.recipe import load_recipe
    from desktop_mt.training.runs import Plan, create_run

    from_nothing = arguments.scratch or arguments.arch or arguments.attention
    usual = arguments.arch or (
        "gru" if arguments.attention else "transformer" if from_nothing else "fine-tune"
    )
    recipe = load_recipe(arguments.recipe or usual, usual, arguments.attention)
    kind = recipe.network and recipe.network["kind"]
    if (
        (arguments.base and kind)
        or (from_nothing and not kind)
        or arguments.arch not in (None, kind)
    ):
        arguments.usage_error("--base, --scratch, --arch and --recipe must agree on what to train")
    corpus = read_pairs(arguments, keep_duplicates=recipe.keep_duplicates)
    held_out = read_corpus([arguments.valid], *corpus.direction).pairs if arguments.valid else None
    minutes = arguments.minutes or recipe.minutes
    seconds = minutes and _seconds_left(minutes, began)
    plan = Plan(name=arguments.name, direction=corpus.direction, recipe=recipe, seconds=seconds)
    return create_run(plan, corpus.pairs, held_out, arguments.base)
