"""How much has been labelled, and what it cost."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from typing import Self

import numpy as np

from trocar.core.boxes import Boxes
from trocar.core.cost import boxing_seconds, tagging_seconds, whole_seconds
from trocar.core.tags import PRESENT, UNKNOWN, tags_from_intervals
from trocar.project.splits import Footage


@dataclass(frozen=True)
class Tally:
    """Of the frames of one video that lie on one side of the split."""

    boxed_frames: int
    boxes: int
    tagged_frames: int
    seconds: float
    revision: int
    footage_seconds: int
    tagged_seconds: int
    class_boxes: list[int]
    class_seconds: list[int]
    """By class, in how many seconds it is tagged as present."""

    @classmethod
    def of(cls, part: Footage) -> Self:
        """Work in the studio counts as it was timed, and imported labels at the usual rates."""
        labels, seconds = part.labels, part.logged_seconds + _estimated_seconds(part)
        objects, tagged = Boxes.join([*labels.boxes.values()]).objects, labels.is_tagged(part.frames)
        second_of = whole_seconds(part.times)
        return cls(
            boxed_frames=len(labels.boxes),
            boxes=len(objects),
            tagged_frames=int(tagged.sum()),
            seconds=seconds,
            revision=labels.revision,
            footage_seconds=len(np.unique(second_of)),
            tagged_seconds=len(np.unique(second_of[tagged])),
            class_boxes=np.bincount(objects.labels, minlength=labels.classes).tolist(),
            class_seconds=[len(np.unique(second_of[rows])) for rows in (labels.tags(part.frames) == PRESENT).T],
        )


@dataclass(frozen=True)
class Effort:
    boxed_frames: int
    boxes: int
    tagged_frames: int
    minutes: float

    @classmethod
    def of(cls, parts: Iterable[Footage]) -> Self:
        return cls.sum([Tally.of(part) for part in parts])

    @classmethod
    def sum(cls, tallies: Collection[Tally]) -> Self:
        return cls(
            sum(each.boxed_frames for each in tallies),
            sum(each.boxes for each in tallies),
            sum(each.tagged_frames for each in tallies),
            round(sum(each.seconds for each in tallies) / 60, 2),
        )


def _estimated_seconds(part: Footage) -> float:
    labels = part.labels
    boxed = labels.is_boxed(part.frames) & np.isin(part.frames, labels.imported_frames)
    counts = np.array([len(labels.boxes[frame].objects) for frame in part.frames[boxed].tolist()], np.int64)
    tagged = (tags_from_intervals(part.frames, labels.imported_intervals, labels.classes) != UNKNOWN).any(axis=1)
    return boxing_seconds(part.times[boxed], counts) + tagging_seconds(part.times[tagged])
