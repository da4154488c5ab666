"""Data association: which of a frame's boxes shows the same object as a box before it. Both trackers build on this."""

import math
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from trocar.core.arrays import Floats
from trocar.core.boxes import Boxes, box_containment, box_iou
from trocar.core.keypoints import NO_POINT, UNLABELLED, padded_keypoints

FLOOR = 0.25
"""The share of the threshold from which a box can carry a track on."""
MEMORY = 0.8
"""Seconds for which a track waits for its next box."""

_SAME_OBJECT_IOU, _SAME_OBJECT_CONTAINMENT = 0.35, 0.7
_REACH, _MOST_REACH = 10.0, 1.2
"""How many of its own lengths an object may cover in a second. Boxes are widened by that before they are compared."""
_LEAST_IOU = 0.2
_OTHER_CLASS = 0.4
"""What a match is worth if the classes differ."""
_HASTE = 2.0
"""Smoothing is this much shorter again for each length of its own that an object covers in a second."""
_SHORTEST_STEP, _LONGEST_COAST = 1e-3, 0.2

# Time constants, in seconds.
_CENTRE, _SPEED, _SIDES, _SCORES = 0.1, 0.1, 0.3, 0.3


class Candidate(NamedTuple):
    """One object on one frame. A detector that hesitates gives it a box for each class, which are merged here."""

    xyxy: Floats
    scores: Floats
    """For each class."""
    keypoints: Floats
    """K×3, each from the best box that has it."""


@dataclass(eq=False)
class Tracklet:
    """What is known of an object so far: an alpha-beta filter on its centre, and running means of the rest."""

    centre: Floats
    sides: Floats
    speed: Floats
    scores: Floats
    offsets: Floats
    """Its keypoints, measured from the centre."""
    first_seen: float
    last_seen: float

    @classmethod
    def start(cls, seen: Candidate, time: float) -> Tracklet:
        centre, sides = _centre_and_sides(seen.xyxy)
        return cls(centre, sides, np.zeros(2), seen.scores, seen.keypoints - (*centre, 0), time, time)

    @property
    def pace(self) -> float:
        """How many of its own lengths it covers in a second."""
        return math.hypot(*self.speed / self.sides)

    def box(self, time: float) -> Floats:
        centre = self._centre_after(time - self.last_seen)
        return np.concatenate([centre - self.sides / 2, centre + self.sides / 2])

    def keypoints(self, time: float) -> Floats:
        keypoints: Floats = self.offsets + np.append(self._centre_after(time - self.last_seen), 0)
        return keypoints

    def update(self, seen: Candidate, time: float) -> None:
        """What moves fast is smoothed less."""
        step, self.last_seen = max(time - self.last_seen, _SHORTEST_STEP), time
        (centre, sides), expected = _centre_and_sides(seen.xyxy), self._centre_after(step)
        haste = 1 + _HASTE * self.pace
        moved = expected + _gain(step, _CENTRE / haste) * (centre - expected) - self.centre
        self.centre = self.centre + moved
        self.speed = self.speed + _gain(step, _SPEED) * (moved / step - self.speed)
        self.sides = self.sides + _gain(step, _SIDES / haste) * (sides - self.sides)
        self.scores = self.scores + _gain(step, _SCORES) * (seen.scores - self.scores)
        if len(self.offsets):
            self._move_keypoints(seen.keypoints - (*self.centre, 0), _gain(step, _CENTRE / haste))

    def _move_keypoints(self, seen: Floats, gain: float) -> None:
        """A point that has no position on this frame stays where it was on the object."""
        old, new = self.offsets[:, :2], seen[:, :2]
        places = np.where(np.isnan(old), new, old + gain * np.nan_to_num(new - old))
        self.offsets = np.column_stack([places, np.where(seen[:, 2] == UNLABELLED, self.offsets[:, 2], seen[:, 2])])

    def _centre_after(self, seconds: float) -> Floats:
        return self.centre + self.speed * min(seconds, _LONGEST_COAST)


class Linker:
    """Links one video's boxes over time. As in ByteTrack, a weak box carries a tracklet on but starts none."""

    def __init__(self, threshold: float, memory: float = MEMORY) -> None:
        self.threshold, self.memory = threshold, memory
        self.tracklets: list[Tracklet] = []
        self.time = -math.inf
        self._has_point = np.zeros((0, 0), np.bool_)  # C×K, as far as the boxes have shown

    def update(self, boxes: Boxes, time: float) -> dict[Tracklet, Candidate]:
        """The tracklets that have a box on this frame."""
        if time < self.time:
            raise ValueError(f"time went back from {self.time:g} to {time:g} s: call reset() between videos")
        step, self.time = time - self.time, time
        self.tracklets = [each for each in self.tracklets if time - each.last_seen <= self.memory]
        boxes = boxes[(boxes.scores >= FLOOR * self.threshold) & (boxes.areas > 0)].best_first()
        if not boxes:
            return {}
        self._make_room(int(boxes.labels.max()) + 1, boxes.keypoints.shape[1])
        classes, columns = self._has_point.shape
        if columns:
            boxes = replace(boxes, keypoints=padded_keypoints(boxes.keypoints, columns))
            np.logical_or.at(self._has_point, boxes.labels, boxes.keypoints[..., 2] != UNLABELLED)
        candidates = _merged(boxes, classes)
        matches, seen = self._match(candidates, step), {}
        for row, candidate in enumerate(candidates):
            if tracklet := matches.get(row):
                tracklet.update(candidate, time)
            elif candidate.scores.max() >= self.threshold:
                self.tracklets.append(tracklet := Tracklet.start(candidate, time))
            else:
                continue
            seen[tracklet] = candidate
        return seen

    def keypoints_of(self, label: int, keypoints: Floats) -> Floats:
        """N×K×3 keypoints without those that came from boxes of other classes."""
        own = self._has_point[label]
        return np.where(own[:, None], padded_keypoints(keypoints, len(own)), NO_POINT)

    def _make_room(self, classes: int, columns: int) -> None:
        more_classes, more_columns = np.subtract((classes, columns), self._has_point.shape).clip(min=0).tolist()
        if more_classes or more_columns:
            self._has_point = np.pad(self._has_point, ((0, more_classes), (0, more_columns)))
            for tracklet in self.tracklets:
                tracklet.scores = np.pad(tracklet.scores, (0, more_classes))
                [tracklet.offsets] = padded_keypoints(tracklet.offsets[None], self._has_point.shape[1])

    def _match(self, candidates: list[Candidate], step: float) -> dict[int, Tracklet]:
        """Hungarian matching on buffered IoU, the likeness of the class scores, and confidence."""
        from scipy.optimize import linear_sum_assignment

        if not self.tracklets:
            return {}
        xyxy, scores, _ = map(np.array, zip(*candidates, strict=True))
        expected, reach = np.array([each.box(self.time) for each in self.tracklets]), min(_REACH * step, _MOST_REACH)
        overlap = box_iou(_widened(expected, reach), _widened(xyxy, reach))
        likeness = _unit(np.array([each.scores for each in self.tracklets])) @ _unit(scores).T
        worth = overlap * (overlap >= _LEAST_IOU) * (_OTHER_CLASS + (1 - _OTHER_CLASS) * likeness) * scores.max(axis=1)
        pairs = zip(*linear_sum_assignment(worth, maximize=True), strict=True)
        return {int(row): self.tracklets[place] for place, row in pairs if worth[place, row] > 0}


def _merged(ranked: Boxes, classes: int) -> list[Candidate]:
    """Group the boxes of each object under its best one, which takes their scores and the keypoints that it lacks."""
    xyxy, keypoints = ranked.xyxy, ranked.keypoints.copy()
    alike = (box_iou(xyxy, xyxy) > _SAME_OBJECT_IOU) | (ranked.labels[:, None] == ranked.labels)
    same = (alike & (box_containment(xyxy, xyxy) > _SAME_OBJECT_CONTAINMENT)).tolist()
    kept: dict[int, Floats] = {}
    for row, (label, score) in enumerate(zip(ranked.labels.tolist(), ranked.scores.tolist(), strict=True)):
        best = next((better for better in kept if same[better][row]), row)
        scores = kept.setdefault(best, np.zeros(classes))
        scores[label] = max(scores[label], score)
        if best != row and keypoints.size:
            np.copyto(keypoints[best], keypoints[row], where=keypoints[best, :, 2:] == UNLABELLED)
    return [Candidate(xyxy[row], scores, keypoints[row]) for row, scores in kept.items()]


def _centre_and_sides(xyxy: Floats) -> tuple[Floats, Floats]:
    return (xyxy[:2] + xyxy[2:]) / 2, xyxy[2:] - xyxy[:2]


def _gain(step: float, time_constant: float) -> float:
    """How far a running mean moves towards a value that has held for `step` seconds."""
    return 1 - math.exp(-step / time_constant)


def _widened(xyxy: Floats, share: float) -> Floats:
    margin = share * (xyxy[:, 2:] - xyxy[:, :2])
    return xyxy + np.hstack([-margin, margin])


def _unit(rows: Floats) -> Floats:
    units: Floats = rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), np.finfo(float).tiny)
    return units
