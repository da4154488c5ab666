"""How well keypoints are placed: in pixels, and by COCO's object keypoint similarity."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any, Self

import numpy as np

from trocar.core.arrays import Floats
from trocar.core.boxes import Boxes
from trocar.core.keypoints import VISIBLE, KeypointSchema
from trocar.metrics.coco import UNPAIRED, oks_curves, pair_up
from trocar.metrics.frames import ScoredFrame

NEAR_PIXELS = 20
OKS_SIGMA = 0.05
"""For every point. COCO's run from 0.025 for an eye to 0.107 for a hip."""


@dataclass(frozen=True)
class PointErrors:
    """Of the points that are labelled visible. One that was missed counts as infinitely far off."""

    points: int
    missed: int
    """Their instrument was not found, or was found without them."""
    median_error: float | None
    """In pixels. None if half or more were missed."""
    within_20_px: float | None

    @classmethod
    def of(cls, errors: Floats) -> Self:
        if not len(errors):
            return cls(0, 0, None, None)
        median, near = float(np.median(errors)), float((errors <= NEAR_PIXELS).mean())
        return cls(len(errors), int(np.isinf(errors).sum()), median if median < np.inf else None, near)


@dataclass(frozen=True)
class KeypointScores:
    frames: int
    overall: PointErrors
    per_point: dict[str, PointErrors]
    oks_ap: float
    """Over similarities from 0.50 to 0.95, and over the classes that have labelled points."""
    oks_ap50: float

    def to_json(self) -> dict[str, Any]:
        figures = asdict(self)
        return {**figures.pop("overall"), **figures}


def score_keypoints(frames: Sequence[ScoredFrame], schema: KeypointSchema, threshold: float) -> KeypointScores | None:
    """On the frames that have labelled points, if any do. Pixel errors are of the detections from `threshold` up."""
    known = (frame.known() for frame in frames if frame.truth.keypoints.size)
    if not (labelled := [frame for frame in known if _has_points(frame.truth)]):
        return None
    truth, found = (
        [replace(boxes, keypoints=schema.columns(boxes.keypoints)) for boxes in side]
        for side in zip(*((frame.truth, frame.found) for frame in labelled), strict=True)
    )
    errors = _errors(
        [each.objects for each in truth], [each[each.scores >= threshold] for each in found], len(schema.by_class)
    )
    by_name = {name: column[~np.isnan(column)] for name, column in zip(schema.names, errors.T, strict=True)}
    curves = np.array(list(_curves(truth, found, schema)))
    return KeypointScores(
        len(labelled),
        PointErrors.of(errors[~np.isnan(errors)]),
        {name: PointErrors.of(column) for name, column in by_name.items()},
        float(curves.mean()),
        float(curves[:, 0].mean()),
    )


def _has_points(truth: Boxes) -> bool:
    return not np.isnan(truth.objects.keypoints[..., 0]).all()


def _errors(truth: Sequence[Boxes], found: Sequence[Boxes], classes: int) -> Floats:
    """Objects × K, with NaN where no point is labelled visible."""
    partners, true = pair_up(truth, found, classes), Boxes.join(truth).keypoints
    guessed = np.full_like(true, np.nan)
    guessed[partners[partners != UNPAIRED]] = Boxes.join(found).keypoints[partners != UNPAIRED]
    distances = np.linalg.norm(guessed[..., :2] - true[..., :2], axis=2)
    return np.where(true[..., 2] == VISIBLE, np.where(np.isnan(distances), np.inf, distances), np.nan)


def _curves(truth: Sequence[Boxes], found: Sequence[Boxes], schema: KeypointSchema) -> Iterator[Floats]:
    """Class by class, since each has points of its own."""
    for label, columns in enumerate(schema.mask):
        true, guessed = (
            [replace(boxes, keypoints=boxes.keypoints[:, columns])[boxes.labels == label] for boxes in side]
            for side in (truth, found)
        )
        if any(map(_has_points, true)):
            yield oks_curves(true, guessed, OKS_SIGMA)
