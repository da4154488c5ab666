"""Which frames belong to which side. Training, selection and scoring get their frames here and nowhere else."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal, Self, TypeAlias

import numpy as np

from trocar.core.arrays import Bools, Floats, Ints
from trocar.core.choices import Split
from trocar.media.masked import pictures_key
from trocar.media.source import Source
from trocar.project.labels import VideoLabels
from trocar.project.masks import apply_masks
from trocar.project.people import logged_work
from trocar.project.store import Transaction
from trocar.project.videos import Video, list_videos, open_source

StretchKind: TypeAlias = Literal["test", "margin", "excluded"]
Opener: TypeAlias = Callable[[Transaction, Video], Source]


@dataclass(frozen=True, eq=False)
class Footage:
    """The frames of one video that lie on one side of the split."""

    video: Video
    source: Source
    frames: Ints
    times: Floats
    labels: VideoLabels
    """It has the boxes of these frames only."""
    logged_seconds: float
    """The active time that people have spent on it in the studio."""

    @property
    def pictures_key(self) -> str:
        return pictures_key(self.video.content_hash, self.source)

    def untagged(self) -> Self:
        return replace(self, labels=replace(self.labels, intervals=[], imported_intervals=[]))


def footage(db: Transaction, split: Split) -> Iterator[Footage]:
    for video in list_videos(db):
        if part := footage_of(db, video, split):
            yield part


def footage_of(db: Transaction, video: Video, split: Split, opener: Opener = open_source) -> Footage | None:
    """Masks are applied here, so nothing downstream sees what they hide. `opener` can reuse an opened source."""
    if video.split != split and not (split == "test" and stretches(db, video, "test")):
        return None
    source = apply_masks(db, video, opener(db, video))
    if not (rows := usable(db, video, split, source.frames)).any():
        return None
    frames = source.frames[rows]
    worked, seconds = logged_work(db, video)
    logged = float(seconds[_held_out(db, video, worked) == (split == "test")].sum())
    return Footage(video, source, frames, source.times[rows], VideoLabels.read(db, video.id).only(frames), logged)


def usable(db: Transaction, video: Video, split: Split, frames: Ints) -> Bools:
    """Which of a video's frames one side of the split may use."""
    side = _held_out(db, video, frames)
    if split == "train":
        side = ~side & ~within(frames, stretches(db, video, "margin"))
    return side & ~within(frames, stretches(db, video, "excluded"))


def _held_out(db: Transaction, video: Video, frames: Ints) -> Bools:
    return within(frames, stretches(db, video, "test")) | (video.split == "test")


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


def set_excluded(db: Transaction, video: Video, span: range, excluded: bool) -> None:
    """Keep a stretch from every use, or give it back. Stretches that touch become one."""
    touching = [old for old in stretches(db, video, "excluded") if old.start <= span.stop and span.start <= old.stop]
    start, stop = min(each.start for each in (span, *touching)), max(each.stop for each in (span, *touching))
    db.execute(
        "DELETE FROM stretches WHERE video_id = ? AND kind = 'excluded' AND start >= ? AND stop <= ?",
        (video.id, start, stop),
    )
    for piece in [range(start, stop)] if excluded else [range(start, span.start), range(span.stop, stop)]:
        if piece:
            add_stretch(db, video, "excluded", piece)


def set_split(db: Transaction, operation: str, split: Split) -> None:
    """Move a whole operation, which ends its held-out blocks."""
    videos = "SELECT videos.id FROM videos JOIN operations ON operations.id = operation_id WHERE operations.name = ?"
    db.execute("UPDATE operations SET split = ? WHERE name = ?", (split, operation))
    db.execute(f"DELETE FROM stretches WHERE kind != 'excluded' AND video_id IN ({videos})", (operation,))
    db.execute(f"DELETE FROM queue WHERE split != ? AND video_id IN ({videos})", (split, operation))
