"""Uniform coverage first, then the largest frame differences that are not near a chosen or boxed frame.

Frame difference alone spends the budget on one burst of motion. A pick's score is its difference, as in `frame_diff`.
"""

from collections.abc import Iterator
from itertools import islice

import numpy as np

from trocar.core.arrays import Bools, Ints
from trocar.sampling import frame_diff, uniform
from trocar.sampling.candidates import Candidates, Picks
from trocar.sampling.runs import find_runs

_ROWS_AT_ONCE = 4096


def choose(candidates: Candidates, count: int, rng: np.random.Generator) -> Picks:
    """Half of the picks, rounded up, are uniform. "Near" is within a third of the rows per boxed or chosen frame."""
    ranking = frame_diff.choose(candidates, len(candidates), rng)
    count = min(count, len(ranking.rows))
    even = uniform.choose(candidates, (count + 1) // 2, rng).rows
    taken = candidates.boxed.copy()
    taken[even] = True
    # At a third, the frames taken can never shut out all the others, so the count is always reached.
    radius = len(candidates) // (3 * max(int(candidates.boxed.sum()) + count, 1))
    moving = islice(_apart(ranking.rows, taken, candidates.videos, radius), count - len(even))
    rows = np.concatenate([even, np.fromiter(moving, np.int64)])

    scores = np.zeros(len(candidates))
    scores[ranking.rows] = ranking.scores
    return Picks(rows, scores[rows])


def _apart(ranked: Ints, taken: Bools, videos: Ints, radius: int) -> Iterator[int]:
    """Go down the ranking, skipping rows within the radius of one of their video that is taken or was yielded."""
    edges = np.append(find_runs(videos)[0], len(videos))

    def around(rows: Ints) -> tuple[Ints, Ints]:
        video = np.searchsorted(edges, rows, side="right")
        return np.maximum(rows - radius, edges[video - 1]), np.minimum(rows + radius + 1, edges[video])

    opened, closed = (np.bincount(ends, minlength=len(videos) + 1) for ends in around(np.flatnonzero(taken)))
    near = np.cumsum(opened - closed) > 0
    for first in range(0, len(ranked), _ROWS_AT_ONCE):
        rows = ranked[first : first + _ROWS_AT_ONCE]
        rows = rows[~near[rows]]
        for row, start, stop in zip(rows, *around(rows), strict=True):
            if not near[row]:
                near[start:stop] = True
                yield row
