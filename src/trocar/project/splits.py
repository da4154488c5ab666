"""Which frames belong to which side. Training, selection and scoring get their frames here and nowhere else."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal, Self

import numpy as np

from trocar.core.arrays import Bools, Floats, Ints
from trocar.core.choices import Split
from trocar.media.masked import MaskedSource, hide_points, pictures_key
from trocar.media.source import Source
from trocar.project.labels import VideoLabels
from trocar.project.masks import apply_masks
from trocar.project.people import logged_work
from trocar.project.replay import replay_boxes
from trocar.project.store import Transaction
from trocar.project.videos import Video, list_videos, open_source

StretchKind = Literal["test", "margin", "excluded"]
type Opener = Callable[[Transaction, Video], Source]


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
    labels = VideoLabels.read(db, video.id).only(frames)
    if isinstance(source, MaskedSource):
        labels = replace(labels, boxes={n: hide_points(boxes, source.rectangles) for n, boxes in labels.boxes.items()})
    return Footage(video, source, frames, source.times[rows], labels, logged)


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
    if kind == "excluded":
        return excluded_stretches(db, video.id)
    rows = db.execute("SELECT start, stop FROM stretches WHERE video_id = ? AND kind = ?", (video.id, kind))
    return [range(*row) for row in rows]


def excluded_stretches(db: Transaction, video_id: int) -> list[range]:
    """Ascending, and none touches another. A person's word holds over any import's, and otherwise the later one."""
    marks = db.execute(
        """SELECT start, stop, kind = 'excluded' FROM stretches LEFT JOIN revisions ON revisions.id = revision_id
        WHERE video_id = ? AND kind IN ('excluded', 'included') ORDER BY import_id IS NULL, stretches.id""",
        (video_id,),
    ).fetchall()
    edges: list[int] = []  # where exclusion starts and stops, in turn
    for start, stop, excluded in marks:
        first, last = bisect_left(edges, start), bisect_right(edges, stop)
        edges[first:last] = [edge for edge, before in ((start, first), (stop, last)) if before % 2 != excluded]
    return [range(*pair) for pair in zip(edges[::2], edges[1::2], strict=True)]


def add_stretch(db: Transaction, video: Video, kind: StretchKind, span: range) -> None:
    db.insert("stretches", video_id=video.id, kind=kind, start=span.start, stop=span.stop)
    replay_boxes(db, video.id, span)


def set_excluded(db: Transaction, video: Video, span: range, excluded: bool, revision: int | None = None) -> None:
    """Keep a stretch from every use, or give it back. Under a revision, this can be taken back."""
    kind = "excluded" if excluded else "included"
    db.insert("stretches", video_id=video.id, kind=kind, start=span.start, stop=span.stop, revision_id=revision)


def set_split(db: Transaction, operation: str, split: Split) -> None:
    """Move a whole operation, which ends its held-out blocks."""
    [operation_id] = db.column("UPDATE operations SET split = ? WHERE name = ? RETURNING id", split, operation)
    db.execute(
        """DELETE FROM stretches WHERE kind IN ('test', 'margin') AND video_id IN (SELECT id FROM videos
        WHERE operation_id = :id UNION SELECT video_id FROM former_videos WHERE operation_id = :id
        AND video_id NOT IN (SELECT id FROM videos))""",
        {"id": operation_id},
    )
    for video_id in db.column("SELECT id FROM videos WHERE operation_id = ?", operation_id):
        replay_boxes(db, video_id)
