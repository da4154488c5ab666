"""Telling whether two videos show the same footage, whatever their size, coding, borders, crop and handedness."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import cv2
import numpy as np

from trocar.core.arrays import Floats, Ints
from trocar.media.fingerprint import Fingerprints, Window, local_contrast
from trocar.media.retrieval import CENTRE, Candidate

_SAME_PICTURE = 0.85  # the correlation from which two pictures count as one
_LEAST_CONTRAST = 0.1  # less is a black or fogged picture, which any operation may have
_LEAST_CHANGE = 0.1  # of a picture's own contrast; less is the bare backdrop of a fixed camera
_SAME_MOMENT = 0.7
_ENOUGH = 3
_USUAL_FROM = 300
_MOST_PROBES = 1500  # of the shorter set, so that the cost of a comparison follows only the longer
_MOST_CANDIDATES = 6
_ALIGNED = 0.8
_SAME_WINDOW = 0.01
_INSIDE = Window(0.03, 0.03, 0.97, 0.97)  # the outermost cells may hold the rest of a bar


class Pair(NamedTuple):
    """A row of each of two sets."""

    same_footage: bool
    """Whether enough other pictures match too."""
    correlation: float
    a: int
    b: int


def closest_pictures(a: Fingerprints, b: Fingerprints, candidates: Sequence[Candidate]) -> Pair:
    """The rows that are most alike, as the videos are or under a crop and mirror that a candidate suggests."""
    best = Pair(False, 0, 0, 0)
    for in_a, in_b in _alignments(a, b, candidates):
        best = max(
            best, _closest_rows(*(local_contrast(*side).reshape(len(side[0]), -1) for side in [(a, in_a), (b, in_b)]))
        )
        if best.same_footage:
            break
    return best


def _alignments(a: Fingerprints, b: Fingerprints, candidates: Sequence[Candidate]) -> Iterator[tuple[Window, Window]]:
    """Pairs of windows that may show the same part of the scene."""
    yield _INSIDE, _INSIDE
    tried = [(_INSIDE, _INSIDE)]
    ranks = np.unique(np.geomspace(1, len(candidates), _MOST_CANDIDATES).round()).astype(int)  # the best are alike
    for candidate in (candidates[rank - 1] for rank in ranks):
        windows = _aligned(a[[candidate.query]], b[[candidate.indexed]], candidate.window)
        if windows and np.abs(np.subtract(tried, windows)).max(axis=(1, 2)).min() > _SAME_WINDOW:
            tried.append(windows)
            yield windows


def _aligned(a: Fingerprints, b: Fingerprints, in_a: Window) -> tuple[Window, Window] | None:
    """Register two pictures by their enhanced correlation coefficient (ECC): the centre first, then all they share."""
    in_b, until = CENTRE, (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 15, 1e-3)
    for _ in range(3):
        [template], [moved] = local_contrast(b, in_b), local_contrast(a, in_a)
        try:
            correlation, warp = cv2.findTransformECC(
                template,
                moved,
                np.eye(2, 3, dtype=np.float32),
                cv2.MOTION_AFFINE,
                until,
                np.ones(moved.shape, np.uint8),
                1,
            )
        except cv2.error:  # it did not converge
            return None
        cells, half_zoom = np.array(template.shape[::-1]), np.diag(warp) / 2
        centre = (warp @ np.append((cells - 1) / 2, 1) + 0.5) / cells
        if np.abs(np.append(centre, half_zoom) - 0.5).max() > 0.2:
            return None
        in_a = in_a.part(Window(*(centre - half_zoom), *(centre + half_zoom)))
        bounds = np.array([_bounds(in_a), _bounds(in_b)])
        shared = Window(*bounds[:, 0].max(axis=0), *bounds[:, 1].min(axis=0))
        in_a, in_b = in_a.part(shared), in_b.part(shared)
    return (in_a, in_b) if correlation >= _ALIGNED else None


def _bounds(window: Window) -> Floats:
    """Where the picture starts and ends, in fractions of a window on it: two rows of x and y."""
    start, stop = np.reshape(window, (2, 2))
    inside: Floats = np.sort((np.reshape(_INSIDE, (2, 2)) - start) / (stop - start), axis=0)
    return inside


def _closest_rows(a: Floats, b: Floats) -> Pair:
    """Different operations share a scope's dark rim, a trainer's backdrop or a title card. So pictures are compared by
    how they differ from the usual one, and matches that look like each other count once."""
    if len(a) > len(b):
        pair = _closest_rows(b, a)
        return pair._replace(a=pair.b, b=pair.a)
    probes = _thinned(a, _MOST_PROBES)
    a, b = _standardised(a[probes]), _standardised(b)
    usual = np.median(b[_thinned(b, _USUAL_FROM)], axis=0) if len(b) >= _ENOUGH else 0
    a, b = _departures(a, usual), _departures(b, usual)
    correlations = a @ b.T
    best = correlations.max(axis=1)
    matched = np.flatnonzero(best >= _SAME_PICTURE)
    distinct: list[int] = []
    for row in matched[np.argsort(-best[matched])].tolist():
        if (a[distinct] @ a[row] < _SAME_MOMENT).all():
            distinct.append(row)
    row, same = int(best.argmax()), len(distinct) >= _ENOUGH or 2 * len(matched) >= len(a)
    return Pair(same, float(best[row]), int(probes[row]), int(correlations[row].argmax()))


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
