"""The sampling paper's recipe: Ultralytics' COCO-pretrained YOLOv8n, fine-tuned on the boxed frames."""

import logging
import math
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path, PurePosixPath

from trocar.core.arrays import Floats, Size
from trocar.core.boxes import box_intersections
from trocar.core.errors import ProjectError
from trocar.core.words import counted
from trocar.formats import yolo
from trocar.formats.exported import ExportedPicture
from trocar.media.masked import black_out
from trocar.media.writing import encode_jpeg
from trocar.project.frames import LabelledFrame, decode
from trocar.runtime.card import Architecture
from trocar.runtime.exported import FILES
from trocar.training.dataset import TrainingSet, readable
from trocar.training.options import TrainOptions
from trocar.training.papers.yolo_process import DEFAULT_WEIGHTS, Job, fit_yolo, starting_point
from trocar.training.run import Run, Trained

logger = logging.getLogger(__name__)

_LICENCE = "AGPL-3.0. Ultralytics applies it to its weights, and to models that are trained with its code."
_EPOCHS, _SIZE, _BATCH = 20, 640, 16
_MULTIPLE, _STRIDE = 32, 8
_JPEG_QUALITY = 95


def train_yolo(data: TrainingSet, options: TrainOptions, run: Run) -> Trained:
    weights, epochs = options.weights or DEFAULT_WEIGHTS, options.epochs or _EPOCHS
    size = math.ceil((options.size or _SIZE) / _MULTIPLE) * _MULTIPLE
    frames = _usable(data.boxed)
    start = starting_point(weights, options.bare)
    with _scratch(run.folder.absolute() / "data") as folder:
        pictures = _write_data_set(folder, frames, data.classes, run)
        job = Job(
            start=start,
            pretrained=not options.bare,
            data=str(folder / "data.yaml"),
            out=str(run.out.absolute() / FILES["onnx"]),
            size=size,
            epochs=epochs,
            batch=_BATCH,
        )
        fit_yolo(job, run)
    architecture = Architecture(
        network="yolo", backbone=Path(weights).stem, long_side=size, multiple=_MULTIPLE, stride=_STRIDE
    )
    return Trained(architecture, epochs * math.ceil(pictures / _BATCH), _LICENCE, {"epochs": epochs, "batch": _BATCH})


def _usable(boxed: Sequence[LabelledFrame]) -> list[LabelledFrame]:
    """YOLO takes all that has no box for background, so it must see nothing that is unknown."""
    whole = [each for each in boxed if each.known.boxed.all()]
    usable = [each for each in whole if not box_intersections(_ignored(each), each.known.boxes.objects.xyxy).any()]
    if not any(len(each.known.boxes.objects) for each in usable):
        raise ProjectError(
            "YOLO learns only from frames on which every class is boxed, clear of any ignore region, and none of those "
            "has a box.\nBox the remaining classes, or use the default recipe."
        )
    for count, warning in (
        (len(boxed) - len(whole), "Leaving out %s on which some class is not boxed"),
        (len(whole) - len(usable), "Leaving out %s with an ignore region over a box"),
        (sum(len(_ignored(each)) > 0 for each in usable), "Blacking out the ignore regions of %s"),
    ):
        if count:
            logger.warning(f"{warning}, since YOLO takes the unknown for background.", counted(count, "frame"))
    return usable


def _ignored(frame: LabelledFrame) -> Floats:
    return frame.known.boxes.xyxy[frame.known.boxes.ignore]


@contextmanager
def _scratch(folder: Path) -> Iterator[Path]:
    """Always the same folder, so that pictures left by a run that was killed go with the next."""
    shutil.rmtree(folder, ignore_errors=True)
    try:
        yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def _write_data_set(folder: Path, frames: Sequence[LabelledFrame], classes: int, run: Run) -> int:
    """Returns the number of pictures. Ultralytics sees only numbers: the names of the classes are the card's."""
    images, written = PurePosixPath("images/train"), {}
    (folder / images).mkdir(parents=True)
    for number, (each, picture) in enumerate(run.progress(decode(frames), "Reading pictures", len(frames)), 1):
        file, video = images / f"{number:07d}.jpg", each.video
        (folder / file).write_bytes(encode_jpeg(black_out(picture, _ignored(each).tolist()), _JPEG_QUALITY))
        known = replace(each.known, boxes=each.known.boxes.objects)
        written[each] = ExportedPicture(
            number, "train", file, Size.of(picture), known, video.name, each.frame, video.operation
        )
    yolo.write(folder, [f"class{label}" for label in range(classes)], readable(frames, written))
    return len(written)
