"""Turns decoder states into the likeliest next tokens."""

from collections.abc import Callable, Iterable, Sequence

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from desktop_mt.models.int8 import only_outputs

BLOCK = 64


class Scorer:
    """Scores the whole vocabulary, or a shortlist and each sentence's own tokens.

    One sentence's own tokens stay hidden from the others in its batch.
    """

    def __init__(
        self,
        output: nn.Linear,
        banned: Sequence[int],
        shortlist: NDArray[np.int64] | None,
        own_tokens: Sequence[Iterable[int]],
    ) -> None:
        device, size = output.weight.device, output.out_features
        self.project: Callable[[Tensor], Tensor] = output
        self.ids = np.arange(size)
        self.hidden: Tensor | None = None  # [batch, 1, column after the shortlist]
        self.banned = torch.tensor(banned, dtype=torch.int64, device=device)
        if shortlist is not None:
            own = np.zeros((len(own_tokens), size), dtype=bool)
            for row, tokens in enumerate(own_tokens):
                own[row, [token for token in tokens if token < size]] = True
            own[:, shortlist] = own[:, banned] = False
            extra = np.flatnonzero(own.any(axis=0))
            filler = np.full(BLOCK - (len(shortlist) + len(extra)) % BLOCK, shortlist[0])
            extra = np.concatenate([extra, filler])
            self.ids = np.concatenate([shortlist, extra])
            self.hidden = torch.from_numpy(~own[:, None, extra]).to(device)
            self.project = only_outputs(output, torch.from_numpy(self.ids).to(device))
        self.columns = np.zeros(size, dtype=np.int64)
        self.columns[self.ids[::-1]] = np.arange(len(self.ids))[::-1]

    def log_probabilities(self, states: Tensor) -> Tensor:
        """[batch, beam, hidden] to [batch, beam, column]."""
        logits = self.project(states.flatten(0, 1)).float().view(*states.shape[:2], -1)
        if self.hidden is None:
            return logits.log_softmax(-1).index_fill_(-1, self.banned, -torch.inf)
        logits[..., -self.hidden.shape[2] :].masked_fill_(self.hidden, -torch.inf)
        return logits.log_softmax(-1)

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
        if self.hidden is not None:
            self.hidden = self.hidden[sentences]
