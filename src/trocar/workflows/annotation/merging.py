"""Three-way merges: of my version and theirs, given the base from which mine was made."""

from collections import Counter
from typing import NamedTuple

import numpy as np

from trocar.core.arrays import Bools
from trocar.core.boxes import Boxes, box_iou
from trocar.core.keypoints import padded_keypoints
from trocar.project.frame_work import FrameState
from trocar.runtime.proposals import SAME_OBJECT_IOU
from trocar.workflows.annotation.changes import Winner


class Version(NamedTuple):
    state: FrameState
    boxes: Boxes


def differing_classes(one: Boxes, other: Boxes, classes: int) -> Bools:
    """Scores and order do not count."""

    columns = max(one.keypoints.shape[1], other.keypoints.shape[1])

    def rows(boxes: Boxes) -> Counter[tuple[float, ...]]:
        points = np.nan_to_num(padded_keypoints(boxes.keypoints, columns), nan=-1).reshape(len(boxes), 3 * columns)
        table = np.column_stack([boxes.labels, boxes.xyxy, boxes.ignore, boxes.tracks, points])
        return Counter(map(tuple, table.tolist()))

    ours, theirs = rows(one), rows(other)
    return np.isin(np.arange(classes), [label for label, *_ in (ours - theirs) + (theirs - ours)])


def merge_frames(base: Version, mine: Version, theirs: Version, classes: int, winner: Winner | None) -> Version | None:
    """Class by class. None if the two disagree and there is no winner."""
    if theirs.state == base.state and not differing_classes(base.boxes, theirs.boxes, classes).any():
        return mine
    if (state := _merged_state(base, mine, theirs)) is None:
        return {"mine": mine, "theirs": theirs, None: None}[winner]
    old, ours, others = (_vouched(each) for each in (base, mine, theirs))
    by_me, by_them = (differing_classes(old, each, classes) for each in (ours, others))
    disputed = by_me & by_them & differing_classes(ours, others, classes)
    # One object under two names: each of us gave it a class that the other left alone.
    a, b = ours[(by_me & ~by_them)[ours.labels]], others[(by_them & ~by_me)[others.labels]]
    rows, columns = np.nonzero(box_iou(a.xyxy, b.xyxy) > SAME_OBJECT_IOU)
    disputed[a.labels[rows]] = disputed[b.labels[columns]] = True
    if disputed.any() and winner is None:
        return None
    from_me = np.where(disputed, winner == "mine", by_me)
    return Version(state, Boxes.join([ours[from_me[ours.labels]], others[~from_me[others.labels]]]))


def lanes_disagree(before: Bools, after: Bools, stored: Bools) -> bool:
    """Whether someone else has changed the very part of an interval that I change. New intervals only ever join."""
    shared = _widened(before != after) & _widened(before)
    return bool((stored != before)[shared].any() and (stored != after)[shared].any())


def _merged_state(base: Version, mine: Version, theirs: Version) -> FrameState | None:
    """None if the frame as a whole is in dispute: one of us skipped it, or found it empty, and the other did not."""
    for one, other in ((mine, theirs), (theirs, mine)):
        if one.state == "accepted" != base.state and not len(one.boxes) and len(_vouched(other)):
            return None
    if mine.state == theirs.state:
        return mine.state
    if "skipped" in (mine.state, theirs.state) and base.state != "skipped":
        return None
    if theirs.state == base.state or (theirs.state in ("waiting", "begun") and mine.state != base.state):
        return mine.state
    if mine.state == "begun":
        return "begun" if theirs.state == "waiting" else theirs.state
    return None


def _vouched(version: Version) -> Boxes:
    """Proposals that nobody has touched are nobody's work."""
    return version.boxes if version.state == "accepted" else version.boxes[version.boxes.scores == 1]


def _widened(rows: Bools) -> Bools:
    padded = np.pad(rows, 1)
    return np.asarray(padded[:-2] | rows | padded[2:])
