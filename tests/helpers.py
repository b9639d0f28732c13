"""Toy data and tiny models."""

import itertools
import random

import torch

from desktop_mt import paths
from desktop_mt.models.config import GRUConfig, TransformerConfig
from desktop_mt.store.folder import new_network
from desktop_mt.text.languages import Direction

BUNDLED = paths.resources() / "models/standard"
DE_EN = Direction("de", "en")

TINY = {"width": 32, "heads": 2, "head_width": 16, "feed_forward": 48, "encoder_layers": 1}
CONFIGS = {
    "pre-norm": TransformerConfig(20, **TINY, embedding_scale=5),
    "t5-like": TransformerConfig(20, **TINY, norm="rms", positions="relative", gated=True),
    "marian-like": TransformerConfig(20, **TINY, norm_first=False, bias=True, output_bias=True),
    **{
        f"gru {score}": GRUConfig(20, 20, 16, 32, score)
        for score in ("none", "dot", "multiplicative", "additive")
    },
}
TINY_RECIPE = """
minutes = 10
fewest_updates = 1
[network]
kind = "gru"
embedding = 16
width = 32
[loop]
epochs = {epochs}
update_tokens = 500
batch_tokens = 250
muon_rate = 0.03
adam_rate = 0.02
dropout = 0.05
checkpoint_seconds = 0.2
"""


def random_network(name):
    torch.manual_seed(0)
    network = new_network(CONFIGS[name])
    for weight in network.parameters():
        weight.data += 0.15 * torch.randn_like(weight)
    return network


def toy_pairs():
    subjects = {
        "Der Hund": "The dog",
        "Die Katze": "The cat",
        "Das Kind": "The child",
        "Die Frau": "The woman",
    }
    verbs = {"sieht": "sees", "sucht": "seeks", "findet": "finds", "malt": "paints"}
    objects = {
        "den Ball": "the ball",
        "das Haus": "the house",
        "die Blume": "the flower",
        "den Baum": "the tree",
        "das Boot": "the boat",
    }
    pairs = [
        tuple(" ".join(side) + "." for side in zip(*parts, strict=True))
        for parts in itertools.product(subjects.items(), verbs.items(), objects.items())
    ]
    return random.Random(0).sample(pairs, len(pairs))


def write_tsv(path, pairs):
    path.write_text("".join(f"{source}\t{target}\n" for source, target in pairs), "utf-8")
    return path
