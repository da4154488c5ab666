"""Interlaced video, whose even and odd rows were taken at different moments, so that moving edges grow combs."""

from collections.abc import Sequence
from typing import cast

import numpy as np
from av import VideoFrame

from trocar.core.arrays import Bools, Picture

_TOOTH = 4  # grey levels between neighbouring rows
_TEETH = 6  # in a row; fewer occur in any texture
_LEAST_SHARE = 3e-5  # of the pixels
_LEAST_EXCESS = 5  # over the combs that lie on their side, which only noise and texture make


def deinterlace(frame: VideoFrame) -> None:
    """Replace each pixel of the odd rows with the median of itself and its neighbours above and below.

    Still parts keep their detail, and moving ones show the even field. No other frame is looked at, so frame numbers
    stay, and a frame is the same however it was reached.
    """
    frame.make_writable()  # the decoder may still refer to it
    sample = np.uint16 if frame.format.components[0].bits > 8 else np.uint8
    for plane in frame.planes[:1] if frame.format.has_palette else frame.planes:
        rows = np.frombuffer(cast(bytes, plane), sample).reshape(plane.height, -1)
        above, odd, below = rows[:-2:2], rows[1:-1:2], rows[2::2]
        np.minimum(np.maximum(odd, np.minimum(above, below)), np.maximum(above, below), out=odd)
        if plane.height % 2 == 0:
            rows[-1] = rows[-2]


def looks_interlaced(lumas: Sequence[Picture]) -> bool:
    """From a few frames of one size. Converting a recording often drops its flag and keeps its fields."""
    upright = _passing_combs([luma[:, ::2] for luma in lumas])
    return upright > _LEAST_SHARE and upright > _LEAST_EXCESS * _passing_combs([luma[::2].T for luma in lumas])


def _passing_combs(lumas: Sequence[Picture]) -> float:
    """The share of pixels that begin a comb. Those that do so in every frame are a pattern on the screen."""
    if not lumas or len(lumas[0]) <= _TEETH:
        return 0
    combs = np.array([_combs(luma) for luma in lumas])
    return float(np.count_nonzero(combs & ~combs.all(axis=0)) / combs.size)


def _combs(luma: Picture) -> Bools:
    steps = np.diff(luma.astype(np.int16), axis=0)
    steps[1::2] *= -1  # the steps of a zigzag now share a sign
    length = len(steps) - _TEETH + 1
    rising, falling = (
        np.logical_and.reduce([teeth[row : row + length] for row in range(_TEETH)])
        for teeth in (steps > _TOOTH, steps < -_TOOTH)
    )
    return cast(Bools, rising | falling)
