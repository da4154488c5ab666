"""What is scored: a frame's truth beside what was found on it."""

from dataclasses import dataclass, replace
from typing import Self

from trocar.core.arrays import Bools, Floats
from trocar.core.boxes import Boxes
from trocar.core.frames import FrameId


@dataclass(frozen=True, eq=False)
class ScoredFrame:
    id: FrameId
    operation: str
    time: float
    """Seconds into the video."""
    truth: Boxes
    boxed: Bools
    """Per class. Where a class is not boxed its truth is unknown, so its detections count neither way."""
    found: Boxes
    """Down to the scoring floor, not the display threshold: average precision needs the whole ranking."""

    def known(self) -> Self:
        """Keep only the classes that are boxed here."""
        truth, found = (boxes[self.boxed[boxes.labels]] for boxes in (self.truth, self.found))
        return replace(self, truth=truth, found=found)

    def above(self, min_scores: Floats) -> Self:
        """Keep only the detections that reach their class's score."""
        return replace(self, found=self.found[self.found.scores >= min_scores[self.found.labels]])
