"""`export model`: a folder for deployment, checked against the trained network."""

import logging
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from trocar.core.arrays import Floats, Picture, Size
from trocar.core.boxes import Boxes
from trocar.core.choices import ModelFormat
from trocar.core.errors import ModelError, ProjectError
from trocar.core.progress import Progress
from trocar.formats.files import disk_errors
from trocar.media.owned import filling
from trocar.project.splits import footage
from trocar.project.store import Store
from trocar.runtime.card import WEIGHTS_FILE, ModelCard
from trocar.runtime.engines import require_openvino
from trocar.runtime.exported import FILES, instructions, load_exported, provenance
from trocar.runtime.model import PredictFunction
from trocar.workflows.inference.loading import require_torch

logger = logging.getLogger(__name__)

_FRAMES = 8
_BEST = 10  # boxes a picture, however low their scores, so that a model which finds nothing is checked too
_SCORE_TOLERANCE = 1e-3
_PLACE_TOLERANCE = 1e-3  # of the picture's long side
_TIED_SHARE = 0.1  # of the pictures: rounding can settle a near tie between two proposals the other way


def export_model(
    store: Store, model_folder: Path, out_folder: Path, model_format: ModelFormat, progress: Progress
) -> Path:
    card = ModelCard.read(model_folder).anonymous()
    _refuse_unfit(model_folder, card, model_format)
    pictures = [view for picture in _training_pictures(store) for view in _views(picture)]
    if not pictures:
        raise ProjectError(f"{store.folder} has no readable training frame to check an export on. Add a video.")

    from trocar.models.device import Device
    from trocar.models.export import write_graph
    from trocar.models.student import Student
    from trocar.models.weights import load_network

    exact = Device("cpu", bf16=False)
    student = load_network(model_folder, card, exact)
    assert isinstance(student, Student)
    with disk_errors(out_folder, "write"), filling(out_folder) as scratch:
        file = scratch / FILES[model_format]
        write_graph(student, file, provenance(model_folder) | instructions(card))
        card.write(scratch)
        trained = student.detect(pictures, 0, exact)
        _check(load_exported(file, card, exact=True), pictures, trained, model_folder, progress)
    return out_folder


def _refuse_unfit(folder: Path, card: ModelCard, model_format: ModelFormat) -> None:
    network = card.architecture.network
    if model_format not in FILES:
        raise ModelError(f"A model cannot be written as {model_format}. Choose from {', '.join(FILES)}.")
    if network == "yolo":
        raise ModelError(f"{folder} is a YOLO model, which is ONNX already. Copy its {FILES['onnx']}.")
    if network != "student":
        raise ModelError(
            f"{folder} is a {network} model, which runs only on torch. `trocar train` makes one to export."
        )
    if not (folder / WEIGHTS_FILE).exists():
        raise ModelError(f"{folder} has no {WEIGHTS_FILE}. Export from the trained model, not from an export.")
    if model_format == "openvino":
        require_openvino()
    require_torch(folder)


def _training_pictures(store: Store) -> Iterator[Picture]:
    """A few, from all over the videos. Boxed frames are the likeliest to show something."""
    with store.surveying() as db:
        parts = list(footage(db, "train"))
    frames = [(part, frame) for part in parts for frame in part.labels.boxes]
    frames = frames or [(part, int(part.frames[len(part.frames) // 2])) for part in parts]
    for part, frame in frames[:: max(1, len(frames) // _FRAMES)][:_FRAMES]:
        yield from (picture for _, picture in part.source.pictures([frame]))


def _views(picture: Picture) -> Sequence[Picture]:
    """The whole, a wide band and a tall one: on a square, mixing up width and height would go unnoticed."""
    width, height = Size.of(picture)
    top, left = max(0, height - width // 2) // 2, max(0, width - height // 2) // 2
    return picture, picture[top : height - top], picture[:, left : width - left]


def _check(
    exported: PredictFunction,
    pictures: Sequence[Picture],
    trained: Sequence[Boxes],
    model_folder: Path,
    progress: Progress,
) -> None:
    differing = 0
    for picture, expected in progress(zip(pictures, trained, strict=True), "Checking the export", len(pictures)):
        [found], size = exported([picture], 0), Size.of(picture)
        differing += not (_among(found[:_BEST], expected, size) and _among(expected[:_BEST], found, size))
    if differing > _TIED_SHARE * len(pictures):
        raise ModelError(
            f"The export's boxes differ from those of {model_folder} on {differing} of {len(pictures)} pictures, so "
            "nothing was written.\nTry the other --format, or newer versions of torch and the runtime."
        )
    logger.info("Its boxes match the trained model's on %d of %d pictures.", len(pictures) - differing, len(pictures))


def _places(boxes: Boxes) -> Floats:
    """Each one's corners and keypoints in a row."""
    return np.hstack([boxes.xyxy, *np.nan_to_num(boxes.keypoints[..., :2]).swapaxes(0, 1)])


def _among(boxes: Boxes, others: Boxes, picture: Size) -> bool:
    """Whether there are boxes, and each has a twin in `others`."""
    if not (boxes and others):
        return False
    twins = (
        (boxes.labels[:, None] == others.labels)
        & (np.abs(boxes.scores[:, None] - others.scores) <= _SCORE_TOLERANCE)
        & (np.abs(_places(boxes)[:, None] - _places(others)).max(axis=2) <= _PLACE_TOLERANCE * max(picture))
    )
    return bool(twins.any(axis=1).all())
