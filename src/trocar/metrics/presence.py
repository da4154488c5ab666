"""Tool-presence AP, as Cholec80 is scored: how well a class's best score ranks the frames that show it."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any, Self

import numpy as np

from trocar.core.arrays import Bools, Floats, Ints
from trocar.core.tags import PRESENT, UNKNOWN, Tags
from trocar.metrics.bootstrap import MIN_UNITS, Interval, Resampling, percentile_interval, resampling_units, rows_by
from trocar.metrics.coco import mean_over_classes, measured
from trocar.metrics.frames import ScoredFrame


@dataclass(frozen=True)
class ClassPresence:
    ap: float | None
    frames: int
    """On which it is known to be present or absent."""
    present: int


@dataclass(frozen=True)
class Presence:
    map: float | None
    interval: Interval | None
    resampling: Resampling | None
    frames: int
    per_class: dict[str, ClassPresence]
    per_operation: dict[str, float | None]

    @property
    def chance(self) -> float | None:
        """About the mAP of guessing: the mean share of frames that show a class."""
        shares = [each.present / each.frames for each in self.per_class.values() if each.present]
        return float(np.mean(shares)) if shares else None

    def to_json(self) -> dict[str, Any]:
        return asdict(self) | {"interval": self.interval and list(self.interval), "chance": self.chance}


@dataclass(frozen=True, eq=False)
class PresenceRanking:
    """Frames × classes."""

    tags: Tags
    scores: Floats

    @classmethod
    def of(cls, frames: Sequence[ScoredFrame], tags: Tags) -> Self:
        scores = np.zeros(tags.shape)
        for best, frame in zip(scores, frames, strict=True):
            np.maximum.at(best, frame.found.labels, frame.found.scores)
        return cls(tags, scores)

    def ap(self, rows: Ints) -> Floats:
        """Per class, on some frames, which may repeat. NaN for a class that none of them shows."""
        columns = zip(self.tags[rows].T, self.scores[rows].T, strict=True)
        return np.array([_ap(tags[tags != UNKNOWN] == PRESENT, scores[tags != UNKNOWN]) for tags, scores in columns])


def score_presence(frames: Sequence[ScoredFrame], tags: Tags, classes: Sequence[str], resamples: int = 200) -> Presence:
    """`tags` has a row for each frame."""
    ranking = PresenceRanking.of(frames, tags)
    ap, operations = ranking.ap(np.arange(len(frames))), rows_by(frame.operation for frame in frames)
    unit, members = resampling_units(frames)
    interval = resampling = None
    if len(members) >= MIN_UNITS and resamples:
        draws = np.random.default_rng(0).integers(len(members), size=(resamples, len(members)))
        drawn = [ranking.ap(np.concatenate([members[n] for n in draw])) for draw in draws]
        interval = percentile_interval(mean_over_classes(np.array(drawn)))
        resampling = Resampling(unit, len(members), resamples, stride=1)
    counts = zip(ap, (tags != UNKNOWN).sum(axis=0).tolist(), (tags == PRESENT).sum(axis=0).tolist(), strict=True)
    return Presence(
        map=measured(mean_over_classes(ap)),
        interval=interval,
        resampling=resampling,
        frames=len(frames),
        per_class={name: ClassPresence(measured(ap), *rest) for name, (ap, *rest) in zip(classes, counts, strict=True)},
        per_operation={name: measured(mean_over_classes(ranking.ap(rows))) for name, rows in operations.items()},
    )


def _ap(present: Bools, scores: Floats) -> float:
    """The mean precision at each positive's score, without interpolation: scikit-learn's definition."""
    if not present.any():
        return np.nan
    everything, positives = np.sort(scores), np.sort(scores[present])
    true, called = (len(ranked) - ranked.searchsorted(positives) for ranked in (positives, everything))
    return float(np.mean(true / called))
