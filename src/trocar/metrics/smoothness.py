"""How smooth one movement is, from its speed at even steps. Both figures are negative, and nearer to 0 is smoother.

They follow Balasubramanian et al., "On the analysis of movement smoothness", J NeuroEng Rehabil 12:112, 2015.
"""

import math

import numpy as np

from trocar.core.arrays import Floats

_MINIMUM_JERK = 204.8
"""The dimensionless jerk of the smoothest movement from rest to rest. One seen only in part can have less, even 0."""
_PADDING = 16
_HIGHEST_FREQUENCY, _LEAST_AMPLITUDE = 10.0, 0.05


def log_dimensionless_jerk(speeds: Floats, step: float) -> float:
    """`step` is the seconds from one speed to the next."""
    squared_jerk = np.sum((np.diff(speeds, 2) / step**2) ** 2) * step
    dimensionless = squared_jerk * (len(speeds) * step) ** 3 / speeds.max() ** 2
    return -math.log(max(dimensionless, _MINIMUM_JERK))


def spectral_arc_length(speeds: Floats, step: float) -> float:
    """SPARC: the length of the speed's normalised spectrum, up to the last frequency at which that matters."""
    size = _PADDING * 2 ** math.ceil(math.log2(len(speeds)))
    spectrum = np.abs(np.fft.rfft(speeds, size))[np.fft.rfftfreq(size, step) <= _HIGHEST_FREQUENCY]
    spectrum /= spectrum[0]
    rises = np.diff(spectrum[: np.flatnonzero(spectrum >= _LEAST_AMPLITUDE)[-1] + 1])
    return -float(np.hypot(1 / len(rises), rises).sum())
