"""Temporal rescoring: in a recording, the seconds before and after a frame help to decide the class of its boxes.

A detector that sees one frame takes a hook for a grasper as soon as its tip is hidden. Instruments stay for seconds,
so each class's scores are moved towards a weighted mean of its best scores on the frames around.
"""

from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import groupby
from typing import NamedTuple

import cv2
import numpy as np

from trocar.core.arrays import Floats, Picture, Size
from trocar.core.boxes import Boxes

WINDOW = 3.0
"""Seconds on either side of a frame."""
_PULL = 0.75
"""How far a class's best score moves from its own value to that of its context."""
_MOST_GAIN = 3.0
"""A box that the detector hardly believes in is seldom in the right place, whatever its class."""
_LEAST_EVIDENCE = 0.1
"""A class's best score counts as at least this, so that no score depends on how far down a user asks for boxes."""
_LEAST_LIKENESS = {0.04: 0.8, 1.0: 0.3}
"""By the seconds between them, how well two pictures of one shot correlate."""

_GRID = Size(20, 18)
_OPPONENT_COLOURS = np.array([[1 / 3, 2, 0], [1 / 3, -2, 3], [1 / 3, 0, -3]], np.float32)


class Sighting(NamedTuple):
    """What a detector found on one frame, with all that rescoring needs of the picture."""

    time: float
    appearance: Floats
    boxes: Boxes

    @classmethod
    def of(cls, time: float, picture: Picture, boxes: Boxes) -> Sighting:
        return cls(time, _appearance(picture), boxes)


def is_cut(before: Sighting, after: Sighting) -> bool:
    """Whether two pictures are too unlike to be of one shot."""
    least = np.interp(after.time - before.time, list(_LEAST_LIKENESS), list(_LEAST_LIKENESS.values()))
    return bool(before.appearance @ after.appearance < least)


def rescoring_floor(min_score: float) -> float:
    """How far down to ask the detector for boxes, so that `rescore` finds all that end at `min_score` or above."""
    return min(min_score / _MOST_GAIN, _LEAST_EVIDENCE)


def rescore[T](frames: Iterable[tuple[T, Sighting]], classes: int, min_score: float) -> Iterator[tuple[T, Boxes]]:
    """The boxes on one video's frames, best first. Each frame keeps its key, and comes `WINDOW` seconds late.

    Context never crosses a cut, so pictures that only have consecutive numbers keep their scores.
    """
    for _, shot in groupby(_with_shot_numbers(frames), key=lambda numbered: numbered[0]):
        for key, boxes, gains in _with_gains((frame for _, frame in shot), classes):
            rescored = replace(boxes, scores=boxes.scores * gains[boxes.labels])
            yield key, rescored[rescored.scores >= min_score].best_first()


def _with_gains[T](shot: Iterable[tuple[T, Sighting]], classes: int) -> Iterator[tuple[T, Boxes, Floats]]:
    """Each frame with a factor for every class. Only the frames of one window are held."""
    waiting: deque[tuple[T, Boxes]] = deque()
    times, bests = np.empty(0), np.empty((0, classes))
    for key, (time, _, boxes) in shot:
        while waiting and times[-len(waiting)] + WINDOW < time:
            gains = _gains(times, bests, -len(waiting))
            yield *waiting.popleft(), gains
        best = np.full(classes, _LEAST_EVIDENCE)
        np.maximum.at(best, boxes.labels, boxes.scores)
        stale = times.searchsorted(time - 2 * WINDOW)
        times, bests = np.append(times[stale:], time), np.vstack([bests[stale:], best])
        waiting.append((key, boxes))
    for row, frame in enumerate(waiting, -len(waiting)):
        yield *frame, _gains(times, bests, row)


def _gains(times: Floats, bests: Floats, row: int) -> Floats:
    """A frame weighs by its nearness in time, so that a short visit is not outvoted by the seconds around it."""
    apart = np.abs(times - times[row])
    nearest = apart.min(where=apart > 0, initial=WINDOW)
    weights = (apart <= WINDOW) / np.maximum(apart, nearest)
    shortfall = weights @ (bests - bests[row]) / weights.sum()
    gains: Floats = 1 + _PULL * shortfall / bests[row]
    return np.minimum(gains, _MOST_GAIN)


def _with_shot_numbers[T](frames: Iterable[tuple[T, Sighting]]) -> Iterator[tuple[int, tuple[T, Sighting]]]:
    shot, last = 0, None
    for key, sighting in frames:
        shot += last is not None and is_cut(last, sighting)
        last = sighting
        yield shot, (key, sighting)


def _appearance(picture: Picture) -> Floats:
    """A thumbnail as a unit vector, whose product with another is their correlation.

    It shows the middle of the picture only, since unrelated pictures share a scope's black border.
    """
    height, width = picture.shape[:2]
    middle = picture[height // 8 : height - height // 8, width // 5 : width - width // 5]
    sampled = cv2.resize(middle, (4 * _GRID.width, 4 * _GRID.height), interpolation=cv2.INTER_NEAREST)
    colours = cv2.resize(sampled, _GRID, interpolation=cv2.INTER_AREA).reshape(-1, 3) @ _OPPONENT_COLOURS
    contrast: Floats = (colours - colours.mean(axis=0)).ravel()
    return contrast / max(float(np.linalg.norm(contrast)), 1)
