"""Telling whether two sets of pictures show the same footage, whatever their size, coding and names."""

from typing import NamedTuple

import cv2
import numpy as np

from trocar.core.arrays import Floats, Ints, Picture

GRID = (32, 24)
SAME_PICTURE = 0.85
"""The correlation from which two pictures count as one."""

_DARK = 20  # grey levels, added so that the logarithm does not amplify the noise of a black rim
_BLUR = 3  # cells
_STRONG_EDGE = 0.3  # contrast saturates beyond this, or the rim would outweigh what lies within it
_LEAST_CONTRAST = 0.1  # less is a black or fogged picture, which any operation may have
_LEAST_CHANGE = 0.1  # of a picture's own contrast; less is the bare backdrop of a fixed camera
_SAME_MOMENT = 0.7
_ENOUGH = 3
_USUAL_FROM = 300
_MOST_PROBES = 1500  # of the shorter set, so that the cost of a comparison follows only the longer


class Pair(NamedTuple):
    """A row of each of two sets."""

    a: int
    b: int
    correlation: float
    same_footage: bool
    """Whether enough other pictures match too."""


def fingerprint(picture: Picture) -> Floats:
    """The local contrast of a grey thumbnail, flattened. The lighting, which operations share, is taken out."""
    thumbnail = cv2.resize(cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY), GRID, interpolation=cv2.INTER_AREA)
    light = np.log(thumbnail.astype(np.float32) + _DARK)
    return np.asarray(np.tanh((light - cv2.GaussianBlur(light, (0, 0), _BLUR)) / _STRONG_EDGE), np.float16).ravel()


def closest_pictures(a: Floats, b: Floats) -> Pair:
    """The rows that are most alike.

    Different operations share a scope's dark rim, a trainer's backdrop or a title card. So pictures are compared by
    how they differ from the usual one, and matches that look like each other count once.
    """
    if len(a) > len(b):
        other, row, correlation, same = closest_pictures(b, a)
        return Pair(row, other, correlation, same)
    if not len(a):
        return Pair(0, 0, 0, same_footage=False)
    probes = _thinned(a, _MOST_PROBES)
    a, b = _standardised(a[probes]), _standardised(b)
    usual = np.median(b[_thinned(b, _USUAL_FROM)], axis=0) if len(b) >= _ENOUGH else 0
    a, b = _departures(a, usual), _departures(b, usual)
    correlations = a @ b.T
    best = correlations.max(axis=1)
    matched = np.flatnonzero(best >= SAME_PICTURE)
    distinct: list[int] = []
    for row in matched[np.argsort(-best[matched])].tolist():
        if (a[distinct] @ a[row] < _SAME_MOMENT).all():
            distinct.append(row)
    row, same = int(best.argmax()), len(distinct) >= _ENOUGH or 2 * len(matched) >= len(a)
    return Pair(int(probes[row]), int(correlations[row].argmax()), float(best[row]), same)


def _thinned(prints: Floats, most: int) -> Ints:
    return np.unique(np.linspace(0, len(prints) - 1, most).astype(int))


def _standardised(prints: Floats) -> Floats:
    """Rows of length 1, or of zeros where there is nothing to see."""
    return _unit(prints.astype(np.float32), _LEAST_CONTRAST * np.sqrt(prints.shape[1]))


def _departures(prints: Floats, usual: Floats | int) -> Floats:
    return _unit((prints - usual) * prints.any(axis=1, keepdims=True), _LEAST_CHANGE)


def _unit(rows: Floats, least: float) -> Floats:
    lengths = np.linalg.norm(rows, axis=1, keepdims=True)
    return np.asarray(rows / np.where(lengths >= least, lengths, np.inf), np.float32)
