"""A detector's boxes on training frames that nobody has boxed, for export."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from trocar.core.arrays import Bools, Picture, Size
from trocar.core.boxes import Boxes
from trocar.core.cost import whole_seconds
from trocar.core.detector import Detector
from trocar.core.frames import FrameLabels
from trocar.core.labels import class_key
from trocar.core.tags import ABSENT, PRESENT, Tags
from trocar.project.frames import LabelledFrame, labelled_frames
from trocar.project.splits import footage
from trocar.project.store import Transaction
from trocar.workflows.inference.detect import detect_stream


def unboxed_frames(db: Transaction) -> list[LabelledFrame]:
    """Every unboxed training still, and of a video one frame a second: those between would add little but bulk."""
    chosen = []
    for part in footage(db, "train"):
        frames = part.frames
        if part.source.kind == "video":
            frames = frames[np.unique(whole_seconds(part.times), return_index=True)[1]]
        chosen += labelled_frames(part, frames[~part.labels.is_boxed(frames)])
    return chosen


def model_labelled(
    detector: Detector, classes: Sequence[str], pictures: Iterable[tuple[LabelledFrame, Picture]]
) -> Iterator[tuple[LabelledFrame, Picture]]:
    """The frames on which the detector finds something. Finding nothing is no evidence that a frame is empty."""
    theirs, ours = ([class_key(name) for name in names] for names in (detector.classes, classes))
    learnt = np.isin(ours, theirs)
    for example, picture, found in detect_stream(detector, pictures, None):
        boxes = found.renamed(theirs, ours).clipped(Size.of(picture))
        if (known := _under_tags(boxes, example.known.tags, learnt)).boxes:
            yield replace(example, known=known), picture


def _under_tags(boxes: Boxes, tags: Tags, learnt: Bools) -> FrameLabels:
    """Tags outrank the model: an absent class gets no box, and a present one that it missed stays unknown."""
    boxes = boxes[(tags[boxes.labels] != ABSENT) & (boxes.areas > 0)]
    seen = np.isin(range(len(tags)), boxes.labels)
    boxed = seen | (tags == ABSENT) | (learnt & (tags != PRESENT))
    return FrameLabels(boxes, boxed, np.where(seen, PRESENT, tags).astype(np.int8))
