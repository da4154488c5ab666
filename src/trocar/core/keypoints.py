"""Named points on an object, such as an instrument's tip.

Each is `x, y, visibility`, in the pixels of its box. `x` and `y` are NaN where it has no position, which a hidden point
may lack and an unlabelled one always does.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from trocar.core.arrays import Bools, Floats, Ints

UNLABELLED, HIDDEN, VISIBLE = 0, 1, 2  # as in COCO
NO_POINT = (np.nan, np.nan, UNLABELLED)

_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+|[^\W_]+")
_OPPOSITE = {"left": "right", "right": "left", "l": "r", "r": "l"}


@dataclass(frozen=True)
class KeypointSchema:
    """The names of each class's points, in the order of a class list. Classes that share a name share its column."""

    by_class: tuple[tuple[str, ...], ...] = ()

    @classmethod
    def of(cls, classes: Sequence[str], names: Mapping[str, Sequence[str]]) -> Self:
        return cls(tuple(tuple(names.get(name, ())) for name in classes))

    def to_dict(self, classes: Sequence[str]) -> dict[str, list[str]]:
        """Of the classes that have points."""
        return {name: [*points] for name, points in zip(classes, self.by_class, strict=False) if points}

    @cached_property
    def names(self) -> tuple[str, ...]:
        """What the K columns of `Boxes.keypoints` stand for."""
        return tuple(dict.fromkeys(name for names in self.by_class for name in names))

    @cached_property
    def mask(self) -> Bools:
        """Classes × K: whether that class has that point."""
        rows = [[name in names for name in self.names] for names in self.by_class]
        return np.array(rows, np.bool_).reshape(len(rows), len(self.names))

    @cached_property
    def mirror(self) -> Ints:
        """The column that each point moves to in a mirror, where left becomes right."""
        words = [_words(name) for name in self.names]
        opposites = ([_OPPOSITE.get(word, word) for word in name] for name in words)
        return np.array([words.index(other) if other in words else k for k, other in enumerate(opposites)], np.int64)

    @cached_property
    def tips(self) -> Bools:
        """The columns whose names have the word `tip`. An instrument's tip is their mean."""
        return np.array(["tip" in _words(name) for name in self.names], np.bool_)

    def columns(self, keypoints: Floats) -> Floats:
        """A copy with exactly this schema's K columns."""
        return padded_keypoints(keypoints[:, : len(self.names)], len(self.names)).copy()

    def placed(self, labels: Ints, keypoints: Floats) -> Self:
        """Only the points that have a position on some object of their class."""
        rows, columns = np.nonzero(~np.isnan(keypoints[..., 0]))
        seen = {(label, self.names[k]) for label, k in zip(labels[rows].tolist(), columns.tolist(), strict=True)}
        by_class = enumerate(self.by_class)
        return type(self)(tuple(tuple(name for name in names if (label, name) in seen) for label, names in by_class))


NO_KEYPOINTS = KeypointSchema()


def point_columns(names: Sequence[str]) -> list[str]:
    """The headings of their positions in a table."""
    return [f"{name}_{axis}" for name in names for axis in "xy"]


def no_keypoints(objects: int, columns: int = 0) -> Floats:
    return np.full((objects, columns, 3), NO_POINT)


def padded_keypoints(keypoints: Floats, columns: int) -> Floats:
    missing = columns - keypoints.shape[1]
    return np.hstack([keypoints, no_keypoints(len(keypoints), missing)]) if missing else keypoints


def _words(name: str) -> list[str]:
    return [word.lower() for word in _WORD.findall(name)]
