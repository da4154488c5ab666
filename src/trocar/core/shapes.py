"""The upright boxes around other shapes."""

import numpy as np
from numpy.typing import ArrayLike

from trocar.core.arrays import Floats

DECIMALS = 3
"""Pixels are written to this precision. Fractions of a picture are read to it, so that whole pixels come back whole."""


def around(points: ArrayLike) -> list[float]:
    """The box around points given as x, y, x, y and so on."""
    xy = np.reshape(points, (-1, 2))
    return [*xy.min(axis=0).tolist(), *xy.max(axis=0).tolist()]


def around_turned(xyxy: ArrayLike, degrees: ArrayLike, pivot: float) -> Floats:
    """The boxes around N rectangles turned clockwise: about their top left with `pivot` 0, their centre with 0.5.

    They must be in pixels, since fractions of a picture that is not square would shear.
    """
    left, top, right, bottom = np.reshape(xyxy, (-1, 4, 1)).transpose(1, 0, 2)
    width, height = right - left, bottom - top
    corners = (np.array([0, 1, 1, 0]) - pivot) * width + 1j * (np.array([0, 0, 1, 1]) - pivot) * height
    turned = corners * np.exp(1j * np.radians(np.reshape(degrees, (-1, 1))))
    x, y = left + pivot * width + turned.real, top + pivot * height + turned.imag
    boxes: Floats = np.stack([x.min(axis=1), y.min(axis=1), x.max(axis=1), y.max(axis=1)], axis=1).round(DECIMALS)
    return boxes
