"""`export`: pictures and labels for other tools."""

import shutil
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from typing import get_args

import numpy as np

from trocar.core.arrays import Picture, Size
from trocar.core.boxes import Boxes
from trocar.core.choices import Split
from trocar.core.detector import Detector
from trocar.core.errors import ProjectError
from trocar.core.progress import Progress
from trocar.formats.coco import CocoPicture, write_coco
from trocar.media.writing import encode_jpeg
from trocar.project.labels import class_names
from trocar.project.queue import read_queue
from trocar.project.splits import footage
from trocar.project.store import Store
from trocar.workflows.examples import Example, boxed_examples, decode, examples
from trocar.workflows.naming import picture_name

_JPEG_QUALITY = 95


@dataclass(frozen=True)
class Exported:
    folder: Path
    pictures: int
    """Frames written, including the model-labelled ones. A table of tags has them as rows."""
    model_labelled: int = 0
    left_out: int = 0
    """Boxed frames with an unknown class or an ignore region that the format could only pass off as background."""


def export_labels(
    store: Store, folder: Path, progress: Progress, label_format: str = "coco", detector: Detector | None = None
) -> Exported:
    """Write every boxed frame to `images/`, and its boxes to `annotations.json` in COCO form."""
    with store.reading() as db:
        classes, boxed = class_names(db), boxed_examples(db)
    if not boxed:
        raise ProjectError("No frame has boxes yet, so there are no labels to export. Run `trocar import` first.")
    with _filling(folder) as scratch:
        pictures = [
            _coco_picture(example, f"images/{name}", Size.of(picture), split)
            for split, group in boxed.items()
            for example, name, picture in _write_pictures(group, scratch / "images", progress)
        ]
        write_coco(scratch / "annotations.json", classes, pictures, "Labels exported by Trocar")
    return Exported(folder, len(pictures))


def export_queue(store: Store, folder: Path, progress: Progress) -> Exported:
    """Write the queued frames of both splits as pictures, to be boxed in any tool and imported."""
    queued: list[Example] = []
    with store.reading() as db:
        for split in get_args(Split):
            queue = sorted(read_queue(db, split))
            frames = {video: [entry.frame for entry in group] for video, group in groupby(queue, lambda e: e.video)}
            for part in footage(db, split):
                queued += examples(part, np.array(frames.get(part.video.name, []), np.int64))
    if not queued:
        raise ProjectError("The queue is empty. Fill it with `trocar select --frames 100`.")
    with _filling(folder) as scratch:
        return Exported(folder, sum(1 for _ in _write_pictures(queued, scratch, progress)))


def _write_pictures(
    wanted: Sequence[Example], folder: Path, progress: Progress
) -> Iterator[tuple[Example, str, Picture]]:
    folder.mkdir(exist_ok=True)
    for example, picture in progress(decode(wanted), "Writing pictures", len(wanted)):
        name = picture_name(example.video.name, example.frame)
        (folder / name).write_bytes(encode_jpeg(picture, _JPEG_QUALITY))
        yield example, name, picture


def _coco_picture(example: Example, file_name: str, size: Size, split: Split) -> CocoPicture:
    # COCO cannot say that nobody looked for a class, but a crowd region over the whole picture has the same effect.
    unknown = np.flatnonzero(~example.known.boxed)
    boxes = Boxes.join([example.known.boxes, Boxes.of([(0, 0, *size)] * len(unknown), unknown, ignore=True)])
    place = {"video": example.video.name, "frame": example.frame, "operation": example.video.operation, "split": split}
    return CocoPicture(file_name, size, boxes, place)


@contextmanager
def _filling(folder: Path) -> Iterator[Path]:
    """Yield a scratch folder whose contents move to `folder` once all are there. Nothing is ever overwritten."""
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise ProjectError(f"{folder} is not empty. Export to a new folder.")
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".", dir=folder) as scratch:
        yield Path(scratch)
        for path in Path(scratch).iterdir():
            shutil.move(path, folder)
