"""From a model's folder to a detector, on whatever runs it fastest here."""

import logging
import os
import shutil
from collections.abc import Callable
from functools import lru_cache, partial
from importlib.util import find_spec
from pathlib import Path

from trocar.core.errors import ModelError
from trocar.runtime.card import WEIGHTS_FILE, ModelCard
from trocar.runtime.exported import FILES, load_exported
from trocar.runtime.model import Model, PredictFunction

logger = logging.getLogger(__name__)


class _Stored(Model):
    """It travels to another process as its folder, which that process opens once."""

    def __init__(self, folder: Path, card: ModelCard, find: PredictFunction) -> None:
        super().__init__(card, find)
        self._folder = folder.absolute()

    def __reduce__(self) -> tuple[Callable[[Path], Model], tuple[Path]]:
        return _opened, (self._folder,)


def load_model(folder: Path) -> Model:
    card = ModelCard.read(folder)
    if card.architecture.network == "yolo":
        from trocar.runtime.yolo import load_yolo

        return _Stored(folder, card, load_yolo(folder, card))
    return _Stored(folder, card, _without_torch(folder, card) or _with_torch(folder, card))


@lru_cache(maxsize=1)
def _opened(folder: Path) -> Model:
    return load_model(folder)


def require_torch(folder: Path) -> None:
    if not find_spec("torch"):
        raise ModelError(f"{folder} needs torch, which is not installed. Install Trocar in full, or use an export.")


def _without_torch(folder: Path, card: ModelCard) -> PredictFunction | None:
    graph = next((folder / name for name in FILES.values() if (folder / name).exists()), None)
    if graph is None or card.architecture.network != "student":
        return None
    if not ((folder / WEIGHTS_FILE).exists() and find_spec("torch")):
        return load_exported(graph, card)
    try:
        return None if _has_cuda() else load_exported(graph, card)
    except ModelError:
        logger.warning("%s is damaged or from other weights, so torch runs the model, more slowly.", graph)
        return None


def _with_torch(folder: Path, card: ModelCard) -> PredictFunction:
    require_torch(folder)
    from trocar.models.device import Device
    from trocar.models.weights import load_network

    device = Device.best()
    return partial(load_network(folder, card, device).detect, device=device)


def _has_cuda() -> bool:
    """Importing torch takes seconds, so it is asked only where there is an NVIDIA driver."""
    if not shutil.which("nvidia-smi") or os.environ.get("CUDA_VISIBLE_DEVICES") == "":
        return False
    import torch

    return torch.cuda.is_available()
