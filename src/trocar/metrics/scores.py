"""A detector's scores on held-out frames. Every figure is in 0..1, and None means "not measured"."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from trocar.core.arrays import Floats, Ints
from trocar.metrics.bootstrap import Interval, Resampling, bootstrap, rows_by
from trocar.metrics.coco import Matches, mean_over_classes, measured
from trocar.metrics.frames import ScoredFrame
from trocar.metrics.outcomes import Counts, judge

__all__ = ["ClassScores", "OperationScores", "ScoredFrame", "Scores", "score"]


@dataclass(frozen=True, eq=False)
class ClassScores:
    ap: float | None
    ap50: float | None
    ap50_interval: Interval | None
    counts: Counts
    curve: Floats
    """Interpolated precision at IoU 0.5, at 101 even steps of recall. NaN if the class was not measured."""


@dataclass(frozen=True)
class OperationScores:
    map50: float | None
    """Over the classes that occur in the operation."""
    frames: int
    counts: Counts


@dataclass(frozen=True, eq=False)
class Scores:
    map: float | None
    map50: float | None
    threshold: float
    """The score from which a detection enters the counts. AP does not depend on it."""
    frames: int
    counts: Counts
    """At IoU 0.5, with all classes pooled."""
    intervals: dict[str, Interval]
    """95% intervals of `map`, `map50`, `precision` and `recall`. Empty if nothing was resampled."""
    resampling: Resampling | None
    per_class: dict[str, ClassScores]
    per_operation: dict[str, OperationScores]
    confusion: Ints
    """True class × detected class in the order of `per_class`, with background last on both axes."""

    @property
    def precision(self) -> float:
        """0 if nothing at all was detected."""
        return self.counts.precision or 0.0

    @property
    def recall(self) -> float | None:
        return self.counts.recall

    def to_json(self) -> dict[str, Any]:
        """Everything but the curves, as plain values."""
        return {
            "map": self.map,
            "map50": self.map50,
            **_counts_json(self.counts),
            "precision": self.precision,
            "threshold": self.threshold,
            "frames": self.frames,
            "intervals": {name: list(interval) for name, interval in self.intervals.items()},
            "resampling": self.resampling and asdict(self.resampling),
            "per_class": {
                name: {
                    "ap": scores.ap,
                    "ap50": scores.ap50,
                    "ap50_interval": scores.ap50_interval and list(scores.ap50_interval),
                    **_counts_json(scores.counts),
                }
                for name, scores in self.per_class.items()
            },
            "per_operation": {
                name: {"map50": scores.map50, "frames": scores.frames, **_counts_json(scores.counts)}
                for name, scores in self.per_operation.items()
            },
            "confusion": self.confusion.tolist(),
        }


def score(
    frames: Sequence[ScoredFrame], classes: Sequence[str], threshold: float, resamples: int = 200, seed: int = 0
) -> Scores:
    """Score detections by the COCO protocol. `resamples=0` skips the intervals."""
    frames = [frame.known() for frame in frames]
    matches = Matches(frames, len(classes))
    outcomes = judge(frames, len(classes), threshold)
    uncertainty = bootstrap(frames, matches, outcomes, resamples, seed)
    curves = matches.curves(np.arange(len(frames)))
    return Scores(
        map=_mean_ap(curves),
        map50=_mean_ap(curves[:1]),
        threshold=float(threshold),
        frames=len(frames),
        counts=outcomes.counts(),
        intervals=uncertainty.overall if uncertainty else {},
        resampling=uncertainty.resampling if uncertainty else None,
        per_class={
            name: ClassScores(
                ap=_mean_ap(curves[..., [label]]),
                ap50=_mean_ap(curves[:1, :, [label]]),
                ap50_interval=uncertainty.ap50[label] if uncertainty else None,
                counts=outcomes.counts(label=label),
                curve=curves[0, :, label],
            )
            for label, name in enumerate(classes)
        },
        per_operation={
            name: OperationScores(_mean_ap(matches.curves(rows)[:1]), len(rows), outcomes.counts(rows))
            for name, rows in rows_by(frame.operation for frame in frames).items()
        },
        confusion=outcomes.confusion,
    )


def _mean_ap(curves: Floats) -> float | None:
    return measured(mean_over_classes(curves.mean(axis=(0, 1))))


def _counts_json(counts: Counts) -> dict[str, float | None]:
    return {"precision": counts.precision, "recall": counts.recall, "objects": counts.objects, **asdict(counts)}
