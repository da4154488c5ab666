"""Even spacing, balanced over operations and over the tagged instruments. It looks at no picture.

A pick's score is the spacing around it.
"""

import numpy as np

from trocar.core.arrays import Bools, Floats, Ints
from trocar.core.tags import PRESENT, UNKNOWN
from trocar.sampling import uniform
from trocar.sampling.candidates import Candidates, Picks
from trocar.sampling.runs import enumerate_runs

_TAG_REACH = 1.0  # seconds for which a tag speaks for the untagged frames beside it


def choose(candidates: Candidates, count: int, rng: np.random.Generator) -> Picks:
    """Within an operation, thin the frames by their weights and space the picks evenly among those left."""
    assert candidates.operations is not None
    weights = _weights(candidates)
    quotas, order = _quotas(candidates, candidates.operations, count), np.argsort(candidates.operations, kind="stable")
    members = np.split(order, np.cumsum(np.bincount(candidates.operations))[:-1])
    picks = [Picks(np.zeros(0, np.int64), np.zeros(0))]
    for rows, quota in zip(members, quotas.tolist(), strict=True):
        if quota:
            kept = rows[candidates.boxed[rows] | _thinned(weights[rows], quota)]
            kept = kept if (~candidates.boxed[kept]).sum() >= quota else rows
            chosen = uniform.choose(candidates[kept], quota, rng)
            picks.append(Picks(kept[chosen.rows], chosen.scores))
    rows, scores = map(np.concatenate, zip(*picks, strict=True))
    return Picks(np.sort(rows), scores[rows.argsort()])


def _quotas(candidates: Candidates, operations: Ints, count: int) -> Ints:
    """Each pick goes to the operation that then has the fewest boxed frames."""
    boxed, free = (np.bincount(operations, rows).astype(np.int64) for rows in (candidates.boxed, ~candidates.boxed))
    claimants, earlier_picks = enumerate_runs(np.minimum(free, count))
    winners = uniform.largest(-(boxed[claimants] + earlier_picks).astype(np.float64), count)
    return np.bincount(claimants[winners], minlength=len(free))


def _weights(candidates: Candidates) -> Floats:
    """That of a frame's rarest instrument, so that every class weighs the same in all, and an empty frame nothing."""
    if candidates.tags is None or not (present := candidates.tags == PRESENT).any():
        return np.ones(len(candidates))
    tagged = np.flatnonzero((candidates.tags != UNKNOWN).any(axis=1))
    own = (present[tagged] / present.sum(axis=0).clip(min=1)).max(axis=1)
    last = (np.searchsorted(tagged, np.arange(len(candidates)), side="right") - 1).clip(min=0)
    is_near = np.abs(candidates.times - candidates.times[tagged[last]]) < _TAG_REACH
    weights: Floats = np.where(is_near & (candidates.videos == candidates.videos[tagged[last]]), own[last], own.mean())
    return weights


def _thinned(weights: Floats, quota: int) -> Bools:
    """Systematic sampling. The heaviest frames all stay, and more than those if few would be left to choose from."""
    unit = min(weights.max(), weights.sum() / (4 * quota))
    kept: Bools = np.diff(np.floor(np.cumsum(weights) / unit + 0.5), prepend=0) > 0 if unit else weights == 0
    return kept
