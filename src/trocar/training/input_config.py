"""Input sizes and strides, worked out from the labelled boxes."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from trocar.core.arrays import Bools, Floats, Size
from trocar.core.boxes import Boxes
from trocar.runtime.card import BoxCode

_MULTIPLE, _PATCH = 32, 14  # of the input's sides: the student's, and the teacher's
_LEAST_SIZE = 320
_USUAL_SIZE = 384
_LARGEST_SIZE = 1280
_TEACHER_SIZE = 448  # and no more, since attention makes its cost grow faster than the area
_SMALLEST_OBJECT = 10  # pixels of input
_LARGE_OBJECT = 32
_CELLS_ACROSS = 1.5  # a coarse grid will do if small objects span this many of its cells


@dataclass(frozen=True, eq=False)
class InputConfig:
    size: int
    """The long side of the student's input."""
    stride: int
    teacher_size: int
    teacher_sees: Bools
    """Per class. Objects much smaller than a patch are lost on the teacher, so the student labels those itself."""

    @property
    def boxes(self) -> BoxCode:
        """Distances to edges suit objects that span several cells, as on the coarse grid."""
        return "edges" if self.stride == 16 else "sizes"

    @classmethod
    def for_boxes(cls, frames: Sequence[tuple[Boxes, Size]], classes: int, size: int | None = None) -> Self:
        """The cheapest input and grid on which the smallest class is still clear. `size` overrides the input."""
        small = _small_sides(frames, classes)
        teacher_size = _TEACHER_SIZE
        if size is not None:
            size = _rounded_up(size)
            teacher_size = min(round(size * _TEACHER_SIZE / _USUAL_SIZE / _PATCH) * _PATCH, _TEACHER_SIZE)
        elif small.min() * _LEAST_SIZE >= _LARGE_OBJECT:
            size = _LEAST_SIZE
        else:
            native = max(max(picture) for _, picture in frames)
            size = _rounded_up(max(_USUAL_SIZE, min(_SMALLEST_OBJECT / float(small.min()), native, _LARGEST_SIZE)))
        stride = 16 if small.min() * size >= _CELLS_ACROSS * 16 else 8
        return cls(size, stride, teacher_size, small * teacher_size >= _PATCH / 2)


def _rounded_up(size: float) -> int:
    return math.ceil(size / _MULTIPLE) * _MULTIPLE


def _small_sides(frames: Sequence[tuple[Boxes, Size]], classes: int) -> Floats:
    """Per class, the lower quartile of √area as a share of the picture's long side. It is 1 without boxes.

    The quartile is rounded up to a box, so that one slip of the mouse among a few boxes does not decide.
    """
    sides = np.concatenate([np.sqrt(boxes.objects.areas) / max(picture) for boxes, picture in frames])
    labels = np.concatenate([boxes.objects.labels for boxes, _ in frames])
    by_class = (sides[labels == label] for label in range(classes))
    return np.array([np.quantile(each, 0.25, method="higher") if len(each) else 1 for each in by_class])
