"""What every detector offers, whichever recipe made it."""

from collections.abc import Sequence
from typing import Protocol

from trocar.core.arrays import Picture
from trocar.core.boxes import Boxes

SCORING_FLOOR = 0.001
"""Average precision needs the whole ranking, so scoring keeps every detection above this."""


class Detector(Protocol):
    @property
    def classes(self) -> Sequence[str]:
        """The names that the boxes' labels point into."""

    @property
    def threshold(self) -> float:
        """The score from which a detection is worth showing."""

    def detect(self, pictures: Sequence[Picture], min_score: float | None = None) -> list[Boxes]:
        """Find the objects in each picture, best first, down to `min_score` (by default, `threshold`)."""
