"""Frames whose instruments stand best for all those that no box stands for yet. A pick's score is what it adds.

This is coreset sampling, by greedy facility location over instruments and not frames. Every class weighs the same
however rare it is, so a long stretch of one tool counts for little, a near-duplicate of a boxed frame for less, and an
empty frame for nothing.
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
_EMBEDDINGS = 0.7


@dataclass(frozen=True, eq=False)
class Instances:
    """Parallel arrays with one row for each instrument that is thought to be on some candidate."""

    rows: Ints
    labels: Ints
    weights: Floats
    """How much each is in need of a box like it."""
    embeddings: Floats | None = None
    """Features of its crop, if a model has placed it."""


def choose(candidates: Candidates, instances: Instances, count: int, is_clear: Callable[[int], bool]) -> Picks:
    """At most `count`, and fewer if nothing is left to gain. `is_clear` is asked only of frames about to be picked."""
    classes = [_Class(candidates, instances, instances.labels == label) for label in np.unique(instances.labels)]
    rows, place, boxes = np.unique(instances.rows, return_inverse=True, return_counts=True)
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
    """One class's instances, and how well boxes stand for each."""

    def __init__(self, candidates: Candidates, instances: Instances, members: Bools) -> None:
        self.members, self.rows = members, instances.rows[members]
        embeddings = None if instances.embeddings is None else instances.embeddings[members]
        self._similarity = _similarity(candidates.videos[self.rows], candidates.times[self.rows], embeddings)
        self._weights = (instances.weights[members] / members.sum()).astype(np.float32)
        self._covered = np.zeros(len(self.rows), np.float32)
        self.gains = self._similarity @ self._weights
        self.cover(candidates.boxed[self.rows])

    def cover(self, boxed: Bools) -> None:
        if boxed.any():
            self._covered = np.maximum(self._covered, self._similarity[boxed].max(axis=0))
            self.gains = (self._similarity - self._covered).clip(min=0) @ self._weights


def _similarity(videos: Ints, times: Floats, embeddings: Floats | None) -> Floats:
    """From 0 to 1 for each pair of one class's instances."""
    near = _SAME_VIDEO + _NEAR_IN_TIME * np.exp(-np.abs(times[:, None] - times) / _NEAR_SECONDS)
    similarity = 1 - _SAME_VIDEO - _NEAR_IN_TIME + (videos[:, None] == videos) * near
    if embeddings is not None:
        centred = embeddings - embeddings.mean(axis=0)
        unit = centred / np.linalg.norm(centred, axis=1, keepdims=True).clip(min=1e-6)
        similarity = (1 - _EMBEDDINGS) * similarity + _EMBEDDINGS * (unit @ unit.T).clip(min=0)
    return np.asarray(similarity, np.float32)
