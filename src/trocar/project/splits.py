"""Which frames belong to which side. Training, selection and scoring get their frames here and nowhere else."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal, TypeAlias

import numpy as np

from trocar.core.arrays import Bools, Floats, Ints
from trocar.core.choices import Split
from trocar.media.source import Source
from trocar.project.labels import VideoLabels
from trocar.project.store import Transaction
from trocar.project.videos import Video, list_videos, open_source

StretchKind: TypeAlias = Literal["test", "margin", "excluded"]


@dataclass(frozen=True, eq=False)
class Footage:
    """The frames of one video that lie on one side of the split."""

    video: Video
    source: Source
    frames: Ints
    times: Floats
    labels: VideoLabels
    """It has the boxes of these frames only."""


def footage(db: Transaction, split: Split) -> Iterator[Footage]:
    for video in list_videos(db):
        blocks = stretches(db, video, "test")
        if video.split != split and not (split == "test" and blocks):
            continue
        source = open_source(db, video)
        if split == "train":
            usable = ~within(source.frames, blocks + stretches(db, video, "margin"))
        else:
            usable = within(source.frames, blocks) | (video.split == "test")
        usable &= ~within(source.frames, stretches(db, video, "excluded"))
        if usable.any():
            frames = source.frames[usable]
            yield Footage(video, source, frames, source.times[usable], VideoLabels.read(db, video.id).only(frames))


def within(frames: Ints, spans: Sequence[range]) -> Bools:
    inside = np.zeros(len(frames), np.bool_)
    for span in spans:
        inside |= (frames >= span.start) & (frames < span.stop)
    return inside


def stretches(db: Transaction, video: Video, kind: StretchKind) -> list[range]:
    rows = db.execute("SELECT start, stop FROM stretches WHERE video_id = ? AND kind = ?", (video.id, kind))
    return [range(*row) for row in rows]


def add_stretch(db: Transaction, video: Video, kind: StretchKind, span: range) -> None:
    db.insert("stretches", video_id=video.id, kind=kind, start=span.start, stop=span.stop)
    db.execute("DELETE FROM queue WHERE video_id = ? AND frame >= ? AND frame < ?", (video.id, span.start, span.stop))


def set_split(db: Transaction, operation: str, split: Split) -> None:
    """Move a whole operation, which ends its held-out blocks."""
    videos = "SELECT videos.id FROM videos JOIN operations ON operations.id = operation_id WHERE operations.name = ?"
    db.execute("UPDATE operations SET split = ? WHERE name = ?", (split, operation))
    db.execute(f"DELETE FROM stretches WHERE kind != 'excluded' AND video_id IN ({videos})", (operation,))
    db.execute(f"DELETE FROM queue WHERE split != ? AND video_id IN ({videos})", (split, operation))
