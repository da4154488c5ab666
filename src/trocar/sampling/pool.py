"""The bounded set of frames that learning works on, so that its cost does not follow the frame count."""

import numpy as np

from trocar.core.arrays import Bools, Floats, Ints
from trocar.core.cost import whole_seconds
from trocar.sampling.runs import enumerate_runs, find_runs

SHORT_CLIP_FRAMES = 500
TAGGED_SHARE = 4
"""Beyond the cap, a video's tagged frames get this many places for each that its untagged frames get."""

_GOLDEN_RATIO = (1 + 5**0.5) / 2


def candidate_pool(videos: Ints, times: Floats, boxed: Bools, tagged: Bools, cap: int) -> Ints:
    """The ascending rows of every boxed frame and at most `cap` others, given frames sorted by video and time.

    The others are one frame from each second of every video and then, as far as there is room, the remaining frames of
    short clips. They queue in an order that does not depend on what is boxed: boxing a frame lets in at most one more
    and drops none, so features cached per frame stay useful.
    """
    _, lengths = find_runs(videos)
    sparse = _one_a_second(videos, times, tagged)
    is_dense = np.repeat(lengths <= SHORT_CLIP_FRAMES, lengths)
    is_dense[sparse] = False
    queue = np.concatenate(
        [rows[_fair_order(videos[rows], tagged[rows])] for rows in (sparse, np.flatnonzero(is_dense))]
    )
    pooled = boxed.copy()
    pooled[queue[~boxed[queue]][:cap]] = True
    return np.flatnonzero(pooled)


def _one_a_second(videos: Ints, times: Floats, tagged: Bools) -> Ints:
    """The first tagged frame of each second, or else its first frame."""
    starts, lengths = find_runs(videos, whole_seconds(times))
    tagged_rows = np.append(np.flatnonzero(tagged), len(videos))
    next_tagged = tagged_rows[np.searchsorted(tagged_rows, starts)]
    return np.where(next_tagged < starts + lengths, next_tagged, starts)


def _fair_order(videos: Ints, tagged: Bools) -> Ints:
    """An order of which every beginning is shared equally among the videos and evenly within each.

    Multiples of the golden ratio, modulo 1, fall below any bound at near-even intervals. Scaled by the size of a
    group, they approximate a frame's turn in it, and sorting by turn serves all groups at the same pace.
    """
    video, place = enumerate_runs(find_runs(videos)[1])
    group = 2 * video + tagged
    turn = (place * _GOLDEN_RATIO % 1) * np.bincount(group)[group] / np.where(tagged, TAGGED_SHARE, 1)
    return np.argsort(turn, kind="stable")
