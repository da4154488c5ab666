"""Rectangles that hide burnt-in patient details."""

from typing import NamedTuple

from trocar.core.arrays import Size
from trocar.core.boxes import Boxes
from trocar.core.errors import ProjectError
from trocar.media.masked import MaskedSource, Rectangle
from trocar.media.source import Source
from trocar.project.store import Transaction
from trocar.project.videos import Video


class Mask(NamedTuple):
    id: int
    rectangle: Rectangle
    shared: bool
    """With every video of the same size, now or later: files do not say which recorder made them."""


def read_masks(db: Transaction, video: Video) -> list[Mask]:
    return masks_for(db, video.id, video.size)


def masks_for(db: Transaction, video_id: int | None, size: Size) -> list[Mask]:
    """Those of a video, even a removed one, and those shared with its size. Footage that was never added has no id.

    Stereo video that was removed as one eye comes back whole, so a mask of half its size covers both eyes.
    """
    rows = db.execute(
        """SELECT id, x1, y1, x2, y2, is_shared, width, height FROM masks
        WHERE video_id = ? OR (is_shared AND width = ? AND height = ?) ORDER BY id""",
        (video_id, *size),
    )
    width, height = size
    other_eye = {(width // 2, height): [(width - width // 2, 0)], (width, height // 2): [(0, height - height // 2)]}
    return [
        Mask(number, (x1 + x, y1 + y, x2 + x, y2 + y), bool(shared))
        for number, x1, y1, x2, y2, shared, *drawn_on in rows
        for x, y in [(0, 0), *other_eye.get((*drawn_on,), [])]
    ]


def add_mask(db: Transaction, video: Video, rectangle: Rectangle, shared: bool) -> None:
    inside = Boxes.of(rectangle).clipped(video.size)
    if not inside.areas.all():
        raise ProjectError(f"The mask covers none of {video.name}, which is {video.size}. Draw it on the picture.")
    x1, y1, x2, y2 = inside.xyxy[0].tolist()
    db.insert("masks", video_id=video.id, x1=x1, y1=y1, x2=x2, y2=y2, is_shared=shared, **video.size._asdict())


def share_mask(db: Transaction, number: int, shared: bool) -> None:
    """The video that it was drawn on keeps it either way."""
    db.execute("UPDATE masks SET is_shared = ? WHERE id = ?", (shared, number))


def remove_mask(db: Transaction, number: int) -> None:
    db.execute("DELETE FROM masks WHERE id = ?", (number,))


def apply_masks(db: Transaction, video: Video, source: Source) -> Source:
    masks = read_masks(db, video)
    return MaskedSource(source, [mask.rectangle for mask in masks]) if masks else source
