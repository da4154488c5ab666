"""What the instruments did in one operation. Lengths are in diagonals of the field of view, and times in seconds.

A figure that could not be measured is NaN.
"""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import NamedTuple, Self

import cv2
import numpy as np

from trocar.core.arrays import Floats
from trocar.metrics.motion import Motion, simplified
from trocar.runtime.shafts import Side

TIP, BOX_END = "tip", "box end"
"""What a path follows, as the tables name it."""
HEAT_CELL = 1 / 36
_WORKING_SHARE = 0.95
"""The working area leaves out the places furthest from the middle, which an instrument only passes on its way in."""
_DRAWN_TOLERANCE = 0.003
_COMPARED_RATE, _LEAST_TOGETHER = 10, 1.0
"""The two sides' speeds are compared this often a second, if both were in view for this many seconds."""
_ROUNDING = 1e-6


class Visit(NamedTuple):
    """One track: an instrument from coming into view to leaving it, on the operation's clock."""

    name: str
    side: Side
    start: float
    end: float
    motion: Motion | None
    """None if it was seen on one frame only, or on frames too far apart."""
    point: str = BOX_END


class Interval(NamedTuple):
    """An unbroken time in view."""

    start: float
    end: float
    path_length: float

    @property
    def seconds(self) -> float:
        return self.end - self.start


@dataclass(frozen=True, eq=False)
class Instrument:
    """One class from one side. While two such are in view the time counts once, and both paths count."""

    name: str
    side: Side
    point: str
    intervals: list[Interval]
    path_length: float
    mean_speed: float
    idle_share: float
    working_area: float
    movements: int
    log_dimensionless_jerk: float
    spectral_arc_length: float
    paths: list[Floats]
    """Simplified, for drawing."""
    heat: Floats
    """The share of its time in each square of `HEAT_CELL`, by column and row."""

    @classmethod
    def of(cls, visits: Sequence[Visit]) -> Self:
        timed = [(visit.motion, visit.end - visit.start) for visit in visits if visit.motion]
        motions, seconds = [motion for motion, _ in timed], [seconds for _, seconds in timed]
        movements = [movement for motion in motions for movement in motion.movements]
        lasted = [movement.seconds for movement in movements]
        places = np.vstack([np.empty((0, 2), np.float32), *(motion.places for motion in motions)])
        edges = np.arange(0, 1 + HEAT_CELL, HEAT_CELL)
        return cls(
            visits[0].name,
            visits[0].side,
            " and ".join(sorted({visit.point for visit in visits})),
            merge_intervals(Interval(v.start, v.end, v.motion.path_length if v.motion else 0) for v in visits),
            sum(motion.path_length for motion in motions) if motions else math.nan,
            _mean([motion.path_length / each for motion, each in timed], seconds),
            _mean([motion.idle_share for motion in motions], seconds),
            _working_area(places) if motions else math.nan,
            len(movements),
            _mean([movement.log_dimensionless_jerk for movement in movements], lasted),
            _mean([movement.spectral_arc_length for movement in movements], lasted),
            [simplified(each.places, _DRAWN_TOLERANCE) for each in motions],
            np.histogram2d(places[:, 0], places[:, 1], (edges, edges))[0] / max(len(places), 1),
        )

    @property
    def seconds_in_view(self) -> float:
        return sum(interval.seconds for interval in self.intervals)


@dataclass(frozen=True, eq=False)
class Activity:
    instruments: list[Instrument]
    instrument_changes: int
    seconds_with_any: float
    seconds_with_two: float
    """Or more."""
    bimanual_correlation: float

    @classmethod
    def of(cls, visits: Sequence[Visit]) -> Self:
        alike = groupby(sorted(visits, key=lambda visit: visit[:3]), lambda visit: (visit.name, visit.side))
        instruments = [Instrument.of(list(own)) for _, own in alike]
        moments = np.array([[visit.start, visit.end] for visit in visits]).ravel()
        order = moments.argsort()
        in_view, lasted = np.tile([1, -1], len(visits))[order].cumsum()[:-1], np.diff(moments[order])
        any_, two = (float(lasted[in_view >= least].sum()) for least in (1, 2))
        return cls(instruments, _changes(visits), any_, two, _bimanual_correlation(visits))


def merge_intervals(intervals: Iterable[Interval]) -> list[Interval]:
    """Join those that overlap or touch."""
    merged: list[Interval] = []
    for each in sorted(intervals):
        if merged and each.start <= merged[-1].end + _ROUNDING:
            last = merged.pop()
            each = Interval(last.start, max(last.end, each.end), last.path_length + each.path_length)
        merged.append(each)
    return merged


def _changes(visits: Sequence[Visit]) -> int:
    """How often an instrument came in on a side where none of its class had been among the last to leave."""
    changes = 0
    for side in {visit.side for visit in visits}:
        last_end, last_names = -math.inf, set[str]()
        for visit in sorted((visit for visit in visits if visit.side == side), key=lambda visit: visit.start):
            changes += bool(last_names) and last_end <= visit.start + _ROUNDING and visit.name not in last_names
            if visit.end > last_end + _ROUNDING:
                last_end, last_names = visit.end, set()
            if visit.end >= last_end - _ROUNDING:
                last_names.add(visit.name)
    return changes


def _bimanual_correlation(visits: Sequence[Visit]) -> float:
    """Pearson's r between the speeds of the fastest instrument on each side, while both sides have one."""
    ticks: dict[Side, list[Floats]] = {"left": [np.empty((2, 0))], "right": [np.empty((2, 0))]}
    for visit in visits:
        if visit.motion:
            own = np.arange(math.ceil(visit.start * _COMPARED_RATE), math.ceil(visit.end * _COMPARED_RATE))
            speeds = np.interp(own / _COMPARED_RATE, visit.motion.times, visit.motion.speeds)
            ticks[visit.side].append(np.array([own, speeds]))
    (left_ticks, left), (right_ticks, right) = (_fastest_first(np.hstack(own)) for own in ticks.values())
    _, in_left, in_right = np.intersect1d(left_ticks, right_ticks, return_indices=True)
    both = np.column_stack([left[in_left], right[in_right]])
    if len(both) < _LEAST_TOGETHER * _COMPARED_RATE or not (both.std(axis=0) > _ROUNDING).all():
        return math.nan
    return float(np.corrcoef(both.T)[0, 1])


def _fastest_first(ticks_and_speeds: Floats) -> Floats:
    return ticks_and_speeds[:, np.argsort(-ticks_and_speeds[1])]


def _working_area(places: Floats) -> float:
    distances = np.hypot(*(places - np.median(places, axis=0)).T)
    return cv2.contourArea(cv2.convexHull(places[distances <= np.quantile(distances, _WORKING_SHARE)]))


def _mean(values: Sequence[float], weights: Sequence[float]) -> float:
    known = np.isfinite(values)
    return float(np.average(np.array(values)[known], weights=np.array(weights)[known])) if known.any() else math.nan
