"""The one training loop: a cosine schedule with warm-up, seeded step by step, and resumable."""

import math
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import torch
from safetensors.torch import load_file
from torch import Tensor, nn

from trocar.core.errors import ModelError
from trocar.core.parallel import prefetch
from trocar.media.atomic import replacing
from trocar.models.weights import save_tensors
from trocar.training.optimisers import ADAMW, OptimiserConfig, create_optimisers
from trocar.training.run import Run

_LEAST_WARM_UP = 16  # steps, for the optimiser to gauge its gradients
_CHECKPOINT_SECONDS = 20


def fit[B](
    run: Run,
    stage: str,
    learning_rates: Mapping[nn.Module, float],
    steps: int,
    load_batch: Callable[[np.random.Generator, int], B],
    loss: Callable[[B], Tensor],
    optimiser_config: OptimiserConfig = ADAMW,
) -> None:
    """Train each module at its peak learning rate, carrying on from the stage's checkpoint if there is one.

    `load_batch` may run ahead of time in another thread, so it must leave the device alone. Its generator depends only
    on the seed, the step and the stage less any part in brackets. So variants of a stage see the same batches, and an
    interrupted run ends with the same weights as an unbroken one.
    """
    modules = nn.ModuleList(learning_rates)
    optimisers = create_optimisers(learning_rates, optimiser_config)
    parameters, stream = [*modules.parameters()], stage.partition(" (")[0].encode()
    checkpoint = run.folder / f"{stage.replace(' ', '-')}.safetensors"
    done = _load(checkpoint, modules, optimisers) if checkpoint.exists() else 0

    def prepare(step: int) -> tuple[int, int, B]:
        rng = np.random.default_rng([run.seed, step, *stream])
        return step, int(rng.integers(2**63)), load_batch(rng, step)

    saved_at, batches = time.monotonic(), _loaded(prepare, range(done, steps), run.device.loaders)
    for step, seed, batch in run.progress(batches, f"Training the {stage}", steps - done):
        torch.manual_seed(seed)
        for group in (group for optimiser in optimisers for group in optimiser.param_groups):
            group["lr"] = group["peak"] * _schedule(step + 0.5, steps, optimiser_config.warm_up)
        with run.device.autocast():
            value = loss(batch)
        if not value.isfinite():
            raise ModelError(f"Training the {stage} diverged at step {step}. Try another --seed.")
        modules.zero_grad()
        torch.autograd.backward(value)
        nn.utils.clip_grad_norm_(parameters, optimiser_config.max_gradient_norm)
        for optimiser in optimisers:
            optimiser.step()
        if step + 1 == steps or time.monotonic() - saved_at > _CHECKPOINT_SECONDS:
            _save(checkpoint, modules, optimisers, step + 1)
            saved_at = time.monotonic()


def _loaded[B](prepare: Callable[[int], B], steps: range, threads: int) -> Iterator[B]:
    if not threads:
        yield from map(prepare, steps)
        return
    with ThreadPoolExecutor(threads) as loaders:
        for future in prefetch((loaders.submit(prepare, step) for step in steps), 2 * threads):
            yield future.result()


def _schedule(step: float, steps: int, warm_up: float) -> float:
    ramp = min(1, step / max(warm_up * steps, _LEAST_WARM_UP)) if warm_up else 1
    return ramp * (1 + math.cos(math.pi * step / steps)) / 2


def _save(path: Path, modules: nn.Module, optimisers: Sequence[torch.optim.Optimizer], done: int) -> None:
    tensors = {f"model/{name}": value for name, value in modules.state_dict().items()}
    names: dict[Tensor, str] = {parameter: name for name, parameter in modules.named_parameters()}
    for optimiser in optimisers:
        for parameter, state in optimiser.state.items():
            tensors |= {f"{names[parameter]}/{name}": value for name, value in state.items()}
    with replacing(path) as scratch:
        save_tensors(tensors | {"done": torch.tensor(done)}, scratch)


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
