"""What every detector offers, whichever recipe made it."""

from collections.abc import Sequence
from typing import Protocol

from trocar.core.arrays import Picture
from trocar.core.boxes import Boxes
from trocar.core.errors import TrocarError
from trocar.core.keypoints import KeypointSchema

SCORING_FLOOR = 0.001
"""Average precision needs the whole ranking, so scoring keeps every detection above this."""


class Detector(Protocol):
    @property
    def classes(self) -> Sequence[str]:
        """The names that the boxes' labels point into."""

    @property
    def keypoints(self) -> KeypointSchema:
        """What the boxes' points stand for."""

    @property
    def threshold(self) -> float:
        """The score from which a detection is worth showing."""

    def detect(self, pictures: Sequence[Picture], min_score: float | None = None) -> list[Boxes]:
        """Find the objects in each picture, best first, down to `min_score` (by default, `threshold`)."""


def checked_score(value: float) -> float:
    if not 0 <= value <= 1:
        raise TrocarError(f"A score is from 0 to 1, not {value:g}. For 50%, give 0.5.")
    return value
