"""Boxes on one frame: what to show, and how a change to them is saved."""

from dataclasses import dataclass, replace

import numpy as np

from trocar.core.arrays import Size
from trocar.core.boxes import Boxes
from trocar.core.choices import Split
from trocar.core.errors import ProjectError
from trocar.core.keypoints import KeypointSchema
from trocar.media.source import Source
from trocar.project.frame_work import (
    FrameWork,
    Remark,
    Verdict,
    read_frame_work,
    read_remarks,
    read_verdicts,
    write_remark,
)
from trocar.project.labels import write_boxes
from trocar.project.people import last_worker
from trocar.project.point_names import read_schema
from trocar.project.queue import side_of, write_draft
from trocar.project.store import Transaction
from trocar.project.videos import Video
from trocar.workflows.annotation.changes import Box, ClashError, FrameChange, FrameVersion
from trocar.workflows.annotation.edit_context import Applied, EditContext
from trocar.workflows.annotation.merging import Version, differing_classes, merge_frames

_DECISIONS = {"accepted": "accepting", "passed": "passing on", "skipped": "skipping"}


@dataclass(frozen=True)
class FrameAnnotations:
    """A frame as the editor and Browse get it."""

    size: Size
    time: float
    split: Split | None
    """None where neither side may use the frame."""
    work: FrameWork
    verdicts: list[Verdict]
    remarks: list[Remark]
    keypoints: KeypointSchema


def read_annotations(db: Transaction, video: Video, source: Source, frame: int) -> FrameAnnotations:
    return FrameAnnotations(
        source.size(frame),
        float(source.times[np.searchsorted(source.frames, frame)]),
        side_of(db, video, frame),
        read_frame_work(db, video, frame),
        read_verdicts(db, video, frame),
        read_remarks(db, video, frame),
        read_schema(db),
    )


def change_frame(context: EditContext, change: FrameChange) -> Applied:
    """Only accepted boxes are labels."""
    db, frame = context.db, change.frame
    video, source = context.library.open(db, *change.key)
    stored, size, schema = read_frame_work(db, video, frame), source.size(frame), read_schema(db)
    base, theirs = Version(change.before.state, change.before.to_boxes(schema)), Version(stored.state, stored.boxes)
    mine = Version(change.after.state, _checked(change, size, context.classes, schema))
    if not (merged := merge_frames(base, mine, theirs, len(stored.covered), context.winner)):
        by = (stored.annotator, stored.changed) if stored.annotator else None
        if not stored.changed or stored.annotator == context.annotator:  # so someone has undone their part
            by = last_worker(db, video, "undo", but=context.annotator) or by
        version = FrameVersion(state=stored.state, boxes=Box.rows(stored.boxes, schema))
        raise ClashError("frame", change.key, by, change.after, version)

    assisted = change.assisted or stored.assisted
    changed = differing_classes(stored.boxes, merged.boxes, len(stored.covered))
    if merged.state == "accepted":
        classes = np.arange(len(changed))
        covered = stored.covered | np.isin(classes, merged.boxes.labels) | (classes < change.confirms * context.classes)
        if (written := covered & (changed | ~stored.covered)).any():  # the other classes stay their authors'
            boxes = merged.boxes[written[merged.boxes.labels]]
            boxes = replace(boxes, scores=np.ones(len(boxes)))
            write_boxes(db, context.begin(assisted), video.id, {frame: (boxes, written)})
    elif changed.any() or merged.state != stored.state:
        write_draft(db, context.begin(assisted), video, frame, merged.boxes, merged.state)
    if change.remark:
        write_remark(db, context.begin(assisted), video, frame, change.remark)
    return Applied(f"box {mine.state}", _words(change), [change.key], worth="accepted" in (base.state, mine.state))


def _checked(change: FrameChange, size: Size, classes: int, schema: KeypointSchema) -> Boxes:
    boxes = change.after.to_boxes(schema).clipped(size)
    if not boxes.areas.all():
        raise ProjectError(f"A box on {change.key} covers none of the picture, which is {size}.")
    if any(box.label >= classes for box in change.before.boxes + change.after.boxes):
        raise ProjectError(f"A box on {change.key} has a class that the project lacks.")
    return boxes


def _words(change: FrameChange) -> str:
    if change.after.state in _DECISIONS and (change.confirms or change.after.state != change.before.state):
        return f"{_DECISIONS[change.after.state]} {change.key}"
    return f"a remark on {change.key}" if change.remark else f"a change to the boxes on {change.key}"
