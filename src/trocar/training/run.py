"""What all stages of one training share, and what a recipe hands back."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import torch

from trocar.core.progress import Progress
from trocar.media.owned import scratch_folder
from trocar.models.device import Device
from trocar.project.store import CACHE_FOLDER
from trocar.runtime.card import Architecture


class Run(NamedTuple):
    device: Device
    seed: int
    folder: Path
    """For checkpoints. It belongs to exactly these labels and options."""
    progress: Progress

    @property
    def out(self) -> Path:
        """Where a recipe puts its weights."""
        return self.folder / "model"


class Trained(NamedTuple):
    architecture: Architecture
    steps: int
    licence: str
    config: dict[str, Any]
    confidence: float | None = None


@contextmanager
def seeded_run(seed: int, progress: Progress, project: Path, folder: Path | None = None) -> Iterator[Run]:
    """It leaves torch's generator as it was. Without a folder of its own, it cannot be resumed."""
    with scratch_folder(project / CACHE_FOLDER) as scratch, torch.random.fork_rng(devices=[]):
        torch.manual_seed(seed)
        yield Run(Device.best(), seed, folder or scratch, progress)
