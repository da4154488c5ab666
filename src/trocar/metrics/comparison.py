"""Paired differences between two detectors on the same frames.

Intervals are Student's t on the jackknife over operations or blocks of time. With the few units that a lab has, that
keeps its 95% where a percentile bootstrap is too narrow.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy.special import stdtrit

from trocar.core.arrays import Floats, Ints
from trocar.core.tags import Tags
from trocar.metrics.bootstrap import MIN_UNITS, Interval, Unit, resampling_units, rows_by
from trocar.metrics.coco import Matches, mean_over_classes
from trocar.metrics.frames import ScoredFrame
from trocar.metrics.presence import PresenceRanking

Verdict = Literal["a", "b", "cannot tell"]
type _Statistic = Callable[[Ints], Floats]
"""From some of the frames to figures: means first, and then each class's."""

_MOST_UNITS = 40  # neighbours are merged beyond this, since each costs a scoring


@dataclass(frozen=True)
class Difference:
    a: float
    b: float
    difference: float
    """B minus A."""
    interval: Interval | None


@dataclass(frozen=True)
class Differences:
    overall: dict[str, Difference]
    """The first is the figure that the classes and operations give, and that the verdict is on."""
    per_class: dict[str, Difference]
    per_operation: dict[str, Difference]
    unit: Unit
    units: int

    @property
    def verdict(self) -> Verdict:
        """Blocks of time say nothing of how patients differ, so with those every operation must agree too."""
        interval = next((each.interval for each in self.overall.values()), None)
        if not interval or interval.low <= 0 <= interval.high:
            return "cannot tell"
        if self.unit == "time block" and any(
            each.difference * interval.low < 0 for each in self.per_operation.values()
        ):
            return "cannot tell"
        return "b" if interval.low > 0 else "a"


def compare_boxes(a: Sequence[ScoredFrame], b: Sequence[ScoredFrame], classes: Sequence[str]) -> Differences:
    def statistic(frames: Sequence[ScoredFrame]) -> _Statistic:
        matches = Matches([frame.known() for frame in frames], len(classes))

        def figures(rows: Ints) -> Floats:
            ap = matches.curves(rows).mean(axis=1)  # IoUs × classes
            return np.array([mean_over_classes(ap[0]), mean_over_classes(ap).mean(), *ap[0]])

        return figures

    return _compare(a, statistic(a), statistic(b), ("map50", "map"), classes)


def compare_presence(
    a: Sequence[ScoredFrame], b: Sequence[ScoredFrame], tags: Tags, classes: Sequence[str]
) -> Differences:
    def statistic(frames: Sequence[ScoredFrame]) -> _Statistic:
        ranking = PresenceRanking.of(frames, tags)
        return lambda rows: np.array([mean_over_classes(ap := ranking.ap(rows)), *ap])

    return _compare(a, statistic(a), statistic(b), ("map",), classes)


def _compare(
    frames: Sequence[ScoredFrame], a: _Statistic, b: _Statistic, means: Sequence[str], classes: Sequence[str]
) -> Differences:
    def jackknife(rows: Ints) -> list[Difference | None]:
        members = resampling_units([frames[row] for row in rows])[1]
        groups = np.array_split(np.arange(len(members)), min(len(members), _MOST_UNITS))
        rests = [np.delete(rows, np.concatenate([members[n] for n in group])) for group in groups]
        left_out = [b(rest) - a(rest) for rest in rests] if len(members) >= MIN_UNITS else []
        columns = np.reshape(left_out, (-1, len(means) + len(classes))).T
        return [_difference(*column) for column in zip(a(rows).tolist(), b(rows).tolist(), columns, strict=True)]

    whole, (unit, members) = jackknife(np.arange(len(frames))), resampling_units(frames)
    operations = rows_by(frame.operation for frame in frames)
    return Differences(
        {name: each for name, each in zip(means, whole, strict=False) if each},
        {name: each for name, each in zip(classes, whole[len(means) :], strict=True) if each},
        {name: each for name, rows in operations.items() if (each := jackknife(rows)[0])},
        unit,
        len(members),
    )


def _difference(a: float, b: float, left_out: Floats) -> Difference | None:
    """A class that is in one unit only has no interval."""
    if np.isnan(a):
        return None
    if not (count := len(left_out)) or np.isnan(left_out).any():
        return Difference(a, b, b - a, None)
    margin = float(stdtrit(count - 1, 0.975) * np.sqrt((count - 1) * left_out.var()))
    return Difference(a, b, b - a, Interval(max(-1, b - a - margin), min(1, b - a + margin)))
