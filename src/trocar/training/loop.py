"""The one training loop: a warm cosine schedule, seeded step by step, and resumable."""

import math
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, Literal, TypeVar

import numpy as np
import torch
from safetensors.torch import load_file, save_file
from torch import Tensor, nn

from trocar.core.errors import ModelError
from trocar.core.parallel import prefetch
from trocar.core.progress import Progress
from trocar.media.atomic import replacing
from trocar.models.device import Device
from trocar.training.muon import Muon, mixes_channels

B = TypeVar("B")

_WARM_UP = 0.08  # of the steps
_LEAST_WARM_UP = 16  # steps, for the optimiser to gauge its gradients
_MAX_GRADIENT_NORM = 10.0
_CHECKPOINT_SECONDS = 20


@dataclass(frozen=True)
class OptimiserConfig:
    optimiser: Literal["adamw", "muon", "sgd"]
    """Muon leaves to AdamW whatever is not a convolution across channels."""
    momentum: float
    weight_decay: float
    """Biases and norms have none."""
    warms_up: bool = True


ADAMW = OptimiserConfig("adamw", momentum=0.9, weight_decay=0.05)
MUON = OptimiserConfig("muon", momentum=0.9, weight_decay=0.05)


@dataclass(frozen=True)
class Run:
    """What all stages of one training share."""

    device: Device
    seed: int
    folder: Path
    """For checkpoints. It belongs to exactly these labels and settings."""
    progress: Progress


def fit(
    run: Run,
    stage: str,
    rates: Mapping[nn.Module, float],
    steps: int,
    draw: Callable[[np.random.Generator, int], B],
    loss: Callable[[B], Tensor],
    descent: OptimiserConfig = ADAMW,
) -> None:
    """Train each module at its peak learning rate, carrying on from the stage's checkpoint if there is one.

    `draw` makes a step's batch, maybe ahead of time in another thread. Its generator depends only on the seed, the step
    and the stage less any part in brackets. So variants of a stage see the same draws, and an interrupted run ends with
    the same weights as an unbroken one.
    """
    modules = nn.ModuleList(rates)
    optimisers = _optimisers(rates, descent)
    parameters, stream = [*modules.parameters()], stage.partition(" (")[0].encode()
    checkpoint = run.folder / f"{stage.replace(' ', '-')}.safetensors"
    done = _load(checkpoint, modules, optimisers) if checkpoint.exists() else 0

    def prepare(step: int) -> tuple[int, int, B]:
        rng = np.random.default_rng([run.seed, step, *stream])
        return step, int(rng.integers(2**63)), draw(rng, step)

    saved_at, batches = time.monotonic(), _loaded(prepare, range(done, steps), run.device.loaders)
    for step, seed, batch in run.progress(batches, f"Training the {stage}", steps - done):
        torch.manual_seed(seed)
        for group in (group for optimiser in optimisers for group in optimiser.param_groups):
            group["lr"] = group["peak"] * _schedule(step + 0.5, steps, descent.warms_up)
        with run.device.autocast():
            value = loss(batch)
        if not value.isfinite():
            raise ModelError(f"Training the {stage} diverged at step {step}. Try another --seed.")
        modules.zero_grad()
        torch.autograd.backward(value)
        nn.utils.clip_grad_norm_(parameters, _MAX_GRADIENT_NORM)
        for optimiser in optimisers:
            optimiser.step()
        if step + 1 == steps or time.monotonic() - saved_at > _CHECKPOINT_SECONDS:
            _save(checkpoint, modules, optimisers, step + 1)
            saved_at = time.monotonic()


def _loaded(prepare: Callable[[int], B], steps: range, threads: int) -> Iterator[B]:
    if not threads:
        yield from map(prepare, steps)
        return
    with ThreadPoolExecutor(threads) as loaders:
        for future in prefetch((loaders.submit(prepare, step) for step in steps), 2 * threads):
            yield future.result()


def _schedule(step: float, steps: int, warms_up: bool) -> float:
    warmth = min(1, step / max(_WARM_UP * steps, _LEAST_WARM_UP)) if warms_up else 1
    return warmth * (1 + math.cos(math.pi * step / steps)) / 2


def _optimisers(rates: Mapping[nn.Module, float], descent: OptimiserConfig) -> list[torch.optim.Optimizer]:
    def groups(takes: Callable[[Tensor], bool]) -> list[dict[str, Any]]:
        return [
            {
                "params": [p for p in module.parameters() if p.requires_grad and takes(p) and (p.ndim > 1) == decays],
                "weight_decay": descent.weight_decay * decays,
                "peak": rate,
            }
            for module, rate in rates.items()
            for decays in (True, False)
        ]

    adamw = partial(torch.optim.AdamW, betas=(descent.momentum, 0.999), fused=True)
    match descent.optimiser:
        case "sgd":
            return [torch.optim.SGD(groups(lambda _: True), momentum=descent.momentum, fused=True)]
        case "adamw":
            return [adamw(groups(lambda _: True))]
        case "muon":
            return [adamw(groups(lambda p: not mixes_channels(p))), Muon(groups(mixes_channels), descent.momentum)]


def _save(path: Path, modules: nn.Module, optimisers: Sequence[torch.optim.Optimizer], done: int) -> None:
    tensors = {f"model/{name}": value for name, value in modules.state_dict().items()}
    names: dict[Tensor, str] = {parameter: name for name, parameter in modules.named_parameters()}
    for optimiser in optimisers:
        for parameter, state in optimiser.state.items():
            tensors |= {f"{names[parameter]}/{name}": value for name, value in state.items()}
    with replacing(path) as scratch:
        save_file({name: value.contiguous() for name, value in tensors.items()} | {"done": torch.tensor(done)}, scratch)


def _load(path: Path, modules: nn.Module, optimisers: Sequence[torch.optim.Optimizer]) -> int:
    tensors = load_file(path)
    done = int(tensors.pop("done"))
    parts: dict[str, dict[str, Tensor]] = defaultdict(dict)
    for key, value in tensors.items():
        owner, name = key.split("/")
        parts[owner][name] = value
    modules.load_state_dict(parts["model"])
    owners = {p: optimiser for optimiser in optimisers for group in optimiser.param_groups for p in group["params"]}
    for owner, parameter in modules.named_parameters():
        for name, value in parts[owner].items():
            # The fused step walks raw memory, so each moment must lie in it as its channels-last parameter does.
            blank = parameter.new_empty(()) if name == "step" else torch.empty_like(parameter)
            owners[parameter].state[parameter][name] = blank.copy_(value)
    return done
