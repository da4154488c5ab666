"""Runs of consecutive rows, such as a video or a gap between boxed frames, handled without a loop over them."""

import numpy as np

from trocar.core.arrays import Bools, Floats, Ints


def find_runs(*columns: Ints | Floats | Bools) -> tuple[Ints, Ints]:
    """The first row and the length of each stretch over which no column changes."""
    rows = len(columns[0])
    begins = np.ones(rows, np.bool_)
    begins[1:] = np.any([column[1:] != column[:-1] for column in columns], axis=0)
    starts = np.flatnonzero(begins)
    return starts, np.diff(starts, append=rows)


def enumerate_runs(lengths: Ints) -> tuple[Ints, Ints]:
    """For runs laid end to end, each row's run and its place in it: lengths 2, 1 give runs 0, 0, 1, places 0, 1, 0."""
    runs = np.repeat(np.arange(len(lengths)), lengths)
    return runs, np.arange(len(runs)) - (np.cumsum(lengths) - lengths)[runs]
