"""The bundled model's recipe, and the examples that it asks for in each round."""

from collections.abc import Iterator
from functools import cache, cached_property
from pathlib import Path
from random import Random

import msgspec

from desktop_mt.text.languages import Direction
from desktop_mt.text.tokenizer import Tokenizer
from desktop_mt.training.batches import Example
from desktop_mt.training.recipe import LoopSettings
from training_tools.bundled.augment import Augmenter, add_noise
from training_tools.bundled.corpora import Pair, read_lines, read_pairs, training_file, visible
from training_tools.bundled.vocabulary import SYNTHETIC_TAG
from training_tools.bundled.words import usual_translations

LONGEST = 160
DICTIONARY, GERMAN, WORDS = "train/wiktionary", "monolingual/encyclopaedia", "words"
MACHINE_WRITTEN_SOURCES = {("synthetic/general", "de-en"), (GERMAN, "en-de")}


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
        self.stage, self.corpus, self.tokenizer = stage, corpus, tokenizer
        self.tag = tokenizer.source_pieces.index(SYNTHETIC_TAG)
        self.earlier = recipe.stages[: recipe.stages.index(stage)]
        self.back_translations = work / f"{stage.name}.de-en.tsv.gz"
        self.read = cache(lambda name: read_pairs(training_file(corpus, name)))
        self.order = cache(self._order)
        prose = [*self.read("train/wikipedia"), *self.read("train/wmt-news")]
        self.augmenter = Augmenter(self.read(DICTIONARY), prose)

    def to_back_translate(self) -> list[str]:
        """The German lines that this stage will need. The model before it translates them."""
        if GERMAN not in self.stage.mix:
            return []
        rounds = range(self.stage.loop.epochs)
        return [pair["de"] for number in rounds for pair in self._walk(GERMAN, "en-de", number)]

    @cached_property
    def _translated(self) -> dict[str, Pair]:
        return {pair["de"]: pair for pair in read_pairs(self.back_translations)}

    def examples(self, number: int) -> list[Example]:
        chance = Random(f"{self.stage.name} {number}")
        examples = []
        for name, shares in self.stage.mix.items():
            for direction in shares:
                pairs = [*self._walk(name, direction, number)]
                if name == GERMAN:
                    pairs = [found for p in pairs if (found := self._translated.get(p["de"]))]
                synthetic = (name, direction) in MACHINE_WRITTEN_SOURCES
                for pair in pairs:
                    other = chance.choice(pairs)
                    source, target = self.augmenter.rewrite(pair, direction, other, chance)
                    if synthetic and self.stage.noisy_synthetic:
                        source = add_noise(source, chance)
                    ids = self.tokenizer.encode_source(source, direction)
                    if synthetic and self.stage.tag_synthetic:
                        ids.insert(1, self.tag)
                    examples.append(Example(ids, self.tokenizer.encode_target(target)))
        return [example for example in examples if max(map(len, example)) <= LONGEST]

    def _order(self, name: str, direction: str) -> list[Pair]:
        if name == GERMAN:
            lines = read_lines(training_file(self.corpus, name, "de.txt.gz"))
            pairs = [{"de": visible(line)} for line in lines]
        elif name == WORDS:
            names = [name for name in self.stage.mix if name.startswith("train/")]
            prose = (pair for name in names for pair in self.read(name))
            pairs = usual_translations(self.read(DICTIONARY), prose, Direction.parse(direction))
        else:
            pairs = self.read(name)
        return Random(f"{name} {direction}").sample(pairs, len(pairs))

    def _walk(self, name: str, direction: str, number: int) -> Iterator[Pair]:
        pairs, share = self.order(name, direction), self.stage.mix[name][direction]
        passes = share * number + sum(
            stage.mix.get(name, {}).get(direction, 0) * stage.loop.epochs for stage in self.earlier
        )
        for index in range(int(passes * len(pairs)), int((passes + share) * len(pairs))):
            yield pairs[index % len(pairs)]
