"""Makes the user's new model out of its base and the trained weights."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import torch
from torch import Tensor

from desktop_mt.store.catalogue import Catalogue
from desktop_mt.store.folder import Model, assemble
from desktop_mt.training.runs import Pair, Plan

MOST_READ = 100_000
"""Pairs whose tokens join the shortlist."""


def trained_model(
    base: Model,
    weights: dict[str, Tensor],
    plan: Plan,
    pairs: Sequence[Pair],
    effort: tuple[int, float],
) -> Model:
    """`effort` is the target tokens and the seconds that training took."""
    tuning, language = plan.recipe.network is None, plan.direction.target
    if tuning:
        for name, weight in base.network.named_parameters():
            weights[name] = weight.detach().lerp_(weights[name], plan.recipe.guard.blend)
    shortlists = dict(base.shortlists)
    if language in shortlists:
        targets = (target for _, target in pairs[:MOST_READ])
        shortlists[language] = _widened(shortlists[language], base, targets)
    tokens, seconds = effort
    how = f"Fine-tuned from {base.manifest.name}" if tuning else "Trained from nothing"
    paragraphs = [
        f"{how} on {len(pairs):,} pairs, {plan.direction.name}, "
        f"for {seconds / 60:.1f} minutes ({tokens:,} target tokens).\n",
        "A model can reproduce the text that it was trained on. "
        "Share it only with people who may read that text.\n",
        *(["---\n", base.card] if base.card else []),
    ]
    network = assemble(base.manifest.architecture, weights)
    model = replace(base, network=network, shortlists=shortlists, card="\n".join(paragraphs))
    name = Catalogue().free_name(plan.name)  # it may have been taken meanwhile
    return model.described(name=name, parent=base.manifest.name if tuning else None)


def _widened(shortlist: Tensor, base: Model, targets: Iterable[str]) -> Tensor:
    used = {token for target in targets for token in base.tokenizer.split_target(target)}
    return torch.tensor(sorted(used - {*base.tokenizer.never_output} | {*shortlist.tolist()}))
