"""Where a model is most likely to be wrong, judged from its own scores and from the tags."""

import numpy as np

from trocar.core.arrays import Floats
from trocar.core.choices import DEFAULT_THRESHOLD
from trocar.core.tags import UNKNOWN, Tags

_NEIGHBOUR_SECONDS = 1.5
_UNSURE = 0.85


def margin_uncertainty(scores: Floats) -> Floats:
    """1 for a score at the threshold, falling to 0 at either end of the scale."""
    return np.asarray(np.interp(scores, (0, DEFAULT_THRESHOLD, 1), (0, 1, 0)))


def uncertain_moments(times: Floats, scores: Floats, tags: Tags) -> dict[int, tuple[str, int]]:
    """By row, the weightiest reason to look and its class, given each class's best score on frames in order of time.

    A reason that lasts is given once, where it begins.
    """
    seen = scores >= DEFAULT_THRESHOLD
    follows = (np.diff(times, prepend=-np.inf) <= _NEIGHBOUR_SECONDS)[:, None]
    changes = follows & (seen != np.roll(seen, 1, axis=0))
    reasons = {
        "low score": seen & (margin_uncertainty(scores) >= _UNSURE),
        "flicker": changes & np.roll(changes, -1, axis=0),
        "disagrees with the tags": (tags != UNKNOWN) & (tags != seen),
    }
    return {
        row: (reason, label)
        for reason, holds in reasons.items()
        for row, label in np.argwhere(holds & ~(follows & np.roll(holds, 1, axis=0))).tolist()
    }
