"""What a set of labels holds: how often each class occurs, with which others, and where in the picture."""

from dataclasses import dataclass, fields
from typing import Self

import numpy as np

from trocar.core.arrays import Floats, Ints
from trocar.core.boxes import Boxes
from trocar.core.tags import ABSENT, PRESENT, Tags

GRID = 64


@dataclass(frozen=True, eq=False)
class Census:
    """Every array has the classes on its first axis. Those of separate frames add up with `+`."""

    boxes: Ints
    boxed_frames: Ints
    """Frames with a box of the class."""
    tagged_frames: Ints
    """Frames on which it is tagged as present."""
    alone: Ints
    """Frames on which it is present and every other class is known to be absent."""
    together: Ints
    """Frames on which both of two classes are present, by box or by tag."""
    heat: Floats
    """How many boxes cover each cell of a `GRID` × `GRID` grid over the picture."""

    @classmethod
    def of(cls, tagged: Tags, known: Tags, boxes: list[Boxes]) -> Self:
        """From each frame's tags as given, its tags as its boxes correct them, and boxes in fractions of a picture."""
        classes = known.shape[1]
        frames = [frame.objects for frame in boxes]
        objects = Boxes.join(frames)
        present = (known == PRESENT).astype(np.int64)
        heat = [heat_map(objects.xyxy[objects.labels == label]) for label in range(classes)]
        return cls(
            boxes=np.bincount(objects.labels, minlength=classes),
            boxed_frames=np.bincount([label for frame in frames for label in set(frame.labels)], minlength=classes),
            tagged_frames=(tagged == PRESENT).sum(axis=0),
            alone=present[(known != ABSENT).sum(axis=1) == 1].sum(axis=0),
            together=present.T @ present,
            heat=np.reshape(heat, (classes, GRID, GRID)),
        )

    def __add__(self, other: Self) -> Self:
        return type(self)(*(getattr(self, column.name) + getattr(other, column.name) for column in fields(self)))

    def counts(self, label: int) -> dict[str, int]:
        return {
            "boxes": int(self.boxes[label]),
            "boxed_frames": int(self.boxed_frames[label]),
            "tagged_frames": int(self.tagged_frames[label]),
            "frames": int(self.together[label, label]),
            "frames_alone": int(self.alone[label]),
        }


def heat_map(xyxy: Floats) -> Floats:
    """Rows × columns. A box, in fractions of the picture, adds to each cell the share of it that it covers."""
    edges = np.arange(GRID + 1)
    across, down = (np.diff(edges.clip(GRID * xyxy[:, [axis]], GRID * xyxy[:, [axis + 2]])) for axis in (0, 1))
    heat: Floats = down.T @ across
    return heat
