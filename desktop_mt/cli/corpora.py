"""`corpus`, `embed` and `select`."""

from argparse import Namespace
from typing import TYPE_CHECKING, Any

from desktop_mt.atomic import replacing
from desktop_mt.cli.terminal import as_lines, languages, progress, read_input, say
from desktop_mt.errors import UserError
from desktop_mt.store.catalogue import Catalogue
from desktop_mt.text.languages import Direction
from desktop_mt.translation.routing import choose_direction

if TYPE_CHECKING:
    from desktop_mt.corpus.reading import Corpus
    from desktop_mt.training.selection import Encoder


def read_pairs(arguments: Namespace, *, listing: bool = False, **options: Any) -> "Corpus":
    from desktop_mt.corpus.reading import read_corpus

    with progress("Reading") as monitor:
        found = read_corpus(arguments.files, *languages(arguments), monitor, **options)
    for skipped in found.skipped if listing else ():
        say(f"Skipped line {skipped.line}: {skipped.reason}")
    if not found.pairs:
        raise UserError(f"There are no usable pairs. {found.summary}")
    say(found.summary)
    return found


def corpus(arguments: Namespace) -> None:
    print(*map("\t".join, read_pairs(arguments, listing=True).pairs), sep="\n")


def _encoder(arguments: Namespace, text: str, direction: Direction | None = None) -> "Encoder":
    from desktop_mt.training import selection
    from desktop_mt.translation.engine import Engine

    catalogue, model = Catalogue(), arguments.model
    if any(entry.name == arguments.encoder for entry in catalogue.entries()):
        model = arguments.encoder
    elif arguments.encoder:
        return selection.bert_encoder(arguments.encoder)
    direction = direction or choose_direction(catalogue, text, *languages(arguments), model)
    entry, first_leg = catalogue.route(direction, model)[0]
    return selection.model_encoder(Engine.load(entry.folder, arguments.threads), first_leg)


def embed(arguments: Namespace) -> None:
    import numpy as np

    from desktop_mt.documents.files import check_output

    if arguments.file:
        check_output(arguments.file, arguments.output)
    text = read_input(arguments.file)
    with progress("Encoding") as monitor:
        vectors = _encoder(arguments, text)(as_lines(text), monitor)
    with replacing(arguments.output) as draft, draft.open("wb") as file:
        np.save(file, vectors)


def select(arguments: Namespace) -> None:
    from desktop_mt.training import selection

    found = read_pairs(arguments)
    side, sample = selection.read_sample(arguments.like, found.direction)
    encode = _encoder(arguments, "", found.direction.reversed if side else found.direction)
    with progress("Encoding") as monitor:
        best = selection.most_like(
            sample, [pair[side] for pair in found.pairs], arguments.top, encode, monitor
        )
    print(*("\t".join(found.pairs[index]) for index in best), sep="\n")
