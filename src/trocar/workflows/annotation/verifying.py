"""Verdicts on the model's boxes, one class at a time."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from trocar.core.boxes import Boxes, box_iou
from trocar.core.errors import ProjectError
from trocar.core.frames import FrameId
from trocar.media.masked import Rectangle
from trocar.project.labels import class_names, write_verdict
from trocar.project.people import Work, begin_edit, log_work
from trocar.project.splits import Footage, usable
from trocar.runtime.proposals import SAME_OBJECT_IOU
from trocar.sampling.uncertainty import doubt
from trocar.workflows.annotation.library import Library
from trocar.workflows.annotation.messages import Prediction, predicted_frames


class Crop(NamedTuple):
    frame: FrameId
    label: int
    xyxy: Rectangle
    score: float


def open_crops(parts: Sequence[Footage], predictions: Mapping[FrameId, Prediction]) -> list[Crop]:
    """The model's boxes that no person has settled, doubtful ones first."""
    crops = []
    for part in parts:
        frames = predicted_frames(part, predictions)
        for frame, known in zip(frames.tolist(), part.labels.frame_labels(frames), strict=True):
            key = FrameId(part.video.name, frame)
            if predictions[key].watched:
                continue  # such frames come in runs of near twins
            found, judged = predictions[key].found, Boxes.join([known.boxes, known.rejected])
            same = (box_iou(found.xyxy, judged.xyxy) > SAME_OBJECT_IOU) & (found.labels[:, None] == judged.labels)
            found = found[~known.boxed[found.labels] & ~same.any(axis=1)]
            columns = (found.labels.tolist(), map(tuple, found.xyxy.tolist()), found.scores.tolist())
            crops += [Crop(key, *row) for row in zip(*columns, strict=True)]
    return [crops[row] for row in np.argsort(-doubt(np.array([crop.score for crop in crops])), kind="stable")]


def save_verdicts(library: Library, verdicts: Mapping[Crop, bool], work: Work) -> None:
    """A frame that has been held out or excluded since it was shown takes no verdict."""
    with library.store.writing() as db:
        revision, classes = begin_edit(db, work.annotator), len(class_names(db))
        for crop, right in verdicts.items():
            (video, source), frame = library.open(db, *crop.frame), crop.frame.frame
            box = Boxes.of(crop.xyxy, crop.label).clipped(source.size(frame))
            if crop.label >= classes or not box.areas.all():
                raise ProjectError(f"A verdict on {crop.frame} names no box of one of the project's classes.")
            if usable(db, video, "train", np.array([frame]))[0]:
                write_verdict(db, revision, video.id, frame, box, right)
            log_work(db, work._replace(seconds=work.seconds / len(verdicts)), "verify", video, frame)
