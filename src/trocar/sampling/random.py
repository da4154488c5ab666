"""Any unboxed frame with equal chance: the baseline that other strategies must beat. Every score is 0."""

import numpy as np

from trocar.sampling.candidates import Candidates, Picks


def choose(candidates: Candidates, count: int, rng: np.random.Generator) -> Picks:
    unboxed = np.flatnonzero(~candidates.boxed)
    rows = np.sort(rng.choice(unboxed, min(count, len(unboxed)), replace=False))
    return Picks(rows, np.zeros(len(rows)))
