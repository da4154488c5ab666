"""Frames, and what is known about them."""

from dataclasses import dataclass, field, replace
from typing import NamedTuple, Self

import numpy as np

from trocar.core.arrays import Bools, Size
from trocar.core.boxes import Boxes
from trocar.core.tags import UNKNOWN, Tags


class FrameId(NamedTuple):
    """A video's name and a 0-based index in presentation order. In an image sequence it is the file's number."""

    video: str
    frame: int

    def __str__(self) -> str:
        return f"{self.video} frame {self.frame}"


@dataclass(frozen=True, eq=False)
class FrameLabels:
    """What is known of one frame. Each class is unknown, tagged or boxed."""

    boxes: Boxes
    """Of a class that is not boxed, these are only some of the instances."""
    boxed: Bools
    """Per class: `boxes` holds every instance, possibly none."""
    tags: Tags
    """Per class. The tag of a boxed class follows from its boxes."""
    rejected: Boxes = field(default_factory=Boxes.of)
    """Proposals that a person has judged wrong."""

    @property
    def is_tagged(self) -> bool:
        return bool((self.tags != UNKNOWN).any())

    def padded(self, classes: int) -> Self:
        """With further classes, up to that number, all unknown."""
        more = (0, classes - len(self.boxed))
        return replace(self, boxed=np.pad(self.boxed, more), tags=np.pad(self.tags, more, constant_values=UNKNOWN))

    def boxes_ignoring_unknown(self, size: Size) -> Boxes:
        """The boxes, and an ignore region over the whole picture for each class that is not boxed."""
        unknown = np.flatnonzero(~self.boxed)
        return Boxes.join([self.boxes, Boxes.of([(0, 0, *size)] * len(unknown), unknown, ignore=True)])
