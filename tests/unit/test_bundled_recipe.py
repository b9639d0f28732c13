import re
from pathlib import Path
from random import Random

import msgspec
import pytest

from desktop_mt.errors import UserError
from desktop_mt.store.manifest import read_manifest
from desktop_mt.text.languages import Direction
from tests.helpers import BUNDLED
from training_tools.bundled import corpora, mix
from training_tools.bundled.augment import Augmenter
from training_tools.bundled.words import usual_translations


def test_the_bundled_model_is_small_and_is_where_the_recipe_can_go_on_from():
    recipe = msgspec.toml.decode(
        Path(mix.__file__).with_name("recipe.toml").read_bytes(), type=mix.BundledRecipe
    )
    done = [*read_manifest(BUNDLED).stages]
    assert done
    assert done == [stage.name for stage in recipe.stages][: len(done)]
    assert sum(file.stat().st_size for file in BUNDLED.iterdir()) <= 65e6


def test_only_training_folders_can_be_mixed_in():
    with pytest.raises(UserError, match="not training text"):
        corpora.training_file(Path(), "dev/flores")


def test_augmentation_keeps_both_sides_in_step():
    prose = [{"de": "Das ist Ivana.", "en": "This is Ivana."}]
    augmenter = Augmenter([{"de": "Flasche", "en": "bottle"}], prose)
    pair = {"de": "Tom kauft 25 Flaschen in Berlin.", "en": "Tom buys 25 bottles in Berlin."}
    results = [augmenter.rewrite(pair, "de-en", prose[0], Random(seed)) for seed in range(500)]
    for source, target in results:
        for kept in r"\d", "[\ue000-\ue00b]":
            assert re.findall(kept, source) == re.findall(kept, target)
    sources = "\n".join(source for source, _ in results)
    assert all(
        re.search(seen, sources)
        for seen in ("Ivana kauft", r"\d\.\d{3}", "\ue011 bottle", "FLASCHEN", "flaschen")
    )


def test_house_style():
    assert (
        corpora.house_style('Er sagt, daß "Fuß" (»gut«) ist.', "de")
        == "Er sagt, dass „Fuß“ („gut“) ist."
    )


def test_single_words_take_the_sense_and_the_forms_that_sentences_use():
    senses = [("Tafel", "slab"), ("Tafel", "board"), ("Kuh", "cow"), ("Zobel", "sable")]
    sentences = [("Die Tafel ist leer.", "The board is empty."), ("Die Kühe.", "The cows.")] * 3
    dictionary, prose = ([{"de": d, "en": e} for d, e in pairs] for pairs in (senses, sentences))
    found = usual_translations(dictionary, prose, Direction("de", "en"))
    assert {pair["de"]: pair["en"] for pair in found} == {
        "Tafel": "board",
        "Kuh": "cow",
        "Kühe": "cows",
        "Zobel": "sable",
    }
    assert len(found) == 4
