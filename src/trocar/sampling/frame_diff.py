"""The frames that differ most from the one before. A pick's score is that difference, or 0 where it has none."""

from collections.abc import Iterable

import cv2
import numpy as np

from trocar.core.arrays import Floats, Picture
from trocar.sampling.candidates import Candidates, Picks


def differences(lumas: Iterable[Picture]) -> Floats:
    """For one video's grey frames, the exact sum of absolute differences to the previous one.

    It is NaN for the first frame and wherever the size changes.
    """
    sums = []
    previous = None
    for luma in lumas:
        sums.append(
            np.nan if previous is None or previous.shape != luma.shape else cv2.norm(luma, previous, cv2.NORM_L1)
        )
        previous = luma
    return np.array(sums, np.float64)


def choose(candidates: Candidates, count: int, rng: np.random.Generator) -> Picks:
    """Largest first over all videos. Ties go to the earlier frame, and frames with no difference come last."""
    if candidates.differences is None:
        raise ValueError("choosing by frame difference needs the candidates' differences")
    unboxed = np.flatnonzero(~candidates.boxed)
    rows = unboxed[np.argsort(-candidates.differences[unboxed], kind="stable")[:count]]
    return Picks(rows, np.nan_to_num(candidates.differences[rows]))
