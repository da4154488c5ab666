"""What a project hides of a video, for an overlay that is made from the file itself."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from trocar.core.arrays import Picture
from trocar.media.masked import Rectangle, black_out
from trocar.media.source import Source
from trocar.project.masks import read_masks
from trocar.project.splits import stretches
from trocar.project.store import Store
from trocar.project.videos import list_videos, open_source


@dataclass(frozen=True)
class Concealment:
    rectangles: Sequence[Rectangle] = ()
    excluded: Sequence[range] = ()

    @classmethod
    def of(cls, store: Store, source: Source) -> Self:
        """A recorder's masks also cover its videos that the project does not have."""
        if not store.file.exists():
            return cls()
        rectangles: set[Rectangle] = set()
        excluded: list[range] = []
        content_hash, first = source.content_hash(), int(source.frames[0])
        with store.reading() as db:
            for video in (video for video in list_videos(db) if video.size == source.size()):
                same = video.content_hash == content_hash or (
                    video.path == source.path
                    and first in (own := open_source(db, video)).frames
                    and own.file(first) == source.file(first)  # some of a sequence's pictures
                )
                rectangles |= {mask.rectangle for mask in read_masks(db, video) if same or mask.shared}
                excluded += stretches(db, video, "excluded") if same else []
        return cls(sorted(rectangles), excluded)

    def apply(self, frame: int, picture: Picture) -> Picture:
        """An excluded frame turns black, so that the overlay keeps the recording's clock."""
        if any(frame in span for span in self.excluded):
            return np.zeros_like(picture)
        return black_out(picture, self.rectangles)
