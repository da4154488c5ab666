"""Verdicts on the model's boxes, one class at a time."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from trocar.core.boxes import Boxes, box_iou
from trocar.core.errors import ProjectError
from trocar.core.frames import FrameId
from trocar.core.words import counted
from trocar.media.masked import Rectangle
from trocar.project.frame_work import read_verdicts
from trocar.project.labels import write_verdict
from trocar.project.queue import side_of
from trocar.project.splits import Footage
from trocar.runtime.proposals import SAME_OBJECT_IOU
from trocar.sampling.uncertainty import margin_uncertainty
from trocar.workflows.annotation.changes import ClashError, VerdictChange
from trocar.workflows.annotation.edit_context import Applied, EditContext
from trocar.workflows.annotation.messages import Prediction, predicted_frames

_WORTH_IN_FRAMES = 1 / 3
_ALIKE_SECONDS = 5
_ALIKE_IOU = 0.3


class Crop(NamedTuple):
    frame: FrameId
    label: int
    xyxy: Rectangle
    score: float


def unjudged(found: Boxes, judged: Boxes) -> Boxes:
    same = (box_iou(found.xyxy, judged.xyxy) > SAME_OBJECT_IOU) & (found.labels[:, None] == judged.labels)
    return found[~same.any(axis=1)]


def open_crops(parts: Sequence[Footage], predictions: Mapping[FrameId, Prediction]) -> list[Crop]:
    """The model's boxes that no person has settled, doubtful ones first."""
    crops = []
    for part in parts:
        frames = predicted_frames(part, predictions)
        for frame, known in zip(frames.tolist(), part.labels.frame_labels(frames), strict=True):
            key = FrameId(part.video.name, frame)
            if predictions[key].watched:
                continue  # such frames come in runs of near twins
            found = unjudged(predictions[key].found, Boxes.join([known.boxes, known.rejected]))
            found = found[~known.boxed[found.labels]]
            columns = (found.labels.tolist(), map(tuple, found.xyxy.tolist()), found.scores.tolist())
            crops += [Crop(key, *row) for row in zip(*columns, strict=True)]
    return [
        crops[row] for row in np.argsort(-margin_uncertainty(np.array([crop.score for crop in crops])), kind="stable")
    ]


def distinct_crops(crops: Sequence[Crop], fps: Mapping[str, float], count: int) -> list[Crop]:
    """The first few, without any that looks like an earlier one: moments apart in a video, in much the same place."""
    shown: list[Crop] = []
    for crop in crops:
        video, frame = crop.frame
        reach = _ALIKE_SECONDS * fps[video]
        near = [each.xyxy for each in shown if each.frame.video == video and abs(each.frame.frame - frame) <= reach]
        if not (box_iou(np.array([crop.xyxy]), np.array(near).reshape(-1, 4)) > _ALIKE_IOU).any():
            shown.append(crop)
        if len(shown) == count:
            break
    return shown


def change_verdicts(context: EditContext, change: VerdictChange) -> Applied:
    """A frame that has been held out or excluded since it was shown takes no verdict."""
    db, judged = context.db, [crop for crop in change.crops if crop.right is not None and crop.right != crop.was]
    for crop in judged:
        video, source = context.library.open(db, *crop.key)
        box = Boxes.of(crop.xyxy, crop.label).clipped(source.size(crop.frame))
        if crop.label >= context.classes or not box.areas.all():
            raise ProjectError(f"A verdict on {crop.key} names no box of one of the project's classes.")
        place = (crop.label, tuple(box.xyxy[0].tolist()))
        stored = next((each for each in read_verdicts(db, video, crop.frame) if each[:2] == place), None)
        disputed = stored is not None and stored.right not in (crop.was, crop.right)
        if stored and disputed and context.winner is None:
            theirs = crop.model_copy(update={"right": stored.right})
            raise ClashError("verdicts", crop.key, (stored.annotator, None), [crop], [theirs])
        if side_of(db, video, crop.frame) == "train" and not (disputed and context.winner == "theirs"):
            write_verdict(db, context.begin(), video.id, crop.frame, box, bool(crop.right))
    places = [crop.key for crop in judged or change.crops[:1]]
    return Applied("verify", f"judging {counted(len(judged), 'crop')}", places, _WORTH_IN_FRAMES * len(judged))
