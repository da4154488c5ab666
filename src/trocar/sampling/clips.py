"""Short clips to tag, from all over the footage and of every kind of scene."""

import numpy as np

from trocar.core.arrays import Floats, Ints, Picture

_LEVELS = 4  # per colour channel
_GOLDEN_RATIO = (1 + 5**0.5) / 2


def low_discrepancy_keys(places: Ints) -> Floats:
    """Sort keys for numbered items, such that any beginning of the order is near-evenly spaced among them."""
    keys: Floats = (places * _GOLDEN_RATIO + 0.5) % 1
    return keys


def describe_scene(picture: Picture) -> Floats:
    """Root shares of coarse colours: enough to tell fat, liver, blood, smoke and a bag apart, with no model."""
    levels = picture[::4, ::4].reshape(-1, 3) // (256 // _LEVELS)
    counts = np.bincount(np.ravel_multi_index(tuple(levels.T), (_LEVELS,) * 3), minlength=_LEVELS**3)
    return np.asarray(np.sqrt(counts / counts.sum()))


def most_novel(scenes: Floats, seen: Floats) -> int:
    """The row of the scene that is furthest from its nearest among those seen."""
    return int(np.linalg.norm(scenes[:, None] - seen[None], axis=2).min(axis=1).argmax())
