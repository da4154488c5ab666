"""`learning-curve`: is more labelling worth it, and of which kind? Quick fits on shares of the labels tell."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from statistics import fmean
from typing import Any, Literal, NamedTuple

import numpy as np

from trocar.core.cost import SECONDS_PER_GLANCE
from trocar.core.progress import Progress
from trocar.core.words import percent
from trocar.media.owned import refuse_foreign
from trocar.metrics.scores import Scores, score
from trocar.project.effort import Tally
from trocar.project.splits import Footage
from trocar.project.store import Store
from trocar.reports.class_curves import class_curve
from trocar.reports.page import render_sections, write_page
from trocar.reports.tables import Cell, Row, Section, Table, percent_cell
from trocar.training.options import TrainOptions
from trocar.workflows.study.annotator import minutes_spent, reveal
from trocar.workflows.study.cross_validation import asked
from trocar.workflows.study.folds import Division, folds_by_operation, untaught
from trocar.workflows.study.out_of_fold import Fit, run_fits

Labels = Literal["boxes", "tags", "another operation"]

_FOLDS = 3
_MINUTES = 30
_WORTH_IT = 0.01  # of mAP50; less is within what one seed changes


class Arm(NamedTuple):
    every: int
    """It keeps one boxed frame in this many."""
    tags: bool = False
    """On the frames that it leaves without boxes."""
    half_the_operations: bool = False


_SHARES = [Arm(4), Arm(2), Arm(1)]
_WITH_TAGS, _FEWER_OPERATIONS = Arm(2, tags=True), Arm(1, half_the_operations=True)


@dataclass(frozen=True)
class Point:
    share: float
    minutes: float
    """Of boxing, in the mean fold."""
    map50: float
    ap50: dict[str, float | None]


@dataclass(frozen=True)
class LearningCurve:
    points: list[Point]
    gains: dict[Labels, float]
    """The mAP50 that the next half hour is expected to add."""
    next: Labels | None
    """None if nothing promises a point."""
    advice: str
    caveats: list[str]
    report: Path

    def to_json(self) -> dict[str, Any]:
        return asdict(self) | {"report": str(self.report)}

    def sections(self) -> list[Section]:
        rows = [Row([name], [percent_cell(point.ap50[name]) for point in self.points]) for name in self.points[0].ap50]
        rows.append(Row(["All"], [percent_cell(point.map50) for point in self.points]))
        shares = [f"{point.share:.0%}, {point.minutes:.0f} min" for point in self.points]
        gains = [Row([labels], [Cell(f"{100 * gain:+.1f}")]) for labels, gain in self.gains.items()]
        return [
            Section(
                "What the boxes have bought",
                "AP50 on training operations that each fit never saw, from a share of the boxes and no tags.",
                [Table("By share of the boxes", ["Class"], shares, rows)],
            ),
            Section(
                "The next half hour",
                "Each gain is drawn on from the fits, as a straight line in the logarithm of the minutes.",
                [Table("Expected gain", ["Spent on"], ["Points of mAP50"], gains)],
            ),
        ]


def learning_curve(store: Store, training: TrainOptions, report: Path, progress: Progress) -> LearningCurve:
    refuse_foreign(report)
    divisions = folds_by_operation(store, _FOLDS, progress)
    classes, several = divisions[0].classes, all(len(_boxed_operations(each)) > 1 for each in divisions)
    labels = {
        arm: [list(_revealed(each, arm)) for each in divisions]
        for arm in [*_SHARES, _WITH_TAGS, *[_FEWER_OPERATIONS] * several]
    }
    tested = [[frame for frame in asked(each, len(divisions)) if frame.known.boxed.any()] for each in divisions]
    fits = [
        Fit(store.folder, classes, *fold, training)
        for folds in labels.values()
        for fold in zip(folds, tested, strict=True)
    ]
    found = iter(run_fits(fits, progress))
    scores: dict[Arm, Scores] = {
        arm: score(
            [each.scored(boxes) for _ in divisions for each, boxes in next(found).items()], classes, 1, resamples=0
        )
        for arm in labels
    }
    minutes = {arm: fmean(minutes_spent(parts, arm.tags) for parts in folds) for arm, folds in labels.items()}
    map50 = {arm: each.map50 or 0 for arm, each in scores.items()}
    points = [
        Point(
            1 / arm.every, minutes[arm], map50[arm], {name: each.ap50 for name, each in scores[arm].per_class.items()}
        )
        for arm in _SHARES
    ]
    gains = expected_gains(map50, minutes, [*divisions[0].train, *divisions[0].test])
    caveats = [*dict.fromkeys(caveat for each in divisions for caveat in each.caveats), *untaught(divisions)]
    caveats.append("These are single runs of the quick teacher, so a difference of a point or two is noise.")
    best = best_labels(gains)
    result = LearningCurve(points, gains, best, _advice(best, gains, points), caveats, report)
    plots = {
        name: class_curve([point.minutes for point in points], [point.ap50[name] or 0 for point in points])
        for name in classes
        if points[0].ap50[name] is not None
    }
    page = render_sections(
        "Learning curve", "Is more labelling worth it?", result.advice, caveats, result.sections(), plots
    )
    write_page(report, page)
    return result


def expected_gains(map50: dict[Arm, float], minutes: dict[Arm, float], parts: Sequence[Footage]) -> dict[Labels, float]:
    """A score rises about as the logarithm of what is spent on one kind of label."""
    (quarter, half, whole), tallies = _SHARES, [Tally.of(part) for part in parts]
    slope = max(0, map50[whole] - map50[quarter]) / math.log(quarter.every)
    gains: dict[Labels, float] = {"boxes": slope * math.log1p(_MINUTES / minutes_spent(parts, tags=False))}

    tagged = sum(each.tagged_seconds for each in tallies)
    untagged = sum(max(0, each.footage_seconds - max(each.tagged_seconds, each.boxed_frames)) for each in tallies)
    spent, more = tagged * SECONDS_PER_GLANCE / 60, min(_MINUTES, untagged * SECONDS_PER_GLANCE / 60)
    tried = max(1, minutes[_WITH_TAGS] - minutes[half])
    gains["tags"] = max(0, map50[_WITH_TAGS] - map50[half]) / math.log1p(tried) * math.log1p(more / (1 + spent))

    if _FEWER_OPERATIONS in map50:
        as_many_boxes = map50[whole] + slope * math.log(minutes[_FEWER_OPERATIONS] / minutes[whole])
        operations = len({part.video.operation for part in parts if part.labels.boxes})
        variety = max(0, as_many_boxes - map50[_FEWER_OPERATIONS]) * math.log2(1 + 1 / operations)
        gains["another operation"] = gains["boxes"] + variety
    return {labels: min(gain, 1 - map50[whole]) for labels, gain in gains.items()}


def best_labels(gains: dict[Labels, float]) -> Labels | None:
    """Another operation is boxing too, and more trouble, so it has to promise clearly more."""
    best = max(gains, key=lambda labels: gains[labels] - _WORTH_IT / 2 * (labels == "another operation"))
    return best if gains[best] >= _WORTH_IT else None


def _advice(best: Labels | None, gains: dict[Labels, float], points: Sequence[Point]) -> str:
    if best is None:
        return "Half an hour of labelling promises less than a point of mAP50. `trocar audit` may do more."
    rises = {name: (points[-1].ap50[name] or 0) - (ap or 0) for name, ap in points[0].ap50.items()}
    how = {
        "boxes": f"boxes, most of all of {max(rises, key=rises.__getitem__)} (`trocar select --minutes {_MINUTES}`)",
        "tags": "tags (`trocar annotate`)",
        "another operation": "boxes in an operation that has none (`trocar add VIDEO`, then `trocar select`)",
    }
    return f"Spend the next half hour on {how[best]}. That promises about {percent(gains[best])} points of mAP50."


def _boxed_operations(division: Division) -> list[str]:
    return list(dict.fromkeys(part.video.operation for part in division.train if _has_objects(part)))


def _has_objects(part: Footage) -> bool:
    return any(boxes.objects for boxes in part.labels.boxes.values())


def _revealed(division: Division, arm: Arm) -> Iterator[Footage]:
    """Shares are nested, and counted from each video's first frame with an object."""
    operations = _boxed_operations(division)[:: 1 + arm.half_the_operations]
    for part in division.train:
        frames = np.array([*part.labels.boxes] if part.video.operation in operations else [], np.int64)
        first = next((row for row, frame in enumerate(frames.tolist()) if part.labels.boxes[frame].objects), 0)
        yield reveal(part, frames[first % arm.every :: arm.every], arm.tags)
