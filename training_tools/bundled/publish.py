"""Turns trained weights into the bundled model: 8 bits, shortlists, heads, scores and card."""

import tempfile
from dataclasses import replace
from pathlib import Path
from string import Template

import numpy as np
import torch

from desktop_mt.scores import score
from desktop_mt.search.settings import Head
from desktop_mt.store.folder import Model, save_model
from desktop_mt.store.manifest import Manifest, Score
from desktop_mt.text.languages import Direction
from desktop_mt.text.tidying import tidy
from desktop_mt.translation.engine import Engine
from desktop_mt.translation.translator import Translator
from training_tools.alignment import Dictionary, best_heads
from training_tools.bundled import corpora

DEV_SETS = [
    ("flores", Direction("de", "en")),
    ("flores", Direction("en", "de")),
    ("news-from-german", Direction("de", "en")),
    ("news-from-english", Direction("en", "de")),
    ("tatoeba", Direction("de", "en")),
    ("tatoeba", Direction("en", "de")),
]
SHORTLIST_COVERS = 0.9993
"""The share of the target tokens that are not copied from their source."""


def shortlists(model: Model, corpus: Path) -> dict[str, torch.Tensor]:
    """A token that is also in the source is always scored, so copies do not count."""
    tokenizer = model.tokenizer
    files = [*sorted(corpus.glob("train/*.gz")), *sorted(corpus.glob("synthetic/*.gz"))]
    uses = {language: np.zeros(len(tokenizer.target_pieces)) for language in ("de", "en")}
    for pair in (pair for file in files for pair in corpora.read_raw(file)):
        german, english = (
            {*tokenizer.encode_target(corpora.house_style(pair[side], side))} for side in uses
        )
        uses["de"][[*(german - english)]] += 1
        uses["en"][[*(english - german)]] += 1
    lists = {}
    for language, counts in uses.items():
        order = np.argsort(-counts, kind="stable")
        kept = order[: np.searchsorted(counts[order].cumsum(), SHORTLIST_COVERS * counts.sum())]
        ids = {*kept.tolist(), tokenizer.config.end} - {*tokenizer.never_output}
        lists[language] = torch.tensor(sorted(ids))
    return lists


def alignment_heads(engine: Engine, corpus: Path) -> tuple[Head, ...]:
    pairs, cases = corpora.read_raw(corpus / "train/wmt-news.de-en.tsv.gz")[:250], []
    for direction in map(Direction.parse, engine.model.manifest.directions):
        sources, dictionary = (
            [pair[direction.source] for pair in pairs],
            Dictionary(corpus, direction),
        )
        for translation in Translator(engine, direction).translate(
            sources, record=range(len(pairs))
        ):
            cases += [(s, [*dictionary.sure_links(s)]) for s, *_ in translation.sentences]
    return best_heads(engine, cases)


def dev_score(engine: Engine, corpus: Path, name: str, direction: Direction) -> Score:
    pairs = corpora.read_raw(corpus / f"dev/{name}.de-en.tsv.gz")
    sources, references = ([tidy(pair[side]) for pair in pairs] for side in direction)
    texts = [translation.text for translation in Translator(engine, direction).translate(sources)]
    return Score(name, str(direction), *score(texts, references, direction.target)[:3])


def publish(model: Model, corpus: Path, destination: Path) -> None:
    model = replace(model, shortlists=shortlists(model, corpus))
    with tempfile.TemporaryDirectory() as scratch:
        save_model(model, Path(scratch, "model"), "int8")
        engine = Engine.load(Path(scratch, "model"))
        scores = tuple(dev_score(engine, corpus, *dev_set) for dev_set in DEV_SETS)
        model = model.described(scores=scores, alignment_heads=alignment_heads(engine, corpus))
    save_model(replace(model, card=card(model.manifest)), destination, "int8")


def card(manifest: Manifest) -> str:
    rows = (
        f"| {s.test_set} | {Direction.parse(s.direction).name} | {s.bleu:.1f} | {s.chrf:.1f} |"
        for s in manifest.scores
    )
    return Template(Path(__file__).with_name("card.md").read_text("utf-8")).substitute(
        scores="\n".join(rows),
        signature=manifest.scores[0].signature,
        hours=f"{sum(manifest.stages.values()):.1f}",
        stages=", ".join(f"`{name}`" for name in manifest.stages),
    )
