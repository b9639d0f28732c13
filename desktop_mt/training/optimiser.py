"""Muon and Adam on fp32 copies of the weights, tensor by tensor so that workers can share it."""

import torch
from torch import Tensor, nn

from desktop_mt.models.network import Network
from desktop_mt.training.recipe import LoopSettings

MUON_MOMENTUM = 0.9
NEWTON_SCHULZ_STEPS = 4


def orthogonalise(matrix: Tensor) -> Tensor:
    """Push a matrix's singular values towards one (Jordan et al., 2024)."""
    tall = matrix.shape[0] > matrix.shape[1]
    matrix = matrix / (torch.linalg.vector_norm(matrix) + 1e-12)
    for _ in range(NEWTON_SCHULZ_STEPS):
        gram = matrix.T @ matrix if tall else matrix @ matrix.T
        polynomial = (gram @ gram).mul_(2.0315).sub_(gram, alpha=4.775)
        matrix = (matrix @ polynomial if tall else polynomial @ matrix).add_(matrix, alpha=3.4445)
    return matrix


class TensorOptimiser:
    """One tensor's exact values and running statistics. A checkpoint needs only `state`."""

    def __init__(
        self, weight: nn.Parameter, settings: LoopSettings, parts: int, *, muon: bool
    ) -> None:
        self.weight, self.settings, self.muon = weight, settings, muon
        self.shape = (parts, -1, weight.shape[-1])
        exact = weight.detach().float().clone().view(self.shape)
        scale = exact.square().mean(dim=(1, 2), keepdim=True).sqrt().clamp(min=1e-3)
        self.state = {
            "exact": exact,
            "scale": scale if settings.relative_rates else torch.ones_like(scale),
            "momentum": torch.zeros_like(exact),
        }
        # Marian's decoder starts from an embedding that is, and must stay, all zeros.
        self.zero_rows = None
        if not muon:
            self.zero_rows = (~weight.any(dim=1)).nonzero()[:, 0] if weight.ndim == 2 else None
            self.state["variance"] = torch.zeros_like(exact)

    @torch.no_grad()
    def step(self, gradient: Tensor, number: int, rate_factor: float) -> None:
        """Take update `number`, counted from one. The gradient is used up."""
        exact, momentum = self.state["exact"], self.state["momentum"]
        gradient = gradient.reshape(self.shape)
        if self.muon:
            rate = self.settings.muon_rate * rate_factor
            momentum.lerp_(gradient, 1 - MUON_MOMENTUM)
            change = gradient.lerp_(momentum, MUON_MOMENTUM)
            for part in change:
                part.copy_(orthogonalise(part.to(self.weight.dtype)))
            if self.settings.weight_decay:
                exact.mul_(1 - rate * self.settings.weight_decay)
            rate *= 0.2 * max(exact.shape[1:]) ** 0.5  # the size of Adam's steps (Liu et al., 2025)
        else:
            if self.zero_rows is not None and len(self.zero_rows) == 1:
                gradient[0, self.zero_rows] = 0
            (first, second), variance = self.settings.adam_betas, self.state["variance"]
            rate = self.settings.adam_rate * rate_factor / (1 - first**number)
            momentum.lerp_(gradient, 1 - first)
            variance.lerp_(gradient.square_(), 1 - second)
            spread = torch.div(variance, 1 - second**number, out=gradient).sqrt_().add_(1e-8)
            change = torch.div(momentum, spread, out=gradient)
        exact.addcmul_(change, self.state["scale"], value=-rate)
        self.publish()

    @torch.no_grad()
    def publish(self) -> None:
        self.weight.copy_(self.state["exact"].view_as(self.weight))


def make_optimisers(network: Network, settings: LoopSettings) -> dict[str, TensorOptimiser]:
    optimisers = {}
    for name, weight in network.named_parameters():
        if name.startswith(settings.frozen):
            weight.requires_grad_(False)
            continue
        owner = network.get_submodule(name.rpartition(".")[0])
        is_layer = isinstance(owner, nn.Linear | nn.GRU) and owner is not network.output
        muon = settings.optimiser == "muon" and is_layer and weight.ndim == 2
        gates = 3 if isinstance(owner, nn.GRU) else 1
        parts = getattr(owner, "parts", gates) if weight.ndim == 2 else 1
        optimisers[name] = TensorOptimiser(weight, settings, parts, muon=muon)
    return optimisers
