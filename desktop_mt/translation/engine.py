"""A loaded model, and the workers that run searches on it."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

import torch
from torch.nn import functional

from desktop_mt import machine
from desktop_mt.models.config import NetworkConfig, TransformerConfig
from desktop_mt.models.int8 import int8_is_fast
from desktop_mt.models.network import Padded
from desktop_mt.monitor import Monitor
from desktop_mt.results import Matrix
from desktop_mt.search.beam import Hypothesis, Problem, Rules, beam_search
from desktop_mt.search.scoring import Shortlist
from desktop_mt.search.settings import Head, SearchSettings
from desktop_mt.store.folder import Model, load_model
from desktop_mt.translation import batching

T = TypeVar("T")

BATCH_TOKENS = 5000
"""Source tokens in a greedy batch. The keys and values of such a batch take about 150 MB."""


def _usual_heads(config: NetworkConfig) -> Sequence[Head]:
    """Alignment is usually clearest two thirds of the way up (Garg et al., 2019)."""
    if isinstance(config, TransformerConfig):
        return [Head(config.decoder_layers * 2 // 3, head) for head in range(config.heads)]
    return [Head(0, 0)]


class Engine:
    def __init__(self, model: Model, threads: int | None = None) -> None:
        self.model, self.tokenizer, self.network = model, model.tokenizer, model.network
        self.device = self.network.output.weight.device
        self.workers = threads or machine.cores() if self.device.type == "cpu" else 1
        self.pool = machine.worker_pool(self.workers)
        self._shortlists: dict[str, Shortlist] = {}
        # Some checkpoints pad their output layer past the tokenizer's last piece.
        unused = range(len(self.tokenizer.target_pieces), self.network.output.out_features)
        self.banned = [*self.tokenizer.never_output, *unused]
        self.heads = model.manifest.alignment_heads or _usual_heads(model.manifest.architecture)

    @classmethod
    def load(cls, folder: Path, threads: int | None = None, *, exact: bool = False) -> "Engine":
        """With `exact`, in fp32 over the whole vocabulary; otherwise as fast as is right."""
        device = machine.choose_device()
        model = load_model(folder, int8=not exact and device.type == "cpu" and int8_is_fast())
        model.network.requires_grad_(False).to(device)
        return cls(replace(model, shortlists={}) if exact else model, threads)

    def rules(
        self, target_language: str, settings: SearchSettings, *, record: bool = False
    ) -> Rules:
        manifest = self.model.manifest
        if target_language not in self._shortlists and target_language in self.model.shortlists:
            ids = self.model.shortlists[target_language]
            self._shortlists[target_language] = Shortlist(self.network.output, ids)
        return Rules(
            given=[manifest.tokenizer.start],
            end=manifest.tokenizer.end,
            beam=settings.beam or manifest.beam,
            length_penalty=settings.length_penalty,
            banned=self.banned,
            shortlist=self._shortlists.get(target_language),
            record=record,
            heads=self.heads,
        )

    def problem(self, source: Sequence[int]) -> Problem:
        return Problem(source, self.model.manifest.longest_output or int(2.5 * len(source)) + 12)

    def search(
        self, problems: Sequence[Problem], rules: Rules, monitor: Monitor
    ) -> list[list[Hypothesis]]:
        return self._in_batches(
            [len(problem.source) for problem in problems],
            BATCH_TOKENS,
            rules.beam,
            lambda batch: beam_search(self.network, [problems[i] for i in batch], rules, monitor),
            monitor,
        )

    def vectors(self, sources: Sequence[Sequence[int]], monitor: Monitor) -> list[Matrix]:
        @torch.inference_mode()
        def encode(batch: list[int]) -> list[Matrix]:
            monitor.check()
            padded = Padded.of([sources[index] for index in batch], self.device)
            return list(self.network.sentence_vectors(padded).cpu().numpy())

        return self._in_batches([len(source) for source in sources], 500, 1, encode, monitor)

    def likelihoods(
        self, pairs: Sequence[tuple[Sequence[int], Sequence[int]]], monitor: Monitor
    ) -> list[float]:
        """The log-probability of each whole target, given its source."""

        @torch.inference_mode()
        def measure(batch: list[int]) -> list[float]:
            monitor.check()
            source, target = (Padded.of([pairs[i][s] for i in batch], self.device) for s in (0, 1))
            inputs = target.behind(self.tokenizer.config.start)
            states, labels = self.network(source, inputs)[target.mask], target.ids[target.mask]
            losses = [
                functional.cross_entropy(self.network.output(rows), wanted, reduction="none")
                for rows, wanted in zip(states.split(64), labels.split(64), strict=True)
            ]  # in chunks, as each row is as long as the vocabulary
            return [
                -own.sum().item() for own in torch.cat(losses).split(target.mask.sum(1).tolist())
            ]

        return self._in_batches([max(map(len, pair)) for pair in pairs], 500, 1, measure, monitor)

    def _in_batches(
        self,
        lengths: list[int],
        tokens: int,
        beam: int,
        work: Callable[[list[int]], list[T]],
        monitor: Monitor,
    ) -> list[T]:
        total, batches = sum(lengths), list(batching.batches(lengths, tokens, beam, self.workers))
        results: dict[int, T] = {}
        done = 0
        for batch, outcome in zip(batches, self.pool.map(work, batches), strict=True):
            results.update(zip(batch, outcome, strict=True))
            done += sum(lengths[index] for index in batch)
            monitor.report(done / total)
        if len(batches) > 1:
            machine.return_freed_memory()
        return [results[index] for index in range(len(lengths))]
