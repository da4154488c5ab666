"""How an instrument moved during one visit. Lengths are in diagonals of the field of view, and times in seconds."""

import math
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple, Self

import cv2
import numpy as np

from trocar.core.arrays import Bools, Floats
from trocar.metrics.smoothness import log_dimensionless_jerk, spectral_arc_length
from trocar.runtime.smoothing import interpolate, low_pass

RATE = 25
"""Every path is resampled to this many points a second, so that no figure depends on the video's frame rate."""
CUTOFF = 2.5
"""In Hz. A hand's deliberate movements are slower than this, and most of a detector's jitter is faster."""
IDLE_SPEED = 0.04
"""About 5 mm a second. A tip's error changes as its jaws open and close, which hides anything slower."""
LEAST_MOVE = 0.015
"""A movement that gets no further than this from its start is jitter."""

_REST = IDLE_SPEED / 10
_SHORTEST_MOVEMENT = 0.3
"""A shorter one has no shape left after filtering, so its smoothness is not measured."""
_STEADY = 30.0
"""For how many seconds places share one camera pose. Over longer, the errors of the camera's motion would add up."""


class Movement(NamedTuple):
    seconds: float
    log_dimensionless_jerk: float
    spectral_arc_length: float


@dataclass(frozen=True, eq=False)
class Motion:
    times: Floats
    places: Floats
    """N×2, in the picture, as a camera that held still would show them."""
    speeds: Floats
    """0 while it is idle."""
    path_length: float
    movements: list[Movement]

    @classmethod
    def of(cls, times: Floats, tips: Floats, drift: Floats, margins: tuple[float, float] = (0, 0)) -> Self:
        """From at least two places of the tip in the picture, and how far the camera had carried it at each.

        Where frames were skipped, it came before the first and left after the last: by `margins` seconds, on average.
        """
        from scipy.interpolate import Akima1DInterpolator

        start, end = times[0] - margins[0], times[-1] + margins[1]
        even, step = np.linspace(start, end, max(2, round(RATE * (end - start)) + 1), retstep=True)
        path = low_pass(even, Akima1DInterpolator(times, tips - drift, method="makima")(even, extrapolate=True), CUTOFF)
        speeds = np.hypot(*np.gradient(path, step, axis=0).T)
        moving, length, movements = _is_moving(path, speeds), 0.0, []
        for run in _runs(moving):
            points = path[run.start : run.stop + 1]
            if not moving[run.start]:  # an idle tip may still creep, so only its jitter is left out
                length += _length(simplified(points, LEAST_MOVE))
                continue
            length += _length(points)
            if (seconds := (run.stop - run.start) * float(step)) >= _SHORTEST_MOVEMENT:
                own = speeds[_from_rest_to_rest(speeds, run)]
                movements.append(Movement(seconds, log_dimensionless_jerk(own, step), spectral_arc_length(own, step)))
        poses = np.array_split(interpolate(even, times, drift), math.ceil((end - start) / _STEADY))
        places = path + np.vstack([np.broadcast_to(pose.mean(axis=0), pose.shape) for pose in poses])
        length = length if length >= LEAST_MOVE else 0.0
        return cls(even, places.astype(np.float32), (speeds * moving).astype(np.float32), length, movements)

    @property
    def idle_share(self) -> float:
        return float(np.mean(self.speeds == 0))


def simplified(path: Floats, tolerance: float) -> Floats:
    """The Douglas-Peucker polyline through some of a path's points, which strays from it by at most `tolerance`."""
    return np.asarray(cv2.approxPolyDP(path.astype(np.float32), tolerance, False)[:, 0], np.float32)


def _length(path: Floats) -> float:
    return float(np.hypot(*np.diff(path, axis=0).T).sum())


def _is_moving(path: Floats, speeds: Floats) -> Bools:
    moving: Bools = speeds >= IDLE_SPEED
    for run in _runs(moving):
        moving[run] &= np.hypot(*(path[run] - path[run.start]).T).max() >= LEAST_MOVE
    return moving


def _from_rest_to_rest(speeds: Floats, run: slice) -> slice:
    """A run out to the least speed on either side. Without its start and stop, any movement would look smooth."""
    first, last = run.start, run.stop - 1
    while first > 0 and speeds[first - 1] < speeds[first] > _REST:
        first -= 1
    while last + 1 < len(speeds) and speeds[last + 1] < speeds[last] > _REST:
        last += 1
    return slice(first, last + 1)


def _runs(flags: Bools) -> list[slice]:
    edges = [0, *(np.flatnonzero(np.diff(flags)) + 1).tolist(), len(flags)]
    return [slice(start, end) for start, end in pairwise(edges)]
