"""How sure a model is of a video, from its own scores and no labels.

Average confidence predicts accuracy under a shift of domain (Garg et al., arXiv 2201.04234). It is taken over the surer
half of the frames, so that stretches with no instrument in view do not count against the model.
"""

from collections import Counter
from collections.abc import Iterable

import numpy as np

from trocar.core.boxes import Boxes

FLOOR = 0.2
"""A frame's best score counts as at least this, so that it does not matter how far below that a detector was asked."""
POOR = 0.85
"""Below this share of its confidence on its training videos, a model is probably poor."""
FRAMES_TO_ADAPT = 10
_FEWEST_FRAMES = 20


class Confidence:
    """A histogram of each frame's best score, so that hours of video take no memory."""

    def __init__(self, found: Iterable[Boxes] = ()) -> None:
        self._percents: Counter[int] = Counter()
        for boxes in found:
            self.add(boxes)

    def add(self, boxes: Boxes) -> None:
        self._percents[round(100 * boxes.scores.max(initial=FLOOR))] += 1

    @property
    def value(self) -> float | None:
        """None from too few frames to tell."""
        if (frames := self._percents.total()) < _FEWEST_FRAMES:
            return None
        return float(np.sort([*self._percents.elements()])[frames // 2 :].mean()) / 100


def probably_poor(share: float, name: str) -> str:
    return f"The model is probably poor on {name}: it is only {share:.0%} as sure there as on its training videos."
