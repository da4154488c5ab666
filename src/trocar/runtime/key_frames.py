"""Key frames: on video the network runs about eight times a second, and boxes are interpolated where little changes.

Whether little changed is for the network to say. Where it finds other objects on two key frames, or finds them far
apart, it also runs on every frame between the two.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from trocar.core.arrays import Ints, Picture
from trocar.core.boxes import Boxes, box_iou
from trocar.core.detector import Detector
from trocar.core.parallel import chunks, split_after
from trocar.runtime.association import FLOOR
from trocar.runtime.rescoring import Sighting, is_cut

_LONGEST_STEP = 0.125
"""Seconds. This samples all that a hand does under 4 Hz, above which tracking takes motion for jitter."""
_MOST_FRAMES = 4
"""From one key frame to the next, even if that is damaged and never comes. The pictures between wait in memory."""
_SAME_PLACE_IOU = 0.6
_BATCH = 8


class Frame(NamedTuple):
    time: float
    picture: Picture
    is_key: bool


def key_frame_stride(fps: float) -> int:
    return min(max(int(fps * _LONGEST_STEP), 1), _MOST_FRAMES)


def detect_by_key_frames[T](
    detector: Detector, frames: Iterable[tuple[T, Frame]], min_score: float
) -> Iterator[tuple[T, Sighting]]:
    """Every frame's boxes, with the key that it came with. No box depends on how far down `min_score` goes."""
    floor, last = min(min_score, FLOOR * detector.threshold), None
    for batch in chunks(split_after(frames, lambda each: each[1].is_key, _MOST_FRAMES), _BATCH):
        seen: list[Sighting] = []
        doubtful: dict[int, Picture] = {}
        for run, boxes in zip(batch, detector.detect([run[-1][1].picture for run in batch], floor), strict=True):
            *between, key = (Sighting.of(frame.time, frame.picture, boxes) for _, frame in run)
            filled = _interpolated(last, between, key, detector.threshold) if last and between else None
            if filled is None:
                doubtful |= {place: frame.picture for place, (_, frame) in enumerate(run[:-1], len(seen))}
            seen += [*(filled or between), last := key]
        for places in chunks(doubtful, _BATCH):
            for place, boxes in zip(places, detector.detect([doubtful[each] for each in places], floor), strict=True):
                seen[place] = seen[place]._replace(boxes=boxes)
        if floor < min_score:
            seen = [each._replace(boxes=each.boxes[each.boxes.scores >= min_score]) for each in seen]
        yield from zip((key for run in batch for key, _ in run), seen, strict=True)


def _interpolated(
    before: Sighting, between: Sequence[Sighting], after: Sighting, threshold: float
) -> list[Sighting] | None:
    """None unless it is one shot, and each confident box of either key frame is near its place on the other."""
    seconds, steps = after.time - before.time, [*pairwise([before, *between, after])]
    if seconds > _LONGEST_STEP or any(b.time <= a.time or is_cut(a, b) for a, b in steps):
        return None
    ends = before.boxes, after.boxes
    rows = _partners(*ends, FLOOR * threshold)
    if any((np.delete(boxes.scores, own) >= threshold).any() for boxes, own in zip(ends, rows, strict=True)):
        return None
    shares = ((each, (each.time - before.time) / seconds) for each in between)
    return [
        each._replace(
            boxes=_blend(*ends, *rows, share) if share <= 0.5 else _blend(*ends[::-1], *rows[::-1], 1 - share)
        )
        for each, share in shares
    ]


def _partners(a: Boxes, b: Boxes, least: float) -> tuple[Ints, Ints]:
    """The rows of the pairs of one class that overlap each other most."""
    if not (a and b):
        return np.empty(0, np.int64), np.empty(0, np.int64)
    eligible = (a.labels[:, None] == b.labels) & (np.minimum(a.scores[:, None], b.scores) >= least)
    overlap = box_iou(a.xyxy, b.xyxy) * eligible
    best = overlap.argmax(axis=1)
    rows = np.flatnonzero(
        (overlap.argmax(axis=0)[best] == np.arange(len(a))) & (overlap.max(axis=1) >= _SAME_PLACE_IOU)
    )
    return rows, best[rows]


def _blend(near: Boxes, far: Boxes, rows: Ints, partners: Ints, share: float) -> Boxes:
    """The nearer key frame's boxes, with those that have a partner moved a share of the way to it.

    Their scores stay. Two guesses at one object can trade places as the better, and halfway both would be confident.
    """
    if not len(rows):
        return near
    xyxy, keypoints = near.xyxy.copy(), near.keypoints.copy()
    xyxy[rows] += share * (far.xyxy[partners] - xyxy[rows])
    if keypoints.size:
        keypoints[rows, :, :2] += share * np.nan_to_num(far.keypoints[partners, :, :2] - keypoints[rows, :, :2])
    return replace(near, xyxy=xyxy, keypoints=keypoints)
