"""A trained detector as its users meet it, whatever runs underneath."""

from collections.abc import Callable, Sequence
from typing import TypeAlias

from trocar.core.arrays import Picture
from trocar.core.boxes import Boxes
from trocar.runtime.card import ModelCard

PredictFunction: TypeAlias = Callable[[Sequence[Picture], float], list[Boxes]]
"""From pictures and the least score to each picture's boxes, best first."""


class Model:
    """A detector. `model(picture)` gives the boxes on one RGB picture, with labels that point into `classes`."""

    def __init__(self, card: ModelCard, find: PredictFunction) -> None:
        self.card, self._find = card, find

    @property
    def classes(self) -> Sequence[str]:
        return self.card.classes

    @property
    def threshold(self) -> float:
        return self.card.threshold

    def detect(self, pictures: Sequence[Picture], min_score: float | None = None) -> list[Boxes]:
        """The boxes on each picture, best first, down to `min_score` (by default, `threshold`)."""
        for picture in pictures:
            if picture.ndim != 3 or picture.shape[2] != 3 or picture.dtype != "uint8":
                raise ValueError(f"a picture is height × width × 3 RGB bytes, not {picture.shape} of {picture.dtype}")
        return self._find(pictures, self.threshold if min_score is None else min_score)

    def __call__(self, picture: Picture, min_score: float | None = None) -> Boxes:
        return self.detect([picture], min_score)[0]
