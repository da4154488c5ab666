"""How steady a detector is along a video: IoU per frame, and the percentiles of its slope.

This is Fig. 4 and Eq. 4 of the sampling paper. The paper names no distance, and its caption pairs consecutive frames
where its formula takes all pairs, so every combination is measured.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Literal, NamedTuple

import cv2
import numpy as np

from trocar.core.arrays import Floats, Ints, Picture, Size
from trocar.core.boxes import Boxes, box_intersections, box_iou
from trocar.metrics.frames import ScoredFrame

Pairing = Literal["consecutive", "all"]
Distance = Literal["seconds", "pixels"]
"""`pixels` is the root mean square of two pictures' difference, where black to white is 1."""

PERCENTILES = (50, 90, 95, 99)
DENSE_FRAMES, DENSE_SECONDS = 20, 0.25
PAIRED_FRAMES = 1000
"""Beyond this many frames of a class, `all` pairs up a seeded sample of them."""
PAIRED_VALUES = 16_384
"""`all` compares pictures on a seeded sample of their values. Shrinking would smooth away part of the difference."""


@dataclass(frozen=True)
class Lipschitz:
    pairing: Pairing
    distance: Distance
    percentiles: dict[int, float]
    """K50, K90, K95 and K99 by their numbers. Empty if there were no pairs."""
    pairs: int
    duplicates: int
    """Further pairs at no distance. They have no slope, and are left out."""
    jumps: int
    """The duplicates whose IoU differs, which no finite constant would bound."""


@dataclass(frozen=True)
class Stability:
    """One class on one video, over the frames that hold an object of it."""

    video: str
    class_name: str
    frames: list[int]
    ious: list[float]
    lipschitz: list[Lipschitz]
    """One for each pairing and distance."""

    @property
    def mean_iou(self) -> float:
        return fmean(self.ious)


class StabilityMeter:
    """Measures one video as its frames go by. Of the pictures it holds only each class's last, and a fixed sample."""

    def __init__(self, video: str, classes: Sequence[str], threshold: float) -> None:
        self._video = video
        self._threshold = threshold
        self._curves = [_Curve(name) for name in classes]
        self._size: Size | None = None
        self._places: Ints = np.empty(0, np.int64)

    def add(self, frame: ScoredFrame, picture: Picture) -> None:
        """Take the next frame, in ascending order."""
        if self._size is None:
            self._size = Size.of(picture)
            count = min(picture.size, PAIRED_VALUES)
            self._places = np.sort(np.random.default_rng(0).choice(picture.size, count, replace=False))
        elif Size.of(picture) != self._size:
            picture = np.asarray(cv2.resize(picture, self._size, interpolation=cv2.INTER_AREA))
        values = picture.take(self._places)
        truth, found = frame.truth, frame.found[frame.found.scores >= self._threshold]
        for label in np.flatnonzero(frame.boxed):
            iou = mean_iou(truth[truth.labels == label], found[found.labels == label])
            if iou is not None:
                self._curves[label].add(frame, iou, picture, values)

    def result(self) -> list[Stability]:
        """One for each class that had an object."""
        return [curve.result(self._video) for curve in self._curves if curve.frames]


def is_dense(times: Sequence[float]) -> bool:
    """Whether a video's boxed frames are many and close enough for a change in IoU to be the detector's doing."""
    return len(times) >= DENSE_FRAMES and bool(np.median(np.diff(times)) <= DENSE_SECONDS)


def mean_iou(truth: Boxes, found: Boxes) -> float | None:
    """The mean IoU of one class's objects under the best one-to-one matching. A miss is 0, and no objects is None."""
    from scipy.optimize import linear_sum_assignment  # slow to import, and few videos are dense

    objects = truth.objects
    if not len(objects):
        return None
    ious = box_iou(found.xyxy, objects.xyxy)
    # As in COCO, a detection that finds no object and lies mostly in an ignore region belongs to the region.
    in_region = box_intersections(found.xyxy, truth.xyxy[truth.ignore]) >= found.areas[:, None] / 2
    ious = ious[(ious >= 0.5).any(axis=1) | ~in_region.any(axis=1)]
    return float(ious[linear_sum_assignment(ious, maximize=True)].sum() / len(objects))


def lipschitz(changes: Floats, distances: Floats, pairing: Pairing, distance: Distance) -> Lipschitz:
    """Eq. 4: percentiles of |f(xᵢ) - f(xⱼ)| / ‖xᵢ - xⱼ‖, given the two differences for each pair of frames."""
    apart = distances != 0
    slopes = np.abs(changes[apart] / distances[apart])
    return Lipschitz(
        pairing,
        distance,
        percentiles={rank: float(np.percentile(slopes, rank)) for rank in PERCENTILES if len(slopes)},
        pairs=len(slopes),
        duplicates=int(np.count_nonzero(~apart)),
        jumps=int(np.count_nonzero(changes[~apart])),
    )


def pixel_distance(a: Picture, b: Picture) -> float:
    return float(cv2.norm(a, b, cv2.NORM_L2) / np.sqrt(a.size) / 255)


def pixel_distances(values: Ints) -> Floats:
    """`pixel_distance` between every two rows, in the order of `np.triu_indices`."""
    products = np.zeros((len(values), len(values)))
    for start in range(0, values.shape[1], 1024):
        part = values[:, start : start + 1024].astype(np.float64)  # whole numbers, so duplicates give exactly 0
        products += part @ part.T
    i, j = np.triu_indices(len(values), 1)
    distances: Floats = np.sqrt((products[i, i] + products[j, j] - 2 * products[i, j]) / values.shape[1]) / 255
    return distances


class _Sampled(NamedTuple):
    row: int
    values: Ints


class _Curve:
    """One class's IoU so far."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.frames: list[int] = []
        self._times: list[float] = []
        self._ious: list[float] = []
        self._steps: list[float] = []
        self._last: Picture | None = None
        self._sample: list[_Sampled] = []
        self._rng = np.random.default_rng(0)

    def add(self, frame: ScoredFrame, iou: float, picture: Picture, values: Ints) -> None:
        row = len(self.frames)
        self.frames.append(int(frame.id.frame))
        self._times.append(frame.time)
        self._ious.append(iou)
        if self._last is not None:
            self._steps.append(pixel_distance(self._last, picture))
        self._last = picture
        if row < PAIRED_FRAMES:
            self._sample.append(_Sampled(row, values))
        elif (slot := self._rng.integers(row + 1)) < PAIRED_FRAMES:  # reservoir sampling
            self._sample[slot] = _Sampled(row, values)

    def result(self, video: str) -> Stability:
        ious, times = np.array(self._ious), np.array(self._times, np.float64)
        rows = np.array([sampled.row for sampled in self._sample])
        i, j = (rows[side] for side in np.triu_indices(len(rows), 1))
        pixels = pixel_distances(np.stack([sampled.values for sampled in self._sample]))
        slopes = [
            lipschitz(np.diff(ious), np.diff(times), "consecutive", "seconds"),
            lipschitz(np.diff(ious), np.array(self._steps), "consecutive", "pixels"),
            lipschitz(ious[j] - ious[i], times[j] - times[i], "all", "seconds"),
            lipschitz(ious[j] - ious[i], pixels, "all", "pixels"),
        ]
        return Stability(video, self.name, list(self.frames), list(self._ious), slopes)
