"""Smoothing of whole sequences. It looks both ways in time, so nothing lags."""

from itertools import pairwise

import numpy as np

from trocar.core.arrays import Floats, Ints

_SHORTEST_STEP = 1e-3


def low_pass(times: Floats, values: Floats, cutoff: float) -> Floats:
    """Whittaker smoothing of N×K values. At any frame rate, even an uneven one, it halves a wave of `cutoff` Hz.

    It is a zero-phase second-order Butterworth filter that leaves steady motion as it is, right up to both ends.
    """
    from scipy.linalg import solveh_banded

    if len(times) < 3:
        return values
    steps = np.maximum(np.diff(times), _SHORTEST_STEP)
    weights = (np.append(steps[0], steps) + np.append(steps, steps[-1])) / 2
    second_difference = 1 / steps[:-1], -1 / steps[:-1] - 1 / steps[1:], 1 / steps[1:]
    stiffness = 1 / (weights[1:-1] * (2 * np.pi * cutoff) ** 4)
    bands = np.zeros((3, len(times)))
    bands[0] = weights
    for column in range(3):
        for row in range(column, 3):
            product = stiffness * second_difference[row] * second_difference[column]
            bands[row - column, column : column + len(product)] += product
    smoothed: Floats = solveh_banded(bands, weights[:, None] * values, lower=True)
    return smoothed


def interpolate(wanted: Floats, times: Floats, values: Floats) -> Floats:
    """N×K values at other times, linearly."""
    return np.column_stack([np.interp(wanted, times, column) for column in values.T])


def best_runs(evidence: Floats, switch_costs: Floats) -> list[tuple[int, slice]]:
    """Viterbi decoding: the runs of one state that collect most of N×K evidence, less the cost of each switch.

    `switch_costs` has one for each of the N-1 steps.
    """
    states: Ints = evidence.argmax(axis=1)
    if (states != states[0]).any():
        states = _viterbi(evidence, switch_costs)
    edges = [0, *(np.flatnonzero(np.diff(states)) + 1).tolist(), len(states)]
    return [(int(states[start]), slice(start, end)) for start, end in pairwise(edges)]


def _viterbi(evidence: Floats, switch_costs: Floats) -> Ints:
    totals = evidence.copy()
    for row, cost in enumerate(switch_costs.tolist()):
        totals[row + 1] += np.maximum(totals[row], totals[row].max() - cost)
    states = totals.argmax(axis=1)
    floors = totals.max(axis=1)[:-1] - switch_costs
    for row in reversed(range(len(switch_costs))):
        if totals[row, states[row + 1]] >= floors[row]:
            states[row] = states[row + 1]
    return states
