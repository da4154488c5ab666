"""Evenly spaced frames. A pick's score is the spacing around it, in rows."""

import math

import numpy as np

from trocar.core.arrays import Floats, Ints
from trocar.sampling.candidates import Candidates, Picks
from trocar.sampling.runs import enumerate_runs, find_runs


def choose(candidates: Candidates, count: int, rng: np.random.Generator) -> Picks:
    """Share the picks among the gaps between boxed frames so that the widest spacing left is as small as it can be.

    A video with no boxed frame is one gap, so the first round and the later ones follow the same rule.
    """
    starts, lengths = find_runs(candidates.videos, candidates.boxed)
    is_gap = ~candidates.boxed[starts]
    # A gap reaches to the boxed frame on either side. At the end of a video it reaches half a row less, and needs
    # only half a spacing, since no frame lies beyond.
    video_edges = np.append(find_runs(candidates.videos)[0], len(candidates))
    starts, lengths = starts[is_gap], lengths[is_gap]
    before, after = (np.where(np.isin(edge, video_edges), 0.5, 1.0) for edge in (starts, starts + lengths))
    margins = before + after - 1

    def spacing(gaps: Ints, picks: Ints) -> Floats:
        """Between a number of even picks in each gap. A video with no frame at all outranks every other gap."""
        spacings: Floats = (lengths + margins)[gaps] / np.maximum(picks + margins[gaps], 1e-12)
        return spacings

    gaps, earlier_picks = enumerate_runs(np.minimum(lengths, count))
    shares = np.bincount(gaps[largest(spacing(gaps, earlier_picks), count)], minlength=len(starts))

    gaps, places = enumerate_runs(shares)
    spacings = spacing(gaps, shares[gaps])
    offsets = (places + before[gaps]) * spacings - before[gaps]
    return Picks(starts[gaps] + np.floor(offsets + 0.5).astype(np.int64), spacings)


def every_nth(candidates: Candidates, fraction: float) -> Picks:
    """The published rule: every ⌊1/P⌋-th frame of each video from its first, less those already boxed."""
    if not 0 < fraction <= 1:
        raise ValueError(f"the fraction must be above 0 and at most 1, not {fraction}")
    step = math.floor(min(1 / fraction, 1e15) + 1e-9)  # 1 / (1 / 93) falls just short of 93
    _, places = enumerate_runs(find_runs(candidates.videos)[1])
    rows = np.flatnonzero((places % step == 0) & ~candidates.boxed)
    return Picks(rows, np.full(len(rows), float(step)))


def largest(values: Floats, count: int) -> Ints:
    """Where the largest values are. Ties are thinned evenly, or equal gaps would fill from the first video on."""
    if not 0 < count < len(values):
        return np.arange(min(count, len(values)))
    cut = np.partition(values, -count)[-count]
    above, tied = np.flatnonzero(values > cut), np.flatnonzero(values == cut)
    wanted = count - len(above)
    return np.concatenate([above, tied[(2 * np.arange(wanted) + 1) * len(tied) // (2 * wanted)]])
