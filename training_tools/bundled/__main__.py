"""Rebuilds the bundled model stage by stage. Run it again to go on after an interruption."""

import argparse
import logging
from pathlib import Path

import msgspec

from desktop_mt import machine, paths
from desktop_mt.store.folder import load_model, save_model
from desktop_mt.store.manifest import read_manifest
from training_tools.bundled.mix import BundledRecipe
from training_tools.bundled.publish import publish
from training_tools.bundled.stages import starting_model, train_stage

BUNDLED = paths.resources() / "models/standard"


def main(argv: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser("python -m training_tools.bundled", description=__doc__)
    parser.add_argument("corpus", type=Path, help="holds train/, synthetic/, monolingual/ and dev/")
    parser.add_argument("--work", type=Path, default=Path("runs/bundled"), help="for checkpoints")
    parser.add_argument("--recipe", type=Path, default=Path(__file__).with_name("recipe.toml"))
    parser.add_argument(
        "--from-bundled", action="store_true", help="go on from the committed weights"
    )
    parser.add_argument("--until", metavar="STAGE", help="stop after this stage")
    parser.add_argument("--output", type=Path, default=BUNDLED)
    parser.add_argument("--threads", type=int, default=machine.cores())
    arguments = parser.parse_args(argv)
    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(message)s")
    corpus, work = arguments.corpus, arguments.work
    recipe = msgspec.toml.decode(arguments.recipe.read_bytes(), type=BundledRecipe)
    names = [stage.name for stage in recipe.stages]
    if arguments.until not in (None, *names):
        parser.error(f"the stages are {', '.join(names)}")

    folder = BUNDLED if arguments.from_bundled else work / "start"
    if not folder.exists():
        save_model(starting_model(recipe, corpus), folder)
    for stage in recipe.stages[: names.index(arguments.until or names[-1]) + 1]:
        if stage.name in read_manifest(folder).stages:
            continue
        previous, folder = folder, work / stage.name
        if not folder.exists():
            model = train_stage(
                load_model(previous), recipe, stage, corpus, work, arguments.threads
            )
            save_model(model, folder)
    publish(load_model(folder), corpus, arguments.output)


if __name__ == "__main__":
    main()
