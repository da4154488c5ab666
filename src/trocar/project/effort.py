"""How much has been labelled, and what it cost."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from typing import Self

import numpy as np

from trocar.core.cost import boxing_seconds, tagging_seconds
from trocar.core.tags import UNKNOWN, tags_from_intervals
from trocar.project.splits import Footage


@dataclass(frozen=True)
class Tally:
    """Of the frames of one video that lie on one side of the split."""

    boxed_frames: int
    boxes: int
    tagged_frames: int
    seconds: float
    revision: int

    @classmethod
    def of(cls, part: Footage) -> Self:
        """Work in the studio counts as it was timed, and imported labels at the usual rates."""
        labels, seconds = part.labels, part.logged_seconds + _estimated_seconds(part)
        boxes = sum(len(frame.objects) for frame in labels.boxes.values())
        return cls(len(labels.boxes), boxes, int(labels.is_tagged(part.frames).sum()), seconds, labels.revision)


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
