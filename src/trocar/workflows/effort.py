"""How much has been labelled, and what it cost."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

import numpy as np

from trocar.core.cost import boxing_seconds, tagging_seconds
from trocar.core.tags import UNKNOWN, tags_from_intervals
from trocar.project.splits import Footage


@dataclass(frozen=True)
class Effort:
    boxed_frames: int
    boxes: int
    tagged_frames: int
    minutes: float

    @classmethod
    def of(cls, parts: Iterable[Footage]) -> Self:
        """Work in the studio counts as it was timed, and imported labels at the usual rates."""
        boxed_frames = boxes = tagged_frames = 0
        seconds = 0.0
        for part in parts:
            boxed_frames += len(part.labels.boxes)
            boxes += sum(len(frame.objects) for frame in part.labels.boxes.values())
            tagged_frames += int(part.labels.is_tagged(part.frames).sum())
            seconds += part.logged_seconds + _estimated_seconds(part)
        return cls(boxed_frames, boxes, tagged_frames, round(seconds / 60, 2))


def _estimated_seconds(part: Footage) -> float:
    labels = part.labels
    boxed = labels.is_boxed(part.frames) & np.isin(part.frames, labels.imported_frames)
    counts = np.array([len(labels.boxes[frame].objects) for frame in part.frames[boxed].tolist()], np.int64)
    tagged = (tags_from_intervals(part.frames, labels.imported_intervals, labels.classes) != UNKNOWN).any(axis=1)
    return boxing_seconds(part.times[boxed], counts) + tagging_seconds(part.times[tagged])
