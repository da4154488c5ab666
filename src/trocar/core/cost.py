"""What labels cost an expert where nobody timed it, at the rates of Fujii et al., arXiv 2401.02791."""

import numpy as np

from trocar.core.arrays import Floats, Ints

SECONDS_PER_BOX = 10.0
SECONDS_PER_GLANCE = 1.0
"""To tag a frame, or to see that it is empty."""


def boxing_seconds(times: Floats, counts: Ints) -> float:
    """The cost of one video's boxed frames, given the time and the number of boxes of each.

    Dense labels are interpolated rather than drawn, so each second of video is charged once, for its fullest frame.
    """
    seconds, second_of = np.unique(whole_seconds(times), return_inverse=True)
    cost = np.full(len(seconds), SECONDS_PER_GLANCE)
    np.maximum.at(cost, second_of, counts * SECONDS_PER_BOX)
    return float(cost.sum())


def tagging_seconds(times: Floats) -> float:
    """The cost of one video's tagged frames, charged at most once per second of video."""
    return len(np.unique(whole_seconds(times))) * SECONDS_PER_GLANCE


def whole_seconds(times: Floats) -> Floats:
    seconds: Floats = np.floor(times + 1e-6)  # 0.04 × 75 must not fall just short of 3
    return seconds
