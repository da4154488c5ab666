"""The frames that differ most from the one before. A pick's score is that difference, or 0 where it has none."""

from collections.abc import Iterable, Iterator
from itertools import pairwise

import cv2
import numpy as np

from trocar.core.arrays import Picture
from trocar.sampling.candidates import Candidates, Picks


def differences(lumas: Iterable[tuple[int, Picture]]) -> Iterator[tuple[int, float]]:
    """For one video's numbered grey frames, the exact sum of absolute differences to the previous one.

    The first frame has none, and nor has one whose size changes.
    """
    for (_, previous), (frame, luma) in pairwise(lumas):
        if previous.shape == luma.shape:
            yield frame, cv2.norm(luma, previous, cv2.NORM_L1)


def choose(candidates: Candidates, count: int, rng: np.random.Generator) -> Picks:
    """Largest first over all videos. Ties go to the earlier frame, and frames with no difference come last."""
    if candidates.differences is None:
        raise ValueError("choosing by frame difference needs the candidates' differences")
    unboxed = np.flatnonzero(~candidates.boxed)
    rows = unboxed[np.argsort(-candidates.differences[unboxed], kind="stable")[:count]]
    return Picks(rows, np.nan_to_num(candidates.differences[rows]))
