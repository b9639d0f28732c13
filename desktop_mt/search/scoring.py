"""Turns decoder states into the likeliest next tokens."""

from collections.abc import Iterable, Sequence
from functools import cached_property

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from desktop_mt.models.int8 import only_outputs

BLOCK = 64


class Shortlist:
    """The tokens worth scoring for one target language, and an output layer for just those."""

    def __init__(self, output: nn.Linear, ids: Tensor) -> None:
        self.ids = ids.numpy()
        self.project = only_outputs(output, ids.to(output.weight.device))


class Scorer:
    """Scores the whole vocabulary, or a shortlist and each sentence's own tokens.

    One sentence's own tokens stay hidden from the others in its batch.
    """

    def __init__(
        self,
        output: nn.Linear,
        banned: Sequence[int],
        shortlist: Shortlist | None,
        own_tokens: Sequence[Iterable[int]],
    ) -> None:
        device, size = output.weight.device, output.out_features
        self.output, self.shortlist = output, shortlist
        self.ids = np.arange(size)
        self.banned = torch.tensor(banned, dtype=torch.int64, device=device)
        if shortlist is not None:
            own = np.zeros((len(own_tokens), size), dtype=bool)
            for row, tokens in enumerate(own_tokens):
                own[row, [token for token in tokens if token < size]] = True
            own[:, shortlist.ids] = own[:, banned] = False
            extra = np.flatnonzero(own.any(axis=0))
            filler = np.full(BLOCK - (len(shortlist.ids) + len(extra)) % BLOCK, shortlist.ids[0])
            extra = np.concatenate([extra, filler])
            self.ids = np.concatenate([shortlist.ids, extra])
            self.hidden = torch.from_numpy(~own[:, None, extra]).to(device)  # [batch, 1, extra]
            self.project_extra = only_outputs(output, torch.from_numpy(extra).to(device))

    @cached_property
    def columns(self) -> NDArray[np.int64]:
        """For each id, its first column."""
        columns = np.zeros(self.output.out_features, dtype=np.int64)
        columns[self.ids[::-1]] = np.arange(len(self.ids))[::-1]
        return columns

    def log_probabilities(self, states: Tensor) -> Tensor:
        """[batch, beam, hidden] to [batch, beam, column]."""
        rows, shape = states.flatten(0, 1), (*states.shape[:2], -1)
        if self.shortlist is None:
            scores = self.output(rows).float().view(shape)
            return torch.log_softmax(scores, -1, out=scores).index_fill_(
                -1, self.banned, -torch.inf
            )
        extra = self.project_extra(rows).view(shape).masked_fill_(self.hidden, -torch.inf)
        scores = torch.cat([self.shortlist.project(rows).view(shape), extra], dim=-1)
        return torch.log_softmax(scores, -1, out=scores)

    def best(self, scores: Tensor, count: int) -> tuple[NDArray[np.int64], NDArray[np.float32]]:
        """The ids and log-probabilities [batch, beam, rank] of the likeliest tokens."""
        batch, beam, columns = scores.shape
        if columns % BLOCK or columns < count * BLOCK or batch * beam < 4:
            values, places = scores.topk(min(count, columns))
            return self.ids[places.cpu().numpy()], values.cpu().numpy()
        # The best tokens lie in the best blocks, and a maximum is far quicker than a top-k.
        blocks = scores.view(batch, beam, -1, BLOCK)
        chosen = blocks.amax(-1).topk(count).indices
        inside = blocks.gather(2, chosen[..., None].expand(-1, -1, -1, BLOCK))
        values, places = inside.flatten(2).topk(count)
        places = chosen.gather(2, places // BLOCK) * BLOCK + places % BLOCK
        return self.ids[places.cpu().numpy()], values.cpu().numpy()

    def keep(self, sentences: Tensor) -> None:
        if self.shortlist is not None:
            self.hidden = self.hidden[sentences]
