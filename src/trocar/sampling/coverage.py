"""Frames whose instruments stand best for all those that no box stands for yet. A pick's score is what it adds.

This is greedy facility location over instruments, not frames. Every class weighs the same however rare it is, so a long
stretch of one tool counts for little, a near-duplicate of a boxed frame for less, and an empty frame for nothing.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from trocar.core.arrays import Bools, Floats, Ints
from trocar.sampling.candidates import Candidates, Picks

UNSEEN = -1
"""The class of whatever a frame may show when nothing is known of it."""
_SAME_VIDEO = 0.3
_NEAR_IN_TIME = 0.4
_NEAR_SECONDS = 120
_LOOKS = 0.7


@dataclass(frozen=True, eq=False)
class Sightings:
    """Parallel arrays with one row for each instrument that is thought to be on some candidate."""

    rows: Ints
    labels: Ints
    weights: Floats
    """How much each is in need of a box like it."""
    looks: Floats | None = None
    """Features of its crop, if a model has placed it."""


def choose(candidates: Candidates, sightings: Sightings, count: int, is_clear: Callable[[int], bool]) -> Picks:
    """At most `count`, and fewer if nothing is left to gain. `is_clear` is asked only of frames about to be picked."""
    classes = [_Class(candidates, sightings, sightings.labels == label) for label in np.unique(sightings.labels)]
    rows, place, boxes = np.unique(sightings.rows, return_inverse=True, return_counts=True)
    is_open, gains = ~candidates.boxed[rows], np.zeros(len(place))
    picks: dict[int, float] = {}
    while len(picks) < count and is_open.any():
        for each in classes:
            gains[each.members] = each.gains
        worth = is_open * np.bincount(place, gains) / (1 + boxes)  # a frame costs a look, and then its boxes
        if not worth[best := worth.argmax()] > 0:
            break
        is_open[best] = False
        if is_clear(row := int(rows[best])):
            picks[row] = worth[best]
            for each in classes:
                each.cover(each.rows == row)
    order = sorted(picks)
    return Picks(np.array(order, np.int64), np.array([picks[row] for row in order]))


class _Class:
    """One class's sightings, and how well boxes stand for each."""

    def __init__(self, candidates: Candidates, sightings: Sightings, members: Bools) -> None:
        self.members, self.rows = members, sightings.rows[members]
        looks = None if sightings.looks is None else sightings.looks[members]
        self._likeness = _likeness(candidates.videos[self.rows], candidates.times[self.rows], looks)
        self._weights = (sightings.weights[members] / members.sum()).astype(np.float32)
        self._covered = np.zeros(len(self.rows), np.float32)
        self.gains = self._likeness @ self._weights
        self.cover(candidates.boxed[self.rows])

    def cover(self, boxed: Bools) -> None:
        if boxed.any():
            self._covered = np.maximum(self._covered, self._likeness[boxed].max(axis=0))
            self.gains = (self._likeness - self._covered).clip(min=0) @ self._weights


def _likeness(videos: Ints, times: Floats, looks: Floats | None) -> Floats:
    """From 0 to 1 for each pair of one class's sightings."""
    near = _SAME_VIDEO + _NEAR_IN_TIME * np.exp(-np.abs(times[:, None] - times) / _NEAR_SECONDS)
    likeness = 1 - _SAME_VIDEO - _NEAR_IN_TIME + (videos[:, None] == videos) * near
    if looks is not None:
        centred = looks - looks.mean(axis=0)
        unit = centred / np.linalg.norm(centred, axis=1, keepdims=True).clip(min=1e-6)
        likeness = (1 - _LOOKS) * likeness + _LOOKS * (unit @ unit.T).clip(min=0)
    return np.asarray(likeness, np.float32)
