"""Models trained from nothing on Multi30k: the Transformer, the lecture's speed and four GRUs."""

import time
from itertools import islice, pairwise
from pathlib import Path
from typing import get_args

import numpy as np
import torch

from desktop_mt import plots
from desktop_mt.models.config import AttentionScore
from desktop_mt.models.network import Padded
from desktop_mt.monitor import Monitor
from desktop_mt.scores import score
from desktop_mt.store.catalogue import Catalogue
from desktop_mt.store.folder import Model
from desktop_mt.training.events import Progress
from desktop_mt.training.job import Job
from desktop_mt.training.recipe import load_recipe
from desktop_mt.training.runs import Plan, create_run
from desktop_mt.training.scratch import new_model
from desktop_mt.translation.engine import Engine
from desktop_mt.translation.translator import Translator
from training_tools.benchmarks.common import DE_EN, bleu, product
from training_tools.bundled.corpora import read_raw

GRU_MINUTES = 2
LENGTHS = [0, 8, 10, 12, 15, 100]
PLOT = Path("docs/images/bleu-by-length.png")


def plain_update_seconds(model: Model, pairs: list[tuple[str, str]]) -> float:
    """The textbook loop: fp32, padded batches of 256, the decoder stepped token by token."""
    network, tokenizer, times = model.network, model.tokenizer, []
    optimiser = torch.optim.Adam(network.parameters())
    for first in range(0, 5 * 256, 256):
        began, batch = time.perf_counter(), pairs[first : first + 256]
        source = Padded.of([tokenizer.encode_source(text, "de-en") for text, _ in batch])
        target = Padded.of(
            [[tokenizer.config.start, *tokenizer.encode_target(t)] for _, t in batch]
        )
        decoding = network.begin(source, 1)
        logits = torch.cat(
            [network.output(decoding.step(ids)) for ids in target.ids[:, :-1].split(1, 1)], 1
        )
        labels = target.ids.masked_fill(~target.mask, -100)[:, 1:]
        torch.nn.functional.cross_entropy(logits.flatten(0, 1), labels.flatten()).backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), 1)
        optimiser.step()
        optimiser.zero_grad()
        times.append(time.perf_counter() - began)
    return float(np.mean(times[1:]))


def lecture(train: Path) -> None:
    """An epoch's time is worked out from a run of its updates."""
    pairs = [(pair["de"], pair["en"]) for pair in read_raw(train)]
    plan = Plan(name="lecture", direction=DE_EN, recipe=load_recipe("lecture"), seconds=None)
    model, updates = new_model(plan, pairs), len(pairs) / 256
    plain = updates * plain_update_seconds(model, pairs)
    events = Job(create_run(plan, pairs)).events(Monitor())
    times = [
        time.perf_counter() for _ in islice((e for e in events if isinstance(e, Progress)), 25)
    ]
    events.close()
    ours = updates * float(np.diff(times[4:]).mean())
    sizes = len(model.tokenizer.source_pieces), len(model.tokenizer.target_pieces)
    print(
        f"Lecture: vocabularies {sizes}; an epoch takes {ours:.0f} s, and a plain loop "
        f"{plain:.0f} s",
        flush=True,
    )


def grus(train: Path, test: Path) -> None:
    pairs, lines = read_raw(test), {}
    lengths = np.array([len(pair["de"].split()) for pair in pairs])
    groups = [
        np.flatnonzero((lengths > low) & (lengths <= high)) for low, high in pairwise(LENGTHS)
    ]
    for attention in get_args(AttentionScore):
        product(
            "train", train, "--name", attention, "--attention", attention, "--minutes", GRU_MINUTES
        )
        translator = Translator(Engine.load(Catalogue().find(attention).folder), DE_EN)
        texts = [t.text for t in translator.translate([pair["de"] for pair in pairs])]
        whole, *parts = (
            score(
                [texts[i] for i in group], [pairs[i]["en"] for i in group], "en", lowercase=True
            ).bleu
            for group in [np.arange(len(pairs)), *groups]
        )
        print(f"GRU, {attention}: lower-cased BLEU {whole}; by length {parts}", flush=True)
        lines[attention] = [
            (float(lengths[g].mean()), part) for g, part in zip(groups, parts, strict=True)
        ]
    plots.save_figure(
        plots.curves(lines, ("German words in the sentence", "Lower-cased BLEU")), PLOT
    )


def run(corpus: Path, *, quick: bool) -> None:
    """`quick` leaves out the four GRUs."""
    train, test = (corpus / f"multi30k/{part}.de-en.tsv.gz" for part in ("train", "test2016"))
    lecture(train)
    seconds = product("train", train, "--name", "new", "--scratch", "--minutes", 5).seconds
    print(f"Transformer, {seconds:.0f} s: BLEU {bleu(test, DE_EN, '--model', 'new')}", flush=True)
    if not quick:
        grus(train, test)
