"""The steps from t5-small to trained weights."""

import logging
import signal
import threading
from dataclasses import replace
from pathlib import Path

from huggingface_hub import snapshot_download

from desktop_mt import machine
from desktop_mt.store.folder import Model, assemble, save_model
from desktop_mt.store.importing import read_any
from desktop_mt.training.batches import Example
from desktop_mt.training.loop import Trainer
from desktop_mt.translation.engine import Engine
from training_tools.bundled import corpora, vocabulary
from training_tools.bundled.back_translation import back_translate
from training_tools.bundled.mix import BundledRecipe, Mix, Stage
from training_tools.bundled.publish import DEV_SETS

log = logging.getLogger("bundled")
DEV_EVERY = 100
DEV_PAIRS = 160


def base_model(name: str) -> Model:
    files = ["config.json", "model.safetensors", "spiece.model"]
    return read_any(Path(snapshot_download(name, allow_patterns=files)))


def starting_model(recipe: BundledRecipe, corpus: Path) -> Model:
    texts = [
        corpora.visible(text)
        for folder in corpora.TRAINING_FOLDERS
        for path in sorted((corpus / folder).glob("*.gz"))
        for line in corpora.read_lines(path)
        for text in line.split("\t")
    ]
    model = vocabulary.refit(base_model(recipe.base), [text for text in texts if text])
    return model.described(name=recipe.name, licence=recipe.licence, parent=recipe.base)


def _dev_examples(model: Model, corpus: Path) -> dict[str, list[Example]]:
    examples = {}
    for name, direction in DEV_SETS:
        pairs = corpora.read_raw(corpus / f"dev/{name}.de-en.tsv.gz")
        examples[f"{name} {direction}"] = [
            Example(
                model.tokenizer.encode_source(pair[direction.source], str(direction)),
                model.tokenizer.encode_target(
                    corpora.house_style(pair[direction.target], direction.target)
                ),
            )
            for pair in pairs[:: max(1, len(pairs) // DEV_PAIRS)]
        ]
    return examples


def train_stage(
    model: Model, recipe: BundledRecipe, stage: Stage, corpus: Path, work: Path, threads: int
) -> Model:
    """Ctrl-C or SIGTERM saves a checkpoint and exits."""
    mix = Mix(recipe, stage, corpus, work, model.tokenizer)
    if (german := mix.to_back_translate()) and not mix.back_translations.exists():
        log.info("%s back-translates %d lines", stage.name, len(german))
        translator = work / "back-translator"
        save_model(model, translator, "int8")
        back_translate(Engine.load(translator, threads), german, mix.back_translations)
    checkpoint, start = work / f"{stage.name}.checkpoint", model.tokenizer.config.start
    trainer = Trainer(
        model.network, start, stage.loop, checkpoint, machine.choose_device(), threads
    )
    position, dev, stop = trainer.position, _dev_examples(model, corpus), threading.Event()
    handlers = {s: signal.signal(s, lambda *_: stop.set()) for s in (signal.SIGINT, signal.SIGTERM)}
    for update in trainer.run(mix.examples):
        if stop.is_set():
            trainer.save()
            raise SystemExit("Saved. Run the same command to go on.")
        if position.updates % 10 == 0:
            done, speed = f"{update.fraction:.1%}", position.tokens / position.seconds
            log.info(
                "%s %s, loss %.3f, %.0f target tokens a second",
                stage.name,
                done,
                update.loss,
                speed,
            )
        if position.updates % DEV_EVERY == 0:
            log.info(
                "%s", {name: round(trainer.validation_loss(own), 3) for name, own in dev.items()}
            )
    for number, handler in handlers.items():
        signal.signal(number, handler)
    trained = replace(model, network=assemble(model.manifest.architecture, trainer.exact_weights()))
    return trained.described(
        stages={**model.manifest.stages, stage.name: round(position.seconds / 3600, 2)}
    )
