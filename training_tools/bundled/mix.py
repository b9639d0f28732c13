"""The bundled model's recipe, and the examples that it asks for in each round."""

from collections.abc import Iterator
from functools import cache
from pathlib import Path
from random import Random

import msgspec

from desktop_mt.text.tokenizer import Tokenizer
from desktop_mt.training.batches import Example
from desktop_mt.training.recipe import LoopSettings
from training_tools.bundled.augment import Augmenter, add_noise
from training_tools.bundled.corpora import Pair, read_pairs, training_file
from training_tools.bundled.vocabulary import SYNTHETIC_TAG

LONGEST = 160
BACK_TRANSLATED = "back-translated"


class Stage(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    name: str
    loop: LoopSettings
    mix: dict[str, dict[str, float]]
    """For each corpus and direction, the part of the corpus that one round (an epoch) takes."""
    tag_synthetic: bool = False
    noisy_synthetic: bool = False


class BundledRecipe(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    name: str
    base: str
    licence: str
    stages: tuple[Stage, ...]


class Mix:
    """Walks through each corpus without repeats, going on where the earlier stages stopped."""

    def __init__(
        self, recipe: BundledRecipe, stage: Stage, corpus: Path, work: Path, tokenizer: Tokenizer
    ) -> None:
        self.stage, self.tokenizer = stage, tokenizer
        self.tag = tokenizer.source_pieces.index(SYNTHETIC_TAG)
        self.earlier = recipe.stages[: recipe.stages.index(stage)]
        self.read = cache(
            lambda name: read_pairs(
                work / f"{name}.de-en.tsv.gz"
                if name == BACK_TRANSLATED
                else training_file(corpus, name)
            )
        )
        prose = [*self.read("train/wikipedia"), *self.read("train/wmt-news")]
        self.augmenter = Augmenter(self.read("train/wiktionary"), prose)

    def examples(self, number: int) -> list[Example]:
        chance = Random(f"{self.stage.name} {number}")
        examples = []
        for name, shares in self.stage.mix.items():
            for direction in shares:
                synthetic = (name, direction) in {
                    ("synthetic/general", "de-en"),
                    (BACK_TRANSLATED, "en-de"),
                }
                for pair in self._walk(name, direction, number):
                    other = chance.choice(self.read(name))
                    source, target = self.augmenter.rewrite(pair, direction, other, chance)
                    if synthetic and self.stage.noisy_synthetic:
                        source = add_noise(source, chance)
                    ids = self.tokenizer.encode_source(source, direction)
                    if synthetic and self.stage.tag_synthetic:
                        ids.insert(1, self.tag)
                    examples.append(Example(ids, self.tokenizer.encode_target(target)))
        return [example for example in examples if max(map(len, example)) <= LONGEST]

    def _walk(self, name: str, direction: str, number: int) -> Iterator[Pair]:
        pairs, share = self.read(name), self.stage.mix[name][direction]
        order = Random(f"{name} {direction}").sample(pairs, len(pairs))
        passes = share * number + sum(
            stage.mix.get(name, {}).get(direction, 0) * stage.loop.epochs for stage in self.earlier
        )
        for index in range(int(passes * len(pairs)), int((passes + share) * len(pairs))):
            yield order[index % len(pairs)]
