"""Whether a picture is clear enough to be worth an expert's boxes."""

import cv2
import numpy as np

from trocar.core.arrays import Picture, Size
from trocar.runtime.preprocess import input_size, resize

LEAST_SHARE = 0.25
"""Of the usual detail in a project's pictures."""
_SIDE = 256


def detail(picture: Picture) -> float:
    """Fine contrast in the middle of the picture, clear of the endoscope's rim. Blur, fog and darkness all lower it."""
    grey = cv2.cvtColor(resize(picture, input_size(Size.of(picture), _SIDE, 8)), cv2.COLOR_RGB2GRAY)
    height, width = grey.shape
    return float(np.abs(cv2.Laplacian(grey, cv2.CV_32F))[height // 8 : -height // 8, width // 4 : -width // 4].mean())
