"""Sizes, strides and schedules, worked out from the labelled boxes."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from trocar.core.arrays import Bools, Floats, Size
from trocar.core.boxes import Boxes
from trocar.models.student import Student
from trocar.models.teacher import PATCH

_USUAL_SIZE = 384
_LARGEST_SIZE = 1280
_LARGEST_TEACHER_SIZE = 448  # attention makes its cost grow faster than the area
_SMALLEST_OBJECT = 10  # pixels of input
_CELLS_ACROSS = 1.5  # a coarse grid will do if small objects span this many of its cells


@dataclass(frozen=True, eq=False)
class Plan:
    size: int
    """The long side of the student's input."""
    stride: int
    teacher_size: int
    teacher_sees: Bools
    """Per class. Objects much smaller than a patch are lost on the teacher, so the student labels those itself."""

    @classmethod
    def for_boxes(cls, frames: Sequence[tuple[Boxes, Size]], classes: int, size: int | None = None) -> Self:
        """The cheapest input and grid on which the smallest class is still clear. `size` overrides the input."""
        small = _small_sides(frames, classes)
        if size is None:
            native = max(max(picture) for _, picture in frames)
            size = max(_USUAL_SIZE, min(math.ceil(_SMALLEST_OBJECT / small.min()), native, _LARGEST_SIZE))
        size = math.ceil(size / Student.multiple) * Student.multiple
        teacher_size = min(round(size * _LARGEST_TEACHER_SIZE / _USUAL_SIZE / PATCH) * PATCH, _LARGEST_TEACHER_SIZE)
        stride = 16 if small.min() * size >= _CELLS_ACROSS * 16 else 8
        return cls(size, stride, teacher_size, small * teacher_size >= PATCH / 2)


def _small_sides(frames: Sequence[tuple[Boxes, Size]], classes: int) -> Floats:
    """Per class, the lower quartile of √area as a share of the picture's long side. It is 1 without boxes."""
    sides = np.concatenate([np.sqrt(boxes.objects.areas) / max(picture) for boxes, picture in frames])
    labels = np.concatenate([boxes.objects.labels for boxes, _ in frames])
    return np.array([np.quantile(sides[labels == label], 0.25) if label in labels else 1 for label in range(classes)])
