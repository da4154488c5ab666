"""SGD, AdamW and Muon."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any, Literal

import torch
from torch import Tensor, nn

_QUINTIC = (3.4445, -4.775, 2.0315)
_ITERATIONS = 5
_SIZE_OF_ADAMS_STEP = 0.2  # root mean square, at a rate of 1


@dataclass(frozen=True)
class OptimiserConfig:
    name: Literal["adamw", "muon", "sgd"]
    """Muon leaves to AdamW whatever is not a convolution across channels."""
    momentum: float
    weight_decay: float
    """Biases and norms have none."""
    warm_up: float = 0.08
    """A share of the steps."""
    max_gradient_norm: float = 10


ADAMW = OptimiserConfig("adamw", momentum=0.9, weight_decay=0.05)
MUON = OptimiserConfig("muon", momentum=0.9, weight_decay=0.05)


def create_optimisers(
    learning_rates: Mapping[nn.Module, float], config: OptimiserConfig
) -> list[torch.optim.Optimizer]:
    def groups(takes: Callable[[Tensor], bool]) -> list[dict[str, Any]]:
        return [
            {
                "params": [p for p in module.parameters() if p.requires_grad and takes(p) and (p.ndim > 1) == decays],
                "weight_decay": config.weight_decay * decays,
                "peak": rate,
            }
            for module, rate in learning_rates.items()
            for decays in (True, False)
        ]

    adamw = partial(torch.optim.AdamW, betas=(config.momentum, 0.999), fused=True)
    match config.name:
        case "sgd":
            return [torch.optim.SGD(groups(lambda _: True), momentum=config.momentum, fused=True)]
        case "adamw":
            return [adamw(groups(lambda _: True))]
        case "muon":
            return [adamw(groups(lambda p: not mixes_channels(p))), Muon(groups(mixes_channels), config.momentum)]


def mixes_channels(parameter: Tensor) -> bool:
    """Whether it is the weight of a convolution that is not depthwise, which is what Muon is for."""
    return parameter.ndim == 4 and parameter.shape[1] > 1


class Muon(torch.optim.Optimizer):
    """Muon (Jordan et al., 2024), at the scale of Liu et al. (arXiv 2502.16982), so that it shares AdamW's rates.

    It moves a convolution equally far in every direction that its gradient spans, so a short schedule learns much more.
    Torch's own takes only matrices, and works in bf16, which most CPUs have to emulate.
    """

    def __init__(self, groups: Iterable[dict[str, Any]], momentum: float) -> None:
        super().__init__(groups, {"momentum": momentum})

    @torch.no_grad()
    def step(self, closure: None = None) -> None:  # type: ignore[override]
        for group in self.param_groups:
            for weight in (each for each in group["params"] if each.grad is not None):
                velocity = self.state[weight].setdefault("velocity", torch.zeros_like(weight))
                velocity.lerp_(weight.grad, 1 - group["momentum"])
                direction = orthogonalised(weight.grad.lerp(velocity, group["momentum"]).flatten(1))
                rate = group["lr"] * _SIZE_OF_ADAMS_STEP * max(direction.shape) ** 0.5
                weight.mul_(1 - group["lr"] * group["weight_decay"]).sub_(direction.reshape(weight.shape), alpha=rate)


def orthogonalised(matrix: Tensor) -> Tensor:
    """The matrix with its singular values brought near 1. Newton-Schulz runs on the Gram matrix, which is smaller."""
    if matrix.shape[0] > matrix.shape[1]:
        return orthogonalised(matrix.T).T
    gram = matrix @ matrix.T
    norm = gram.norm().clamp(min=1e-20)
    gram, whitening = gram / norm, torch.eye(len(gram), device=gram.device) / norm.sqrt()
    for _ in range(_ITERATIONS):
        factor = torch.addmm(gram, gram, gram, beta=_QUINTIC[1], alpha=_QUINTIC[2])
        factor.diagonal().add_(_QUINTIC[0])
        gram, whitening = factor @ gram @ factor, factor @ whitening
    return torch.mm(whitening, matrix)
