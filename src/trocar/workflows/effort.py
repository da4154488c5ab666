"""How much has been labelled, and what it cost."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

import numpy as np

from trocar.core.cost import boxing_seconds, tagging_seconds
from trocar.project.splits import Footage


@dataclass(frozen=True)
class Effort:
    boxed_frames: int
    boxes: int
    tagged_frames: int
    minutes: float

    @classmethod
    def of(cls, parts: Iterable[Footage]) -> Self:
        boxed_frames = boxes = tagged_frames = 0
        seconds = 0.0
        for part in parts:
            counts = np.array([len(frame.objects) for frame in part.labels.boxes.values()], np.int64)
            tagged = part.times[part.labels.is_tagged(part.frames)]
            seconds += boxing_seconds(part.times[part.labels.is_boxed(part.frames)], counts) + tagging_seconds(tagged)
            boxed_frames += len(counts)
            boxes += int(counts.sum())
            tagged_frames += len(tagged)
        return cls(boxed_frames, boxes, tagged_frames, round(seconds / 60, 2))
