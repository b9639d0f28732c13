"""Runs a command, and turns what goes wrong into a message and an exit status."""

import io
import os
import sys
from collections.abc import Sequence

from desktop_mt.cli import corpora, models, training, translating
from desktop_mt.cli.parser import build_parser
from desktop_mt.cli.terminal import say
from desktop_mt.crashes import explain

COMMANDS = {
    "translate": translating.translate,
    "explain": translating.explain,
    "evaluate": translating.evaluate,
    "corpus": corpora.corpus,
    "embed": corpora.embed,
    "select": corpora.select,
    "train": training.train,
    "models": models.models,
}


def run(argv: Sequence[str]) -> int:
    for stream in sys.stdout, sys.stderr:
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace", newline="\n")
    arguments = build_parser().parse_args(argv)
    try:
        COMMANDS[arguments.command](arguments)
        sys.stdout.flush()
    except BrokenPipeError:  # the reader has seen enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except KeyboardInterrupt:
        say("Interrupted.")
        return 1
    except Exception as error:
        say(explain(error))
        return 1
    return 0
