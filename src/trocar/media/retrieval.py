"""Near-duplicate retrieval: which pictures of many videos may be those of another, cropped or mirrored.

Each picture is described by the low frequencies of its centre. A query is described once for every likely crop and
mirror. An inverted file (IVF) keeps the cost of a query from growing with the number of pictures.
"""

from collections import defaultdict
from collections.abc import Iterable
from itertools import product
from typing import NamedTuple

import numpy as np

from trocar.core.arrays import Floats, Ints
from trocar.media.fingerprint import SIZE, Fingerprints, Window

CENTRE = Window(0.2, 0.2, 0.8, 0.8)

_FREQUENCIES = 8
_ZOOMS = [
    *((zoom, zoom) for zoom in (1, 0.72, 0.81, 0.9, 1.11, 1.23, 1.39)),
    *((zoom, 1) for zoom in (0.57, 0.75, 0.87, 1.15, 1.33, 1.75)),  # 16:9 and 4:3 cut to 4:3 or a square
    *((1, zoom) for zoom in (0.75, 0.87, 1.15, 1.33)),
]
_SHIFTS = [shift for shift in product((0, -0.05, 0.05), repeat=2) if any(shift)]
_CROPS = [(zoom, (0, 0)) for zoom in _ZOOMS] + list(product([(0.92, 0.92), (1.09, 1.09)], _SHIFTS))
_WINDOWS = [
    Window(*(0.5 + np.tile(shift, 2) + np.subtract(CENTRE, 0.5) * np.tile(np.multiply(zoom, mirror), 2)).tolist())
    for mirror in product((1, -1), repeat=2)
    for zoom, shift in _CROPS
]
_CELL, _CELLS_SEARCHED = 256, 5
_QUERIES_AT_ONCE = 128
_PROMISING = 0.75


class Candidate(NamedTuple):
    """The `window` of a query's picture looks like the `CENTRE` of an indexed one."""

    similarity: float
    query: int
    window: Window
    indexed: int


class Index:
    def __init__(self, videos: Iterable[Fingerprints]) -> None:
        described = [_descriptors(prints, [CENTRE]) for prints in videos]
        self._video = np.repeat(np.arange(len(described)), [len(each) for each in described])
        self._row = np.concatenate([np.arange(len(each)) for each in described])
        self._descriptors = np.concatenate(described)
        self._centroids = self._descriptors[::_CELL]
        parts = np.array_split(self._descriptors, len(self._centroids) or 1)
        cell_of = np.concatenate([(part @ self._centroids.T).argmax(axis=1) for part in parts if len(part)] or [[]])
        self._cells = _members(cell_of, len(self._centroids))

    def candidates(self, prints: Fingerprints, but: int | None = None) -> dict[int, list[Candidate]]:
        """By indexed video other than `but`, the queries whose nearest picture it has, the most alike first."""
        found = defaultdict(list)
        for start in range(0, len(prints) if len(self._video) else 0, _QUERIES_AT_ONCE):
            queries = _descriptors(prints[start : start + _QUERIES_AT_ONCE], _WINDOWS)
            similarities, nearest = (each.reshape(-1, len(_WINDOWS)) for each in self._nearest(queries, but))
            for row, view in enumerate(similarities.argmax(axis=1).tolist()):
                if (similarity := float(similarities[row, view])) >= _PROMISING:
                    video, indexed = (int(column[nearest[row, view]]) for column in (self._video, self._row))
                    found[video].append(Candidate(similarity, start + row, _WINDOWS[view], indexed))
        return {video: sorted(each, reverse=True) for video, each in found.items()}

    def _nearest(self, queries: Floats, but: int | None) -> tuple[Floats, Ints]:
        searched = min(_CELLS_SEARCHED, len(self._cells))
        cells = np.argpartition(-(queries @ self._centroids.T), searched - 1, axis=1)[:, :searched]
        best, nearest = np.zeros(len(queries), np.float32), np.zeros(len(queries), np.int64)
        for cell, places in zip(self._cells, _members(cells.ravel(), len(self._cells)), strict=True):
            if len(rows := places // searched) and len(members := cell[self._video[cell] != but]):
                similarities = queries[rows] @ self._descriptors[members].T
                column = similarities.argmax(axis=1)
                top = similarities[np.arange(len(rows)), column]
                better = top > best[rows]
                best[rows[better]], nearest[rows[better]] = top[better], members[column[better]]
        return best, nearest


def _members(group_of: Ints, groups: int) -> list[Ints]:
    order = np.argsort(group_of, kind="stable")
    return np.split(order, np.searchsorted(group_of[order], np.arange(1, groups)))


def _descriptors(prints: Fingerprints, windows: list[Window]) -> Floats:
    """A unit row for each picture and window: its DCT, whitened so that the lighting does not outweigh the detail."""

    def cosines(start: float, stop: float, pixels: int) -> Floats:
        edges = ((np.arange(pixels + 1) / pixels - start) / (stop - start)).clip(0, 1)
        waves = np.arange(_FREQUENCIES)[:, None]
        basis: Floats = np.diff(edges * np.sinc(waves * edges), axis=1).astype(np.float32)  # integrated over each pixel
        return basis

    light = np.log(prints + np.float32(20))
    light -= light.mean(axis=(1, 2), keepdims=True)
    columns = light.transpose(0, 2, 1).reshape(-1, SIZE.height)
    spectra = np.empty((len(prints), len(windows), _FREQUENCIES, _FREQUENCIES), np.float32)
    for place, (x1, y1, x2, y2) in enumerate(windows):
        down = (columns @ cosines(y1, y2, SIZE.height).T).reshape(len(prints), SIZE.width, _FREQUENCIES)
        spectra[:, place] = cosines(x1, x2, SIZE.width) @ down * np.sign((x2 - x1) * (y2 - y1))
    whitening = np.hypot(*np.indices((_FREQUENCIES, _FREQUENCIES), np.float32)).clip(max=5)
    rows = (spectra * whitening).reshape(-1, _FREQUENCIES**2)
    return np.asarray(rows / np.linalg.norm(rows, axis=1, keepdims=True).clip(min=0.01))
