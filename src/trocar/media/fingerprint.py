"""Fingerprints of pictures: grey thumbnails of what lies inside the border, and the features of any window on them."""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from trocar.core.arrays import Floats, Ints, Picture, Size

type Fingerprints = NDArray[np.uint8]
"""Pictures × height × width."""

SIZE = Size(48, 36)

_GRID = Size(32, 24)
_BORDER_SEARCH = Size(192, 144)
_FLAT = 16  # grey levels; a row or column that varies less is part of a bar or of the scope's rim
_DARK = 20  # grey levels, added so that the logarithm does not amplify the noise of a black rim
_LIGHTING = 3  # cells; what changes more slowly is lighting
_STRONG_EDGE = 0.3  # contrast saturates beyond this, or the rim would outweigh what lies within it


class Window(NamedTuple):
    """Part of a picture, in fractions of it. It is mirrored along an axis on which it ends before it starts."""

    x1: float
    y1: float
    x2: float
    y2: float

    def part(self, inner: Window) -> Window:
        """What `inner`, given in fractions of this window, covers of the picture."""
        start, sides = np.tile(self[:2], 2), np.tile(np.subtract(self[2:], self[:2]), 2)
        return Window(*(start + sides * inner).tolist())


def fingerprints(pictures: Iterable[Picture]) -> Fingerprints:
    """Of one video. Its pictures of one size share a border, so that a dark moment is not cut differently."""
    greys, by_size = [], defaultdict(list)
    for row, picture in enumerate(pictures):
        greys.append(_shrunk(cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY), _BORDER_SEARCH))
        by_size[picture.shape].append(row)
    prints = np.empty((len(greys), SIZE.height, SIZE.width), np.uint8)
    for rows in by_size.values():
        x1, y1, x2, y2 = np.median([_inside_border(greys[row]) for row in rows], axis=0).astype(int)
        prints[rows] = [_shrunk(greys[row][y1:y2, x1:x2], SIZE) for row in rows]
    return prints


def local_contrast(prints: Fingerprints, window: Window) -> Floats:
    """Of a window on each picture, on a fixed grid. The lighting, which operations share, is taken out."""
    light = np.log(_resampled(prints.astype(np.float32), window, _GRID, blur=0.5) + _DARK)
    lighting = _resampled(light, Window(0, 0, 1, 1), _GRID, blur=_LIGHTING)
    return np.asarray(np.tanh((light - lighting) / _STRONG_EDGE), np.float32)


def _resampled(pictures: Floats, window: Window, size: Size, blur: float) -> Floats:
    """With a Gaussian of `blur` cells, as two matrix products that serve a whole stack of pictures at once."""

    def weights(start: float, stop: float, cells: int, pixels: int) -> Floats:
        step = (stop - start) * pixels / cells
        centres = (start * pixels + (np.arange(cells) + 0.5) * step).clip(0.5, pixels - 0.5)
        distances = (np.arange(pixels) + 0.5 - centres[:, None]) / max(blur * abs(step), 0.5)
        kernel = np.exp(-(distances**2) / 2) * (np.abs(distances) < 4)  # tiny weights are slow to multiply
        return np.asarray(kernel / kernel.sum(axis=1, keepdims=True), np.float32)

    count, height, width = pictures.shape
    across = pictures.reshape(-1, width) @ weights(window.x1, window.x2, size.width, width).T
    return np.asarray(weights(window.y1, window.y2, size.height, height) @ across.reshape(count, height, size.width))


def _inside_border(grey: NDArray[np.uint8]) -> Ints:
    """`x1, y1, x2, y2` without flat rows and columns of any colour. Padding may surround a black rim, so twice."""
    whole = np.array([0, 0, *grey.shape[::-1]])
    box = whole.copy()
    for axis in (0, 1, 0, 1):
        lines = np.flatnonzero(np.ptp(grey[box[1] : box[3], box[0] : box[2]], axis=axis) >= _FLAT)
        if not len(lines) or np.ptp(lines) < whole[2 + axis] / 4:
            return whole
        box[[axis, 2 + axis]] = box[axis] + lines[[0, -1]] + (0, 1)
    return box


def _shrunk(grey: NDArray[np.generic], size: Size) -> NDArray[np.uint8]:
    return np.asarray(cv2.resize(np.asarray(grey, np.uint8), size, interpolation=cv2.INTER_AREA), np.uint8)
