"""`translate`, `explain` and `evaluate`."""

import json
import sys
from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO

from desktop_mt.atomic import replacing
from desktop_mt.cli.terminal import languages, line_batches, print_table, progress, read_input, say
from desktop_mt.errors import UserError
from desktop_mt.results import Sentence
from desktop_mt.search.settings import SearchSettings
from desktop_mt.store.catalogue import Catalogue
from desktop_mt.text.languages import Direction
from desktop_mt.translation.memory import Memory
from desktop_mt.translation.routing import choose_direction, make_translator

if TYPE_CHECKING:
    from desktop_mt.translation.translator import Translator


def _translator(
    arguments: Namespace, text: str, declared: tuple[str | None, str | None] = (None, None)
) -> "Translator":
    catalogue, (source, target) = Catalogue(), languages(arguments)
    direction = choose_direction(
        catalogue, text, source or declared[0], target or declared[1], arguments.model
    )
    route = catalogue.route(direction, arguments.model)
    terms, memory = (_pairs(path, direction) for path in (arguments.glossary, arguments.memory))
    from desktop_mt.translation.engine import Engine

    def load(folder: Path) -> Engine:
        return Engine.load(folder, arguments.threads, exact=arguments.exact)

    return make_translator(route, load, SearchSettings(arguments.beam), terms, Memory(memory).exact)


def _pairs(path: Path | None, direction: Direction) -> list[tuple[str, str]]:
    if path is None:
        return []
    from desktop_mt.corpus.reading import read_corpus

    corpus = read_corpus([path], *direction, objection=None)
    if corpus.skipped:
        say(f"{path.name}: {corpus.summary}")
    return corpus.pairs


@contextmanager
def _output(path: Path | None) -> Iterator[BinaryIO]:
    if path is None:
        yield sys.stdout.buffer
    else:
        with replacing(path) as draft, draft.open("wb") as file:
            yield file


def translate(arguments: Namespace) -> None:
    path = None if str(arguments.file) == "-" else arguments.file
    if path and not arguments.lines:
        _translate_document(arguments, path)
        return
    if path and arguments.output:
        from desktop_mt.documents.files import check_output

        check_output(path, arguments.output)
    with _output(arguments.output) as output, progress("Translating") as monitor:
        if not arguments.lines:
            text = read_input(None)
            output.write(_translator(arguments, text).translate([text], monitor)[0].text.encode())
            return
        translator = None
        for lines in line_batches(path):
            if translator or any(map(str.isalpha, "".join(lines))):
                translator = translator or _translator(arguments, "\n".join(lines))
                lines[:] = [
                    translation.text for translation in translator.translate(lines, monitor)
                ]
            output.write("".join(f"{line}\n" for line in lines).encode())
            output.flush()


def _translate_document(arguments: Namespace, path: Path) -> None:
    from desktop_mt.documents import files

    document, output = files.open_document(path), arguments.output
    if output:
        files.check_output(path, output)
    translator = _translator(arguments, files.sample_text(document), document.languages)
    if output is None and path.suffix.lower() in files.BINARY_SUFFIXES:
        output = files.suggested_output(path, translator.languages.target)
        say(f"Saving as {output}")
    with progress(path.name) as monitor:
        data = files.translate_document(
            document, translator.translate, translator.languages, monitor
        )
    with _output(output) as file:
        file.write(data)


def explain(arguments: Namespace) -> None:
    with progress("Translating") as monitor:
        (translation,) = _translator(arguments, arguments.text).translate(
            [arguments.text], monitor, [0]
        )
    sentences = [placed.sentence for placed in translation.sentences]
    if arguments.plot:
        _plot(sentences, arguments.plot)
    if arguments.json:
        explained = {"translation": translation.text, "sentences": [*map(_as_json, sentences)]}
        print(json.dumps(explained, ensure_ascii=False))
        return
    print(translation.text)
    for recording in filter(None, (sentence.recording for sentence in sentences)):
        print()
        print_table(
            [
                [
                    f"{number:3}",
                    step.token,
                    f"{step.probability:4.0%}",
                    "  ".join(map(str, step.alternatives[:4])),
                ]
                for number, step in enumerate(recording.steps, start=1)
            ]
        )


def _as_json(sentence: Sentence) -> dict[str, Any]:
    recording, alignment = sentence.recording, sentence.alignment
    attention = recording.attention if recording else None
    linked = (
        [sentence.source[slice(*alignment.source_words[i])] for i in alignment.links]
        if alignment
        else []
    )
    return {
        "source": sentence.source,
        "translation": sentence.text,
        "source_tokens": [token.label for token in recording.source_tokens] if recording else [],
        "target_tokens": [token.label for token in recording.target_tokens] if recording else [],
        "attention": None if attention is None else attention.tolist(),
        "steps": [
            {**step._asdict(), "alternatives": [other._asdict() for other in step.alternatives]}
            for step in (recording.steps if recording else ())
        ],
        "alignment": [
            {
                "source": linked[index] if linked else None,
                "target": sentence.text[slice(*span)],
                "doubtful": span in alignment.doubtful,
            }
            for index, span in enumerate(alignment.target_words)
        ]
        if alignment
        else [],
    }


def _plot(sentences: list[Sentence], path: Path) -> None:
    from desktop_mt import grids, plots

    found = [grids.default_grid(s.recording, words=True) for s in sentences if s.recording]
    if not found or None in found:
        raise UserError(
            f"There is nothing to plot: "
            f"{'this model has no attention' if found else 'no word was decoded'}."
        )
    for number, grid in enumerate(filter(None, found), start=1):
        file = path.with_stem(f"{path.stem}-{number}") if number > 1 else path
        plots.save_figure(plots.attention_plot(grid).figure, file)


def evaluate(arguments: Namespace) -> None:
    from desktop_mt.cli.corpora import read_pairs
    from desktop_mt.scores import score

    corpus = read_pairs(arguments, objection=None, keep_duplicates=True)
    sources, references = zip(*corpus.pairs, strict=True)
    with progress("Translating") as monitor:
        translations = _translator(arguments, "", corpus.direction).translate(sources, monitor)
    texts = [translation.text for translation in translations]
    scores = score(texts, references, corpus.direction.target, lowercase=arguments.lowercase)
    if arguments.json:
        print(
            json.dumps(
                {**scores._asdict(), "sentences": len(texts), "direction": str(corpus.direction)}
            )
        )
    else:
        print(
            f"BLEU {scores.bleu:.1f}  {scores.bleu_signature}\nchrF {scores.chrf:.1f}  "
            f"{scores.chrf_signature}"
        )
