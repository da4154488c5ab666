"""From a model's folder to a detector, on whatever runs it fastest here."""

from __future__ import annotations  # or `inspect.signature` would fail on the types that load late

import logging
import os
import shutil
from collections.abc import Callable, Iterator
from functools import lru_cache, partial
from importlib.util import find_spec
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

from trocar.core.choices import DEFAULT_FPS, AnyPath
from trocar.core.devices import wanted_device
from trocar.core.errors import ModelError, TrocarError
from trocar.media.stills import PICTURE_SUFFIXES
from trocar.runtime.card import WEIGHTS_FILE, ModelCard
from trocar.runtime.exported import FILES, load_exported
from trocar.runtime.model import Model, PredictFunction
from trocar.workflows.arguments import flattened

if TYPE_CHECKING:
    from trocar.workflows.inference.frames import FrameStream

logger = logging.getLogger(__name__)


class SavedModel(Model):
    """A model from its folder. Called on a video, a folder, a camera or a stream, it gives a `FrameStream`.

    It travels to another process as its folder, which that process opens once.
    """

    def __init__(self, folder: Path, card: ModelCard, find: PredictFunction) -> None:
        super().__init__(card, find)
        self.folder = folder.absolute()

    def __call__(self, source: Any, min_score: float | None = None, *, bgr: bool = False, track: bool = False) -> Any:  # noqa: ANN401
        if isinstance(source, Iterator):  # paths are listed, as from `glob`; pictures might not fit in memory
            first = [*islice(source, 1)]
            source = [*first, *source] if all(map(_is_path, first)) else chain(first, source)
        given = source if (is_list := isinstance(source, list | tuple)) else [source]
        if all(map(_is_path, given)):
            paths = flattened(given)
            if any(Path(path).suffix.lower() not in PICTURE_SUFFIXES for path in paths):
                return self.stream(*paths, min_score=min_score, track=track)
            source = paths if is_list else paths[0]
        if track:
            raise TrocarError("Tracking needs a video or a folder of frames. For pictures of your own, use a Tracker.")
        return super().__call__(source, min_score, bgr=bgr)

    def stream(
        self, *inputs: AnyPath, min_score: float | None = None, track: bool = False, fps: float = DEFAULT_FPS
    ) -> FrameStream:
        """The frames of videos and folders, or of one camera or stream, as they are asked for."""
        from trocar.workflows.inference.detect import Predictor
        from trocar.workflows.inference.streaming import stream

        return stream(None, Predictor(self, min_score, track), flattened(inputs), fps)

    def __reduce__(self) -> tuple[Callable[[Path], Model], tuple[Path]]:
        return _opened, (self.folder,)


def _is_path(source: object) -> bool:
    return isinstance(source, str | os.PathLike)


def load_model(folder: Path) -> SavedModel:
    card = ModelCard.read(folder)
    if card.architecture.network == "yolo":
        from trocar.runtime.yolo import load_yolo

        return SavedModel(folder, card, load_yolo(folder, card))
    return SavedModel(folder, card, _without_torch(folder, card) or _with_torch(folder, card))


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
        return None if _wants_gpu() else load_exported(graph, card)
    except ModelError:
        logger.warning("%s is damaged or from other weights, so torch runs the model, more slowly.", graph)
        return None


def _with_torch(folder: Path, card: ModelCard) -> PredictFunction:
    require_torch(folder)
    from trocar.models.device import Device
    from trocar.models.weights import load_network

    device = Device.best()
    return partial(load_network(folder, card, device).detect, device=device)


def _wants_gpu() -> bool:
    """Importing torch takes seconds, so by default it is asked only where there is an NVIDIA driver."""
    if wanted_device() == "cpu" or (wanted_device() == "auto" and not shutil.which("nvidia-smi")):
        return False
    from trocar.models.device import Device

    return Device.best().name != "cpu"
