"""The one definition of how a picture becomes a network's input, in training and in use."""

import cv2
import numpy as np

from trocar.core.arrays import Picture, Size


def input_size(picture: Size, long_side: int, multiple: int) -> Size:
    """Scale a picture to `long_side`, then stretch each side to the nearest multiple that the network can divide."""
    scale = long_side / max(picture)
    return Size(*(max(1, round(side * scale / multiple)) * multiple for side in picture))


def resize(picture: Picture, size: Size) -> Picture:
    """Halve by averaging while that fits, then interpolate: little aliasing, and far quicker than area resampling."""
    while picture.shape[1] >= 2 * size.width and picture.shape[0] >= 2 * size.height:
        picture = _interpolate(picture, Size(picture.shape[1] // 2, picture.shape[0] // 2))
    return _interpolate(picture, size)


def _interpolate(picture: Picture, size: Size) -> Picture:
    return np.asarray(cv2.resize(picture, size, interpolation=cv2.INTER_LINEAR), np.uint8)
