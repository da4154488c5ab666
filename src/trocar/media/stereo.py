"""Stereo video with both eyes in one frame, side by side or one above the other."""

from collections.abc import Sequence
from fractions import Fraction

import numpy as np
from PIL import Image

from trocar.core.arrays import Picture, Size
from trocar.core.choices import Eye

_THUMBNAIL = Size(64, 32)
_MOST_DISPARITY = 8  # columns of the thumbnail
_LEAST_DETAIL = 1.0  # grey levels
_ALIKE = 0.45  # the halves of an ordinary surgical picture reach about 0.1


def eye_region(eye: Eye | None, whole: Size) -> tuple[int, int, int, int]:
    """Left, top, right and bottom in the whole upright frame."""
    width, height = whole
    return {
        None: (0, 0, width, height),
        "left": (0, 0, width // 2, height),
        "right": (width - width // 2, 0, width, height),
        "top": (0, 0, width, height // 2),
        "bottom": (0, height - height // 2, width, height),
    }[eye]


def one_eye(picture: Picture, eye: Eye | None) -> Picture:
    left, top, right, bottom = eye_region(eye, Size.of(picture))
    return picture[top:bottom, left:right]


def eye_aspect(eye: Eye | None, whole: Size, pixel_aspect: Fraction) -> Fraction:
    """The shape of one eye's pixels. A frame of an ordinary shape holds two pictures squeezed to half."""
    shape = pixel_aspect * whole.width / whole.height
    if eye in ("left", "right") and shape < 2:
        return pixel_aspect * 2
    return pixel_aspect / 2 if eye in ("top", "bottom") and shape > 1.1 else pixel_aspect


def first_eye(lumas: Sequence[Picture]) -> Eye | None:
    """`left` or `top` if that half of a few upright frames shows the same as the other half."""
    pairs: tuple[tuple[Eye, Eye], ...] = (("left", "right"), ("top", "bottom"))
    for eye, other in pairs:
        scores = [_correlation(one_eye(luma, eye), one_eye(luma, other)) for luma in lumas if min(luma.shape) > 1]
        if (telling := [score for score in scores if score is not None]) and np.median(telling) > _ALIKE:
            return eye
    return None


def _correlation(a: Picture, b: Picture) -> float | None:
    """Of their detail, at the best disparity. None if they have none to compare."""
    a_detail, b_detail = (
        np.diff(np.diff(np.asarray(Image.fromarray(half).resize(_THUMBNAIL), float)), 1, axis=0) for half in (a, b)
    )
    middle = a_detail[:, _MOST_DISPARITY:-_MOST_DISPARITY]
    if max(middle.std(), b_detail.std()) < _LEAST_DETAIL:
        return None
    shifted = np.lib.stride_tricks.sliding_window_view(b_detail, middle.shape)[0]
    lengths = np.linalg.norm(shifted, axis=(1, 2)) * np.linalg.norm(middle)
    return float(((shifted * middle).sum(axis=(1, 2)) / np.maximum(lengths, 1e-6)).max())
