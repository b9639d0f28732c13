"""A new model, with a vocabulary learned from the user's pairs."""

import io
import json
from collections import Counter
from collections.abc import Iterable, Sequence

import sentencepiece
import torch

from desktop_mt.store.folder import Model, new_network
from desktop_mt.store.manifest import Manifest
from desktop_mt.text.tokenizer import (
    UNKNOWN,
    PieceTokenizer,
    Tokenizer,
    TokenizerConfig,
    WordTokenizer,
    word_pieces,
)
from desktop_mt.training.recipe import Vocabulary
from desktop_mt.training.runs import Pair, Plan

SPECIAL = [UNKNOWN, "<s>", "</s>", "<pad>"]
START, END = 1, 2
MOST_SENTENCES = 200_000


def new_model(plan: Plan, pairs: Sequence[Pair]) -> Model:
    recipe = plan.recipe
    shared = recipe.vocabulary.kind == "sentencepiece"
    tokenizer = (_pieces if shared else _words)(pairs, recipe.vocabulary)
    config = recipe.architecture(
        len(tokenizer.source_pieces), None if shared else len(tokenizer.target_pieces)
    )
    manifest = Manifest(
        name=plan.name,
        directions=(str(plan.direction),),
        architecture=config,
        tokenizer=tokenizer.config,
        beam=recipe.beam,
        longest_output=recipe.longest_output,
    )
    torch.manual_seed(recipe.loop.seed)
    return Model(manifest, tokenizer, new_network(config))


def _pieces(pairs: Sequence[Pair], vocabulary: Vocabulary) -> Tokenizer:
    texts = [text for pair in pairs[:: 1 + 2 * len(pairs) // MOST_SENTENCES] for text in pair]
    everything = "".join(texts)
    smallest = len(set(everything)) + 300  # the characters, the bytes and the special tokens
    model = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(texts),
        model_writer=model,
        model_type="bpe",
        vocab_size=max(smallest, min(vocabulary.size, smallest + len(everything) // 100)),
        hard_vocab_limit=False,
        character_coverage=0.9999,
        byte_fallback=True,
        normalization_rule_name="identity",
        minloglevel=2,
    )
    return PieceTokenizer(
        TokenizerConfig(start=START, end=END), {"tokenizer.model": model.getvalue()}
    )


def _words(pairs: Sequence[Pair], vocabulary: Vocabulary) -> Tokenizer:
    def common(texts: Iterable[str]) -> list[str]:
        uses = Counter(piece for text in texts for piece in word_pieces(text)[0])
        return SPECIAL + [
            word for word, count in uses.most_common() if count >= vocabulary.fewest_uses
        ]

    lists = [common(side) for side in zip(*pairs, strict=True)]
    config = TokenizerConfig(kind="words", start=START, end=END)
    return WordTokenizer(config, {"pieces.json": json.dumps(lists).encode()})
