"""Boxes on one picture, and the geometry on them.

A box is float `x1, y1, x2, y2` in pixels of the upright picture, half-open: `0, 0, width, height` is all of it.
"""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from trocar.core.arrays import Bools, Floats, Ints, Size
from trocar.core.keypoints import no_keypoints, padded_keypoints

NO_TRACK = -1


@dataclass(frozen=True, eq=False)
class Boxes:
    """Parallel arrays with one row per box. Build one with `Boxes.of`."""

    xyxy: Floats
    labels: Ints
    """Positions in the class list of whatever owns the boxes: a project, a label file or a model."""
    scores: Floats
    ignore: Bools
    """An ignore region is neither an object of its class nor background."""
    tracks: Ints
    keypoints: Floats
    """N×K×3, by the `KeypointSchema` of whatever owns the boxes. K may be 0 where none is labelled."""

    def __post_init__(self) -> None:
        if self.xyxy.ndim != 2 or self.xyxy.shape[1] != 4:
            raise ValueError(f"xyxy must be N×4, not {self.xyxy.shape}")
        if self.keypoints.shape[::2] != (len(self), 3):
            raise ValueError(f"the keypoints of {len(self)} boxes must be {len(self)}×K×3, not {self.keypoints.shape}")
        for column in COLUMNS[1:-1]:
            if (shape := getattr(self, column).shape) != (len(self),):
                raise ValueError(f"{len(self)} boxes need as many {column}, not {shape}")

    @classmethod
    def of(
        cls,
        xyxy: ArrayLike = (),
        labels: ArrayLike = 0,
        scores: ArrayLike = 1.0,
        ignore: ArrayLike = False,
        tracks: ArrayLike = NO_TRACK,
        keypoints: ArrayLike | None = None,
    ) -> Self:
        """Build from lists or arrays. A single value stands for every box, and `Boxes.of()` is empty."""
        corners = np.array(xyxy, np.float64).reshape(-1, 4)
        count = len(corners)
        return cls(
            corners,
            np.full(count, labels, np.int64),
            np.full(count, scores, np.float64),
            np.full(count, ignore, np.bool_),
            np.full(count, tracks, np.int64),
            np.empty((count, 0, 3)) if keypoints is None else np.array(keypoints, np.float64),
        )

    @classmethod
    def join(cls, parts: Sequence[Self]) -> Self:
        parts = parts or [cls.of()]
        points = max(part.keypoints.shape[1] for part in parts)
        columns = [np.concatenate([getattr(part, column) for part in parts]) for column in COLUMNS[:-1]]
        return cls(*[*columns, np.concatenate([padded_keypoints(part.keypoints, points) for part in parts])])

    def __len__(self) -> int:
        return len(self.xyxy)

    def __getitem__(self, rows: Bools | Ints | list[int] | slice) -> Self:
        return type(self)(*(getattr(self, column)[rows] for column in COLUMNS))

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Boxes):
            return False
        points = max(each.keypoints.shape[1] for each in (self, other))
        ours, theirs = (padded_keypoints(each.keypoints, points) for each in (self, other))
        return np.array_equal(ours, theirs, equal_nan=True) and all(
            np.array_equal(getattr(self, column), getattr(other, column)) for column in COLUMNS[:-1]
        )

    @property
    def sides(self) -> Floats:
        """Width and height, N×2."""
        return self.xyxy[:, 2:] - self.xyxy[:, :2]

    @property
    def areas(self) -> Floats:
        return box_areas(self.xyxy)

    @property
    def objects(self) -> Self:
        """The boxes that are not ignore regions."""
        return self[~self.ignore]

    def best_first(self) -> Self:
        return self[np.argsort(-self.scores, kind="stable")]

    def scaled(self, x: float, y: float) -> Self:
        return replace(self, xyxy=self.xyxy * (x, y, x, y), keypoints=self.keypoints * (x, y, 1))

    def shifted(self, x: float, y: float) -> Self:
        return replace(self, xyxy=self.xyxy + np.array([x, y, x, y]), keypoints=self.keypoints + np.array([x, y, 0]))

    def moved_to(self, xyxy: Floats) -> Self:
        """Put the boxes elsewhere. Each point keeps its place within its box."""
        keypoints = self.keypoints.copy()
        stretch = (xyxy[:, 2:] - xyxy[:, :2]) / np.where(self.sides > 0, self.sides, 1)
        keypoints[..., :2] = xyxy[:, None, :2] + (keypoints[..., :2] - self.xyxy[:, None, :2]) * stretch[:, None]
        return replace(self, xyxy=xyxy, keypoints=keypoints)

    def resized(self, old: Size, new: Size) -> Self:
        """Follow a picture that is stretched from one size to another."""
        return self.scaled(new.width / old.width, new.height / old.height)

    def clipped(self, size: Size) -> Self:
        """Cut off what overhangs the picture. A box wholly outside is left with no area."""
        return replace(self, xyxy=self.xyxy.clip(0, (*size, *size)))

    def renamed(self, old: Sequence[str], new: Sequence[str]) -> Self:
        """Carry labels from one class list to another by name, dropping the classes that `new` lacks."""
        position = np.array([new.index(name) if name in new else -1 for name in old], np.int64)
        labels = position[self.labels]
        return replace(self, labels=labels)[labels >= 0]

    def keypoints_renamed(self, old: Sequence[str], new: Sequence[str]) -> Self:
        """Carry points from one schema's `names` to another's, dropping those that `new` lacks."""
        keypoints = np.hstack([padded_keypoints(self.keypoints, len(old)), no_keypoints(len(self), 1)])
        return replace(self, keypoints=keypoints[:, [old.index(name) if name in old else -1 for name in new]])


COLUMNS = tuple(column.name for column in fields(Boxes))


def box_areas(xyxy: Floats) -> Floats:
    sides = np.maximum(xyxy[..., 2:] - xyxy[..., :2], 0)
    areas: Floats = sides[..., 0] * sides[..., 1]
    return areas


def box_intersections(a: Floats, b: Floats) -> Floats:
    """The area that each of N boxes shares with each of M, N×M."""
    # A coordinate at a time, because numpy is slow along a last axis of two.
    widths = np.minimum(a[:, 2, None], b[:, 2]) - np.maximum(a[:, 0, None], b[:, 0])
    heights = np.minimum(a[:, 3, None], b[:, 3]) - np.maximum(a[:, 1, None], b[:, 1])
    shared: Floats = np.maximum(widths, 0) * np.maximum(heights, 0)
    return shared


def box_containment(a: Floats, b: Floats) -> Floats:
    """How much of the smaller box of each pair lies in the other, N×M."""
    smaller = np.minimum(box_areas(a)[:, None], box_areas(b)[None])
    return box_intersections(a, b) / np.where(smaller > 0, smaller, 1)


def box_iou(a: Floats, b: Floats) -> Floats:
    """Intersection over union, N×M. It is 0 between boxes with no area."""
    shared = box_intersections(a, b)
    union = box_areas(a)[:, None] + box_areas(b)[None] - shared
    return shared / np.where(union > 0, union, 1)
