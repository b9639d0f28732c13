"""The commands' names, flags and help."""

import math
from argparse import ArgumentParser, ArgumentTypeError
from collections.abc import Callable
from pathlib import Path
from typing import Any, get_args

from desktop_mt import __version__
from desktop_mt.models.config import AttentionScore
from desktop_mt.search.settings import DEFAULT_BEAM, WIDEST_BEAM


def _between(low: float, high: float, kind: Callable[[str], float] = int) -> Callable[[str], float]:
    def number(text: str) -> float:
        if not low <= kind(text) <= high:
            limits = f"at least {low}" if math.isinf(high) else f"from {low} to {high}"
            raise ArgumentTypeError(f"must be {limits}")
        return kind(text)

    return number


_SHARED: dict[str, dict[str, Any]] = {
    "files": {
        "nargs": "+",
        "type": Path,
        "metavar": "FILE",
        "help": "a file of pairs, or a source and a target file whose lines match",
    },
    "--from": {"dest": "source", "metavar": "LANG", "help": "source language (default: detected)"},
    "--to": {"dest": "target", "metavar": "LANG", "help": "target language"},
    "--model": {"metavar": "NAME_OR_FOLDER", "help": "default: the pair's default model"},
    "--beam": {
        "type": _between(1, WIDEST_BEAM),
        "metavar": "N",
        "help": f"1 is greedy (default: {DEFAULT_BEAM})",
    },
    "--threads": {"type": _between(1, 256), "metavar": "N", "help": "default: one for each core"},
    "--exact": {"action": "store_true", "help": "compute in fp32 over the whole vocabulary"},
    "--glossary": {
        "type": Path,
        "metavar": "FILE",
        "help": "terms whose translations must be used",
    },
    "--memory": {"type": Path, "metavar": "FILE", "help": "stored translations to reuse"},
    "--json": {"action": "store_true", "help": "print JSON"},
    "--encoder": {
        "metavar": "NAME",
        "help": "a BERT's hub name or folder (needs the extra “bert”)",
    },
}
_LANGUAGES = "--from --to"
_MODEL = f"{_LANGUAGES} --model --threads"
_TRANSLATING = f"{_MODEL} --beam --exact --glossary --memory"


def _command(commands: Any, name: str, summary: str, shared: str = "") -> ArgumentParser:
    parser: ArgumentParser = commands.add_parser(name, help=summary, description=summary)
    for flag in shared.split():
        parser.add_argument(flag, **_SHARED[flag])
    return parser


def build_parser() -> ArgumentParser:
    parser = ArgumentParser(
        "desktop-mt", description="An offline translator. Without a command, it opens its window."
    )
    parser.add_argument("--version", action="version", version=f"Desktop MT {__version__}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    translate = _command(
        commands, "translate", "translate a document or standard input", _TRANSLATING
    )
    translate.add_argument("file", nargs="?", type=Path, metavar="FILE")
    translate.add_argument("-o", "--output", type=Path, metavar="OUT")
    translate.add_argument(
        "--lines", action="store_true", help="one output line for each input line"
    )

    explain = _command(commands, "explain", "show how a text is decoded", f"{_TRANSLATING} --json")
    explain.add_argument("text", metavar="TEXT")
    explain.add_argument(
        "--plot", type=Path, metavar="FILE", help="save the attention grid (PNG, SVG, PDF)"
    )

    evaluate = _command(
        commands, "evaluate", "score a model with BLEU and chrF", f"files {_TRANSLATING} --json"
    )
    evaluate.add_argument("--lowercase", action="store_true", help="ignore case")

    _command(commands, "corpus", "print the pairs that training would read", f"files {_LANGUAGES}")
    _add_train(commands)
    _add_models(commands)

    embed = _command(commands, "embed", "write a vector for each line", f"{_MODEL} --encoder")
    embed.add_argument("file", nargs="?", type=Path, metavar="FILE")
    embed.add_argument("-o", "--output", type=Path, metavar="OUT.npy", required=True)

    select = _command(
        commands, "select", "print the pairs most like a sample", f"files {_MODEL} --encoder"
    )
    select.add_argument(
        "--like",
        type=Path,
        metavar="SAMPLE",
        required=True,
        help="a document in the source language",
    )
    select.add_argument("--top", type=_between(1, math.inf), metavar="N", required=True)
    return parser


def _add_train(commands: Any) -> None:
    train = _command(
        commands, "train", "fine-tune a model, or train a new one", f"{_LANGUAGES} --threads"
    )
    train.add_argument("files", **{**_SHARED["files"], "nargs": "*"})
    train.add_argument("--name", required=True, help="the new model's name")
    start = train.add_mutually_exclusive_group()
    start.add_argument(
        "--base", "--model", metavar="MODEL", help="default: the pair's default model"
    )
    start.add_argument("--scratch", action="store_true", help="train from nothing")
    train.add_argument("--arch", choices=["transformer", "gru"])
    train.add_argument("--attention", choices=get_args(AttentionScore), help="for a GRU")
    train.add_argument(
        "--recipe", metavar="NAME|FILE", help="fine-tune, transformer, gru, lecture or a TOML file"
    )
    train.add_argument(
        "--minutes", type=_between(0.01, 1e6, float), metavar="N", help="for the whole command"
    )
    train.add_argument(
        "--valid", type=Path, metavar="FILE", help="default: pairs held out from FILE"
    )
    train.add_argument(
        "--resume", action="store_true", help="go on with the unfinished run of this name"
    )
    train.add_argument("--device", metavar="D", help="cpu or cuda (default: a GPU if there is one)")
    train.add_argument(
        "--discard", action="store_true", help="delete the unfinished run of this name"
    )
    train.set_defaults(usage_error=train.error)


def _add_models(commands: Any) -> None:
    models = _command(commands, "models", "list and manage the installed models")
    actions = models.add_subparsers(dest="action", required=True, metavar="ACTION")
    _command(actions, "list", "list the installed models", "--json")
    _command(actions, "available", "list common OPUS-MT models that can be added")
    add = _command(actions, "add", "import a folder, an archive or a hub model", _LANGUAGES)
    add.add_argument("origin", metavar="SOURCE")
    add.add_argument("--name")
    add.add_argument(
        "--compact", action="store_true", help="store 8-bit weights: smaller and faster"
    )
    named = {
        "export": _command(actions, "export", "save a model as one archive"),
        "remove": _command(actions, "remove", "delete a model"),
        "rename": _command(actions, "rename", "give a model another name"),
        "default": _command(
            actions, "default", "make a model the default for its pairs", _LANGUAGES
        ),
        "show": _command(actions, "show", "print a model's card"),
    }
    for action in named.values():
        action.add_argument("name", metavar="NAME")
    named["export"].add_argument("file", type=Path, metavar="FILE")
    named["rename"].add_argument("new_name", metavar="NEW_NAME")
