"""Rebuilds the bundled model stage by stage. Run it again to go on after an interruption."""

import argparse
import logging
import os
import signal
from pathlib import Path

import msgspec
import torch
from huggingface_hub import snapshot_download

from desktop_mt.store.folder import Model, assemble, load_model, save_model
from desktop_mt.store.t5 import import_t5
from desktop_mt.training.batches import Example
from desktop_mt.training.loop import Trainer
from training_tools.bundled import corpora, vocabulary
from training_tools.bundled.mix import BundledRecipe, Mix, Stage

log = logging.getLogger("bundled")
ROOT = Path(__file__).parents[2]


def prepare(recipe: BundledRecipe, corpus: Path) -> Model:
    files = ["config.json", "model.safetensors", "spiece.model"]
    t5 = import_t5(Path(snapshot_download(recipe.base, allow_patterns=files)), recipe.name)
    texts = [
        corpora.tidy(text)
        for folder in corpora.TRAINING_FOLDERS
        for path in sorted((corpus / folder).glob("*.gz"))
        for line in corpora.read_lines(path)
        for text in line.split("\t")
    ]
    model = vocabulary.refit(t5, [text for text in texts if text])
    manifest = msgspec.structs.replace(model.manifest, licence=recipe.licence, parent=recipe.base)
    return Model(manifest, model.tokenizer, model.network)


def train_stage(
    model: Model, recipe: BundledRecipe, stage: Stage, corpus: Path, work: Path
) -> Model:
    device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
    tokenizer = model.tokenizer
    checkpoint = work / f"{stage.name}.checkpoint"
    trainer = Trainer(
        model.network, tokenizer.config.start, stage.loop, checkpoint, device, os.cpu_count() or 1
    )
    dev = {
        f"{name} {d}": [
            Example(
                tokenizer.encode_source(p[d[:2]], d),
                tokenizer.encode_target(corpora.house_style(p[d[3:]], d[3:])),
            )
            for p in corpora.read_raw(corpus / f"dev/{name}.de-en.tsv.gz")[::step]
        ]
        for name, d, step in [
            ("flores", "de-en", 6),
            ("flores", "en-de", 6),
            ("news-from-german", "de-en", 12),
        ]
    }
    stop = []
    signal.signal(signal.SIGTERM, lambda *_: stop.append(1))
    for event in trainer.run(Mix(recipe, stage, corpus, work, tokenizer).examples):
        position = trainer.position
        log.info("%s %.3f %s loss %.3f", stage.name, event.fraction, position, event.loss)
        if position.updates % 100 == 0:
            log.info("dev %s", {k: round(trainer.validation_loss(v), 4) for k, v in dev.items()})
        if stop:
            trainer.save()
            raise SystemExit(1)
    stages = {**model.manifest.stages, stage.name: round(trainer.position.seconds / 3600, 2)}
    manifest = msgspec.structs.replace(model.manifest, stages=stages)
    return Model(manifest, tokenizer, assemble(manifest.architecture, trainer.exact_weights()))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--work", type=Path, default=ROOT / "runs/bundled")
    parser.add_argument("--recipe", type=Path, default=Path(__file__).with_name("recipe.toml"))
    arguments = parser.parse_args()
    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(message)s")
    recipe = msgspec.toml.decode(arguments.recipe.read_bytes(), type=BundledRecipe)
    folder = arguments.work / "start"
    if not folder.exists():
        save_model(prepare(recipe, arguments.corpus), folder)
    for stage in recipe.stages:
        previous, folder = folder, arguments.work / stage.name
        if not folder.exists():
            save_model(
                train_stage(load_model(previous), recipe, stage, arguments.corpus, arguments.work),
                folder,
            )


if __name__ == "__main__":
    main()
