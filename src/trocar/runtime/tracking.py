"""Following objects from frame to frame. It never looks ahead, so a recording and a live stream get the same boxes."""

import math
from dataclasses import dataclass
from itertools import count

import numpy as np

from trocar.core.arrays import Floats
from trocar.core.boxes import NO_TRACK, Boxes, box_containment, box_iou
from trocar.core.choices import DEFAULT_THRESHOLD

_FLOOR = 0.25
"""The share of the threshold from which a box can carry a track on."""
_FADED = 0.5
"""The share of the threshold under which a track's mean score hides it."""
_TRUST = 1.0
"""For how many seconds weak boxes alone keep a track on show. Glare can score half the threshold for long."""
_REACH = 10.0
"""How many of its own lengths an object may cover in a second. Boxes are widened by that before they are compared."""
_LEAST_IOU = 0.2
_OTHER_CLASS = 0.6
"""What a match is worth if the classes differ. A track that is no longer trusted takes no such box."""
_SAME_OBJECT = 0.7
"""How much of one box lies in another when they are two guesses at one object."""
_SWING = 2.0
"""How far another class must outvote a track's own before the object gets that class, and with it a new number."""
_HASTE = 2.0
"""Smoothing is this much shorter again for each length of its own that an object covers in a second."""
_SHORTEST_STEP, _LONGEST_COAST = 1e-3, 0.1

# Time constants, in seconds.
_CENTRE, _SPEED, _SIDES, _SCORE, _VOTES = 0.1, 0.1, 0.3, 0.3, 1.0


@dataclass(eq=False)
class _Track:
    centre: Floats
    sides: Floats
    speed: Floats
    score: float
    label: int
    votes: dict[int, float]
    first_seen: float
    last_seen: float
    last_sure: float
    """When a box of its class last reached the threshold."""
    number: int = NO_TRACK
    """Given when it is first shown."""

    @classmethod
    def start(cls, xyxy: Floats, label: int, score: float, time: float) -> "_Track":
        centre, sides = (xyxy[:2] + xyxy[2:]) / 2, xyxy[2:] - xyxy[:2]
        return cls(centre, sides, np.zeros(2), score, label, {label: score}, time, time, time)

    def box(self, time: float) -> Floats:
        centre = self._centre_after(time - self.last_seen)
        return np.concatenate([centre - self.sides / 2, centre + self.sides / 2])

    def see(self, xyxy: Floats, label: int, score: float, time: float) -> None:
        """An alpha-beta filter on the centre, and running means of the rest. What moves fast is smoothed less."""
        step, self.last_seen = max(time - self.last_seen, _SHORTEST_STEP), time
        expected = self._centre_after(step)
        haste = 1 + _HASTE * math.hypot(*self.speed / self.sides)
        moved = expected + _gain(step, _CENTRE / haste) * ((xyxy[:2] + xyxy[2:]) / 2 - expected) - self.centre
        self.centre = self.centre + moved
        self.speed = self.speed + _gain(step, _SPEED) * (moved / step - self.speed)
        self.sides = self.sides + _gain(step, _SIDES / haste) * (xyxy[2:] - xyxy[:2] - self.sides)
        self.score += _gain(step, _SCORE) * (score - self.score)
        self.votes = {each: votes * math.exp(-step / _VOTES) for each, votes in self.votes.items()}
        self.votes[label] = self.votes.get(label, 0) + score
        lead = 1 if self.number == NO_TRACK else _SWING
        if self.votes[label] > lead * self.votes[self.label]:
            self.label, self.number = label, NO_TRACK

    def _centre_after(self, seconds: float) -> Floats:
        return self.centre + self.speed * min(seconds, _LONGEST_COAST)


class Tracker:
    """Turns one video's detections into steady boxes, each with a track's number and that track's one class.

        tracker = Tracker(model.threshold)
        for time, picture in video:
            boxes = tracker.update(model(picture, tracker.floor), time)

    A box that scores `threshold` starts a track, and weaker ones carry it on. The rest are seconds: a track is shown
    once it has lasted `confirm`, stays on show for `bridge` without a box, and keeps its number for `memory`.
    """

    def __init__(
        self, threshold: float = DEFAULT_THRESHOLD, *, confirm: float = 0.06, bridge: float = 0.3, memory: float = 0.8
    ) -> None:
        self.threshold, self.confirm, self.bridge, self.memory = threshold, confirm, bridge, memory
        self._numbers = count(1)
        self.reset()

    @property
    def floor(self) -> float:
        """The least score that it has a use for. Ask the detector for boxes down to this."""
        return _FLOOR * self.threshold

    def reset(self) -> None:
        """Begin another video. No number is used twice."""
        self._tracks: list[_Track] = []
        self._time = -math.inf

    def update(self, boxes: Boxes, time: float) -> Boxes:
        """The boxes to show at `time`, best first. They may overhang the picture."""
        if time < self._time:
            raise ValueError(f"time went back from {self._time:g} to {time:g} s: call reset() between videos")
        step, self._time = time - self._time, time
        self._tracks = [track for track in self._tracks if time - track.last_seen <= self.memory]
        boxes = boxes[(boxes.scores >= self.floor) & (boxes.areas > 0)].best_first()
        self._start_tracks(boxes, self._carry_on(boxes, step))
        self._tracks = [track for track in self._tracks if time - track.last_seen <= self._patience(track)]
        shown = [track for track in self._tracks if self._is_shown(track, sparse=step > 2 * self.confirm)]
        shown.sort(key=lambda track: -track.score)
        for track in shown:
            if track.number == NO_TRACK:
                track.number = next(self._numbers)
        return Boxes.of(
            [track.box(time) for track in shown],
            [track.label for track in shown],
            [track.score for track in shown],
            tracks=[track.number for track in shown],
        )

    def _carry_on(self, boxes: Boxes, step: float) -> list[int]:
        """Give each track its likeliest box, and return the rows that were taken."""
        from scipy.optimize import linear_sum_assignment

        if not (self._tracks and boxes):
            return []
        expected, reach = np.array([track.box(self._time) for track in self._tracks]), min(_REACH * step, 1)
        overlap = box_iou(_widened(expected, reach), _widened(boxes.xyxy, reach))
        same_class = np.array([track.label for track in self._tracks])[:, None] == boxes.labels
        if_other = np.array([[_OTHER_CLASS * self._is_trusted(track)] for track in self._tracks])
        worth = overlap * (overlap >= _LEAST_IOU) * np.where(same_class, 1, if_other) * boxes.scores
        taken = []
        for place, row in zip(*linear_sum_assignment(worth, maximize=True), strict=True):
            if worth[place, row] > 0:
                track, label, score = self._tracks[place], int(boxes.labels[row]), float(boxes.scores[row])
                track.see(boxes.xyxy[row], label, score, self._time)
                if score >= self.threshold and label == track.label:
                    track.last_sure = self._time
                taken.append(int(row))
        return taken

    def _start_tracks(self, boxes: Boxes, taken: list[int]) -> None:
        for row in np.flatnonzero(boxes.scores >= self.threshold).tolist():
            if row not in taken and box_containment(boxes.xyxy[[row]], boxes.xyxy[taken]).max(initial=0) < _SAME_OBJECT:
                label, score = int(boxes.labels[row]), float(boxes.scores[row])
                self._tracks.append(_Track.start(boxes.xyxy[row], label, score, self._time))
                taken.append(row)

    def _patience(self, track: _Track) -> float:
        return self.memory if self._is_confirmed(track) else self.confirm

    def _is_confirmed(self, track: _Track) -> bool:
        return track.last_seen - track.first_seen >= self.confirm

    def _is_trusted(self, track: _Track) -> bool:
        return self._time - track.last_sure <= max(_TRUST, self.bridge)

    def _is_shown(self, track: _Track, sparse: bool) -> bool:
        """Where frames are far apart, waiting for the next would hide a new object for long, or for good."""
        unseen = self._time - track.last_seen
        if not self._is_confirmed(track):
            return (sparse or track.number != NO_TRACK) and not unseen
        return unseen <= self.bridge and self._is_trusted(track) and track.score >= _FADED * self.threshold


def _gain(step: float, time_constant: float) -> float:
    """How far a running mean moves towards a value that has held for `step` seconds."""
    return 1 - math.exp(-step / time_constant)


def _widened(xyxy: Floats, share: float) -> Floats:
    margin = share * (xyxy[:, 2:] - xyxy[:, :2])
    return xyxy + np.hstack([-margin, margin])
