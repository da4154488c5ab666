"""Carry a person's boxes to the frames around them, by following the pixels.

Each box moves with the median optical flow of its middle, as in Median Flow (Kalal et al., 2010). The flow says
nothing of its size, which comes from the boxed frames alone, as do the places of its points within it.
"""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple, Self

import cv2
import numpy as np
from scipy.optimize import linear_sum_assignment

from trocar.core.arrays import Bools, Floats, Ints, Picture, Size
from trocar.core.boxes import NO_TRACK, Boxes, box_iou
from trocar.core.frames import FrameLabels
from trocar.core.keypoints import NO_POINT, padded_keypoints
from trocar.core.tags import ABSENT, PRESENT

LONGEST_BRIDGE = 2.1
"""The most seconds between two boxed frames whose boxes are joined."""
REACH = 0.25
"""For how many seconds a box is carried when no other meets it, and the longest step from frame to frame."""

_AGREED = 0.5
"""The IoU that a box followed forwards must keep with one followed backwards, for them to be one object."""
_ALIKE_NEXT, _ALIKE_ENDS, _ALIKE_LONE = 0.5, 0.5, 0.8
"""How well a box's content must correlate with that a frame before, at one of its two ends, and at its only end."""
_POINTS = np.array([*np.ndindex(7, 7)]) / 12 - 0.25
"""In box sides from the centre. They cover the middle half, since a box's corners are mostly background."""
_FEWEST_POINTS = 10

# In pixels of the small picture.
_LONG_SIDE, _WINDOW, _SMALLEST_BOX, _ROUND_TRIP, _PATCH = 320, 11, 6, 1.0, 12


class FlowFrame(NamedTuple):
    """A frame, with its picture made small and grey."""

    grey: Picture
    size: Size
    """Of the whole picture, which the boxes refer to."""
    time: float
    known: FrameLabels

    @classmethod
    def of(cls, picture: Picture, time: float, known: FrameLabels) -> Self:
        size = Size.of(picture)
        small = [max(1, round(side * _LONG_SIDE / max(size))) for side in size]
        grey = cv2.resize(cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY), small, interpolation=cv2.INTER_AREA)
        return cls(np.asarray(grey, np.uint8), size, time, known)


def carry(frames: Sequence[FlowFrame]) -> list[FrameLabels]:
    """Complete what is known of consecutive frames of one size, of which the first, the last or both are boxed.

    A class becomes boxed only where all its objects are followed from end to end. One that neither end has becomes
    absent only where every object is, which rules out a cut. Otherwise the class stays as it was, but for single boxes
    that can be trusted. Those of an object without a partner go no further than `REACH`.
    """
    first, last = frames[0].known, frames[-1].known
    starts, ends = _objects(frames[0]), _objects(frames[-1])
    forwards, backwards = _follow(frames, starts), _follow(frames[::-1], ends)[:, ::-1]
    a, b = _pair_up(starts, ends, forwards, backwards)
    lone_a, lone_b = np.delete(np.arange(len(starts)), a), np.delete(np.arange(len(ends)), b)
    objects = Boxes.join([starts[a], starts[lone_a], ends[lone_b]])
    paths = np.array(
        [
            *(_bridge(frames, *both) for both in zip(forwards[a], backwards[b], strict=True)),
            *(_lone(frames, path) for path in forwards[lone_a]),
            *(_lone(frames[::-1], path[::-1])[::-1] for path in backwards[lone_b]),
        ]
    ).reshape(len(objects), len(frames), 4)

    classes, paired = np.arange(len(first.boxed)), np.arange(len(objects)) < len(a)
    regions = Boxes.join([end.boxes[end.boxes.ignore] for end in (first, last)])
    settled = first.boxed & last.boxed & ~np.isin(classes, regions.labels)
    completed = []
    for frame, xyxy, late in zip(frames, paths.swapaxes(0, 1), _progress(frames), strict=True):
        found = _is_found(xyxy)
        sure = found & paired
        whole = settled & ~np.isin(classes, objects.labels[~sure])
        if not (sure.any() and sure.all()):
            whole &= np.isin(classes, objects.labels)
        boxes = objects.moved_to(xyxy)
        from_end = Boxes.join([ends[b], objects[~paired]]).moved_to(xyxy).keypoints
        boxes = replace(boxes, keypoints=_blended(boxes.keypoints, from_end, late))
        boxes = boxes[found].resized(Size.of(frame.grey), frame.size).clipped(frame.size)
        completed.append(_completed(frame.known, boxes, whole))
    return completed


def _objects(frame: FlowFrame) -> Boxes:
    boxes = frame.known.boxes.objects
    return boxes[frame.known.boxed[boxes.labels]].resized(frame.size, Size.of(frame.grey))


def _is_found(xyxy: Floats) -> Bools:
    """A path has a box for every frame, which is NaN where the object is lost."""
    found: Bools = ~np.isnan(xyxy[..., 0])
    return found


def _follow(frames: Sequence[FlowFrame], boxes: Boxes) -> Floats:
    """The path of each box of the first frame, boxes × frames × 4."""
    paths = np.full((len(boxes), len(frames), 4), np.nan)
    paths[:, 0] = boxes.xyxy
    for path in paths:
        shift: Floats = np.zeros(2)
        for place, (before, after) in enumerate(pairwise(frames)):
            if (moved := _shift(before.grey, after.grey, path[place], shift)) is None:
                break
            shift, path[place + 1] = moved, path[place] + np.tile(moved, 2)
    return paths


def _shift(before: Picture, after: Picture, box: Floats, guess: Floats) -> Floats | None:
    """How far a box's content moves, going by the points that flow back to where they began. None if it is lost."""
    centre, sides = (box[:2] + box[2:]) / 2, box[2:] - box[:2]
    if sides.min() < _SMALLEST_BOX:
        return None
    points = centre + _POINTS * sides
    there, went = _flow(before, after, points, guess)
    back, came = _flow(after, before, there, -guess)
    returned = went & came & (np.linalg.norm(back - points, axis=1) < _ROUND_TRIP)
    if returned.sum() < _FEWEST_POINTS:
        return None
    shift: Floats = np.median((there - points)[returned], axis=0)
    return shift if _patch(before, box) @ _patch(after, box + np.tile(shift, 2)) >= _ALIKE_NEXT else None


def _flow(before: Picture, after: Picture, points: Floats, guess: Floats) -> tuple[Floats, Bools]:
    """Where the points go, and for which of them that is known."""
    start, guessed, window = points.astype(np.float32), (points + guess).astype(np.float32), (_WINDOW, _WINDOW)
    there, found, _ = cv2.calcOpticalFlowPyrLK(
        before, after, start, guessed, winSize=window, maxLevel=2, flags=cv2.OPTFLOW_USE_INITIAL_FLOW
    )
    return np.asarray(there, np.float32), found.ravel() == 1


def _patch(grey: Picture, box: Floats) -> Floats:
    """A box's content as a unit vector, so that the product of two is their correlation. It is 0 if flat or outside."""
    x1, y1, x2, y2 = np.rint(box).clip(0).astype(int)
    if not (content := grey[y1:y2, x1:x2]).size:
        return np.zeros(_PATCH**2)
    values = cv2.resize(content, (_PATCH, _PATCH), interpolation=cv2.INTER_AREA).ravel().astype(np.float64)
    values -= values.mean()
    return values / max(float(np.linalg.norm(values)), 1)


def _pair_up(starts: Boxes, ends: Boxes, forwards: Floats, backwards: Floats) -> tuple[Ints, Ints]:
    """The rows of the objects that are the same at both ends. Even a shared track number needs the pixels to agree."""
    pairs = zip(*(np.nan_to_num(paths).swapaxes(0, 1) for paths in (forwards, backwards)), strict=True)
    overlap = np.min([box_iou(*both) for both in pairs], axis=0)
    tracks = starts.tracks[:, None]
    same_track = (tracks == ends.tracks) | (tracks == NO_TRACK) | (ends.tracks == NO_TRACK)
    worth = overlap * (overlap >= _AGREED) * same_track * (starts.labels[:, None] == ends.labels)
    a, b = linear_sum_assignment(worth, maximize=True)
    return a[worth[a, b] > 0], b[worth[a, b] > 0]


def _bridge(frames: Sequence[FlowFrame], forward: Floats, backward: Floats) -> Floats:
    """Take each path's drift out evenly, so that it meets both ends, and blend the two."""
    late = _progress(frames)[:, None]
    early = 1 - late
    path = early * (forward + late * (backward - forward)[-1]) + late * (backward + early * (forward - backward)[0])
    patches = np.array([_patch(frame.grey, box) for frame, box in zip(frames, path, strict=True)])
    return np.where((patches @ patches[[0, -1]].T).max(axis=1, keepdims=True) >= _ALIKE_ENDS, path, np.nan)


def _progress(frames: Sequence[FlowFrame]) -> Floats:
    """From 0 on the first frame to 1 on the last."""
    times = np.array([frame.time for frame in frames])
    progress: Floats = np.interp(times, times[[0, -1]], (0, 1))
    return progress


def _blended(early: Floats, late: Floats, share: float) -> Floats:
    """Points that both ends have placed, and both call visible or both hidden. Others are unlabelled."""
    columns = max(early.shape[1], late.shape[1])
    early, late = padded_keypoints(early, columns), padded_keypoints(late, columns)
    return np.where(early[..., 2:] == late[..., 2:], early + share * (late - early), NO_POINT)


def _lone(frames: Sequence[FlowFrame], path: Floats) -> Floats:
    """The beginning of a path, while it looks as it did at first. It stops short of halfway to another boxed frame."""
    first, last = frames[0], frames[-1]
    reach = min(REACH, abs(last.time - first.time) / 2.01) if last.known.boxed.any() else REACH
    original, kept = _patch(first.grey, path[0]), np.full_like(path, np.nan)
    for place, (frame, box) in enumerate(zip(frames, path[_is_found(path)], strict=False)):
        if abs(frame.time - first.time) > reach or _patch(frame.grey, box) @ original < _ALIKE_LONE:
            break
        kept[place] = box
    return kept


def _completed(known: FrameLabels, carried: Boxes, whole: Bools) -> FrameLabels:
    """Leave alone each class that a person has boxed or given a verdict on here, or has tagged otherwise."""
    classes = np.arange(len(whole))
    seen = np.isin(classes, carried.labels)
    judged = known.boxed | np.isin(classes, Boxes.join([known.boxes, known.rejected]).labels)
    free = ~judged & (known.tags != np.where(seen, ABSENT, PRESENT))
    tags = known.tags.copy()
    tags[free & whole], tags[free & seen] = ABSENT, PRESENT
    boxes = Boxes.join([known.boxes, carried[free[carried.labels]]])
    return replace(known, boxes=boxes, boxed=known.boxed | (free & whole), tags=tags)
