"""95% intervals that respect how alike neighbouring frames are, by resampling whole operations or blocks of time."""

import math
from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from trocar.core.arrays import Floats, Ints
from trocar.metrics.coco import Matches, mean_over_classes
from trocar.metrics.frames import ScoredFrame
from trocar.metrics.outcomes import Outcomes

MIN_UNITS = 5
BLOCK_SECONDS = 60.0
MAX_DETECTIONS = 150_000
"""Each resample ranks every detection again, so beyond this many, AP is resampled on every n-th frame."""

Unit = Literal["operation", "time block"]


class Interval(NamedTuple):
    low: float
    high: float


@dataclass(frozen=True)
class Resampling:
    """How the intervals were made."""

    unit: Unit
    """Time blocks show how the score varies within these operations, not how it would on others."""
    units: int
    resamples: int
    stride: int
    """Above 1, the interval of AP comes from every n-th frame, which errs on the wide side."""

    def __str__(self) -> str:
        return f"{self.units:,} {'operations' if self.unit == 'operation' else 'blocks of time'}"


@dataclass(frozen=True)
class Uncertainty:
    resampling: Resampling
    overall: dict[str, Interval]
    """For `map`, `map50`, `precision` and `recall`, where they could be measured."""
    ap50: list[Interval | None]
    """Per class."""


def bootstrap(
    frames: Sequence[ScoredFrame], matches: Matches, outcomes: Outcomes, resamples: int, seed: int
) -> Uncertainty | None:
    """Percentile intervals, or None where there are too few units to draw from."""
    unit, members = resampling_units(frames)
    if len(members) < MIN_UNITS or not resamples:
        return None
    draws = np.random.default_rng(seed).integers(len(members), size=(resamples, len(members)))

    ap, stride = _resampled_ap(frames, matches, members, draws)
    counts = [outcomes.counts(_drawn_rows(members, draw)) for draw in draws]
    samples = {
        "map": ap[:, 0],
        "map50": ap[:, 1],
        "precision": np.array([count.precision for count in counts], np.float64),
        "recall": np.array([count.recall for count in counts], np.float64),
    }
    # A class seen in one unit scores the same whenever that unit is drawn, which would pass for certainty.
    units_seen = np.count_nonzero([outcomes.objects(rows) for rows in members], axis=0)
    return Uncertainty(
        Resampling(unit, len(members), resamples, stride),
        {name: interval for name, values in samples.items() if (interval := percentile_interval(values))},
        [
            percentile_interval(values) if seen > 1 else None
            for values, seen in zip(ap[:, 2:].T, units_seen, strict=True)
        ],
    )


def rows_by[Key: Hashable](keys: Iterable[Key]) -> dict[Key, Ints]:
    """The positions at which each key occurs."""
    rows = defaultdict(list)
    for row, key in enumerate(keys):
        rows[key].append(row)
    return {key: np.array(members) for key, members in rows.items()}


def resampling_units(frames: Sequence[ScoredFrame]) -> tuple[Unit, list[Ints]]:
    """The groups of frames that count as independent of each other."""
    operations = rows_by(frame.operation for frame in frames)
    if len(operations) >= MIN_UNITS:
        return "operation", list(operations.values())
    return "time block", list(rows_by((frame.id.video, frame.time // BLOCK_SECONDS) for frame in frames).values())


def _resampled_ap(
    frames: Sequence[ScoredFrame], matches: Matches, members: Sequence[Ints], draws: Ints
) -> tuple[Floats, int]:
    """mAP, mAP50 and each class's AP50 for every draw, and the stride that it took."""
    lean = [frame.above(matches.lowest_hits) for frame in frames]
    stride = max(1, math.ceil(sum(len(frame.found) for frame in lean) / MAX_DETECTIONS))
    kept = np.sort(np.concatenate([rows[::stride] for rows in members]))
    thinned = Matches([lean[row] for row in kept], len(matches.lowest_hits))
    thinned_members = [np.searchsorted(kept, rows[::stride]) for rows in members]

    samples = np.array([_ap(thinned, _drawn_rows(thinned_members, draw)) for draw in draws])
    # Thinning moves the score a little. It supplies only the width, around the score on all frames.
    return samples + (_ap(matches, np.arange(len(frames))) - _ap(thinned, np.arange(len(kept)))), stride


def _ap(matches: Matches, rows: Ints) -> Floats:
    ap = matches.curves(rows).mean(axis=1)  # IoUs × classes
    means = mean_over_classes(ap)
    return np.array([means.mean(), means[0], *ap[0]])


def _drawn_rows(members: Sequence[Ints], draw: Ints) -> Ints:
    return np.sort(np.concatenate([members[unit] for unit in draw]))  # in order, because order breaks tied scores


def percentile_interval(samples: Floats) -> Interval | None:
    measured = samples[~np.isnan(samples)]
    return Interval(*np.quantile(measured, (0.025, 0.975)).clip(0, 1).tolist()) if len(measured) else None
