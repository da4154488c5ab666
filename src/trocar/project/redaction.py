"""The gate: every picture and box that leaves a project passes its masks and out-of-body stretches here.

`splits.footage` already leaves both out, so this is for whatever reads a whole video, a file or a stream.
"""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from trocar.core.arrays import Picture, Size
from trocar.core.boxes import Boxes
from trocar.media.masked import Rectangle, black_out, hide_points
from trocar.media.source import Source
from trocar.project.former import former_video, prefix_of
from trocar.project.masks import masks_for, read_masks
from trocar.project.splits import excluded_stretches, stretches
from trocar.project.store import Store, Transaction
from trocar.project.videos import Video, list_videos, open_source

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Redaction:
    """What is hidden of one video or stream."""

    rectangles: Sequence[Rectangle] = ()
    excluded: Sequence[range] = ()

    @classmethod
    def of_video(cls, db: Transaction, video: Video) -> Self:
        return cls([mask.rectangle for mask in read_masks(db, video)], stretches(db, video, "excluded"))

    @classmethod
    def of(cls, store: Store, size: Size, source: Source | None = None) -> Self:
        """A recorder's masks also cover its videos that the project does not have, and its live stream."""
        if not store.file.exists():
            return cls()
        with store.reading() as db:
            same = _same_footage(db, source) if source else set()
            masks = [mask for video_id in (None, *same) for mask in masks_for(db, video_id, size)]
            excluded = [span for video_id in same for span in excluded_stretches(db, video_id)]
            if not (source or masks) and db.column("SELECT id FROM masks WHERE is_shared"):
                logger.warning("The stream is %s, and no shared mask is for that size, so nothing is hidden.", size)
        return cls(sorted({mask.rectangle for mask in masks}), excluded)

    def hides(self, frame: int) -> bool:
        """Whether the whole frame is out of body."""
        return any(frame in span for span in self.excluded)

    def picture(self, frame: int, picture: Picture) -> Picture:
        """An out-of-body frame turns black and is not left out, so that a video keeps its clock."""
        if self.hides(frame):
            return np.zeros_like(picture)
        return black_out(picture, self.rectangles) if self.rectangles else picture

    def pictures(self, source: Source, frames: Sequence[int] | None = None) -> Iterator[tuple[int, Picture]]:
        return ((frame, self.picture(frame, picture)) for frame, picture in source.pictures(frames))

    def boxes(self, frame: int, boxes: Boxes) -> Boxes:
        return boxes[:0] if self.hides(frame) else hide_points(boxes, self.rectangles)


def _same_footage(db: Transaction, source: Source) -> set[int]:
    """The ids of the videos, present or removed, that have this content, or this place and prefix."""
    here = (video for video in list_videos(db) if video.path == source.path)
    ids = {video.id for video in here if prefix_of(open_source(db, video)) == prefix_of(source)}
    ids.update(db.column("SELECT id FROM videos WHERE content_hash = ?", source.content_hash()))
    if not ids and (former := former_video(db, source)) and former.id:
        ids.add(former.id)
    return ids
