"""The bounded set of frames that learning works on, with the boxes among them as spot checks on the tags."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from trocar.core.arrays import Bools
from trocar.core.boxes import Boxes
from trocar.core.frames import FrameId
from trocar.core.keypoints import NO_KEYPOINTS, KeypointSchema
from trocar.core.tags import UNKNOWN, Tags
from trocar.project.frames import LabelledFrame, labelled_frames
from trocar.project.splits import Footage
from trocar.sampling.pool import candidate_pool


def pool_by_video(parts: Sequence[Footage], cap: int) -> list[list[LabelledFrame]]:
    """For each of one or more videos, its boxed frames and its share of at most `cap` others, with audited tags."""
    videos = np.repeat(np.arange(len(parts)), [len(part.frames) for part in parts])
    rows = candidate_pool(
        videos,
        times=np.concatenate([part.times for part in parts]),
        boxed=np.concatenate([part.labels.is_boxed(part.frames) for part in parts]),
        tagged=np.concatenate([part.labels.is_tagged(part.frames) for part in parts]),
        cap=cap,
    )
    frames = np.concatenate([part.frames for part in parts])[rows]
    return [_audited(part, labelled_frames(part, frames[videos[rows] == number])) for number, part in enumerate(parts)]


def placed_keypoints(parts: Sequence[Footage]) -> KeypointSchema:
    """Those of the project's points that some box of these parts has. Nothing can be learned of the others."""
    if not (named := parts[0].labels.keypoints).names:
        return NO_KEYPOINTS
    boxed = (each for part in parts for each in labelled_frames(part, [*part.labels.boxes]))
    boxes = Boxes.join([each.known.boxes.objects for each in boxed])
    return named.placed(boxes.labels, boxes.keypoints)


def contradicted_frames(part: Footage) -> list[FrameId]:
    """The boxed frames whose tags say otherwise."""
    boxed = labelled_frames(part, [*part.labels.boxes])
    wrong = contradictions(*_given_and_boxed(part, boxed)).any(axis=1)
    return [boxed[row].key for row in np.flatnonzero(wrong)]


def _audited(part: Footage, pool: list[LabelledFrame]) -> list[LabelledFrame]:
    """Tags that the boxes discredit become unknown, but for those that a verdict bears out."""
    suspect = discredited(*_given_and_boxed(part, pool))
    for row in np.flatnonzero(suspect.any(axis=1)).tolist():
        known = pool[row].known
        suspect[row, known.boxes.objects.labels] = False
        pool[row] = replace(pool[row], known=replace(known, tags=np.where(suspect[row], UNKNOWN, known.tags)))
    return pool


def _given_and_boxed(part: Footage, some: Sequence[LabelledFrame]) -> tuple[Tags, Tags]:
    given = part.labels.tags(np.array([each.frame for each in some], np.int64))
    boxed = [np.where(each.known.boxed, each.known.tags, UNKNOWN) for each in some]
    return given, np.array(boxed, np.int8).reshape(given.shape)


def contradictions(given: Tags, boxed: Tags) -> Bools:
    """Frames × classes: the tag as `given` is not what the boxes show. `boxed` is unknown where there are none."""
    wrong: Bools = (given != UNKNOWN) & (boxed != UNKNOWN) & (given != boxed)
    return wrong


def discredited(given: Tags, boxed: Tags) -> Bools:
    """Frames × classes of one video: the tags that repeat a mistake which a boxed frame has shown up.

    Each mistake reaches both ways until one of its tags changes or other boxes settle it. Where one tool was taken for
    another, that is the misnamed interval and no more.
    """
    wrong, suspect = contradictions(given, boxed), np.zeros(given.shape, np.bool_)

    def extend(row: int, neighbours: Iterable[int]) -> None:
        classes = wrong[row]
        for near in neighbours:
            if (boxed[near, classes] != UNKNOWN).any() or (given[near, classes] == 1 - given[row, classes]).any():
                return
            suspect[near, classes] = given[near, classes] != UNKNOWN

    for row in np.flatnonzero(wrong.any(axis=1)).tolist():
        extend(row, reversed(range(row)))
        extend(row, range(row + 1, len(given)))
    return suspect
