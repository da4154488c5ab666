"""Each video's labels in figures. They are kept in the cache, so that only a video that has changed is read again."""

from collections.abc import Collection
from dataclasses import astuple, dataclass
from typing import Self, get_args

from trocar.core.choices import Split
from trocar.project.labels import label_states
from trocar.project.notes import noted
from trocar.project.splits import Footage, footage_of
from trocar.project.store import Transaction
from trocar.project.videos import Video
from trocar.workflows.effort import Effort, _estimated_seconds

_KIND = "tallies-1"
"""Raise its number when a figure comes to be counted in another way."""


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
        effort, seconds = Effort.of([part]), part.logged_seconds + _estimated_seconds(part)
        return cls(effort.boxed_frames, effort.boxes, effort.tagged_frames, seconds, part.labels.revision)


def tallies(db: Transaction) -> dict[Split, dict[Video, Tally]]:
    """By split, the videos that have frames in it."""

    def count(video: Video) -> dict[Split, tuple[float, ...]]:
        return {split: astuple(Tally.of(part)) for split in get_args(Split) if (part := footage_of(db, video, split))}

    counted = noted(db.folder, _KIND, label_states(db), count)
    return {
        split: {video: Tally(*sides[split]) for video, sides in counted.items() if split in sides}
        for split in get_args(Split)
    }


def total(parts: Collection[Tally]) -> Effort:
    return Effort(
        sum(part.boxed_frames for part in parts),
        sum(part.boxes for part in parts),
        sum(part.tagged_frames for part in parts),
        round(sum(part.seconds for part in parts) / 60, 2),
    )
