"""A source with rectangles blacked out, such as burnt-in patient details."""

import hashlib
import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Self

import numpy as np

from trocar.core.arrays import Picture, Size
from trocar.core.boxes import Boxes
from trocar.core.keypoints import HIDDEN
from trocar.media.source import Source

type Rectangle = tuple[float, float, float, float]

CONTENT_DIGITS = 12
"""How much of its content hash a key of pictures starts with."""


class MaskedSource(Source):
    """`file` still names the original, so whatever leaves the project must be made from `pictures`."""

    kind = "masked"

    def __init__(self, original: Source, rectangles: Sequence[Rectangle]) -> None:
        self._original, self.rectangles = original, sorted(rectangles)
        self.path, self.frames, self.times = original.path, original.frames, original.times
        self.fps, self.pixel_aspect = original.fps, original.pixel_aspect

    def pictures(self, frames: Sequence[int] | None = None) -> Iterator[tuple[int, Picture]]:
        for frame, picture in self._original.pictures(frames):
            yield frame, black_out(picture, self.rectangles)

    def lumas(self) -> Iterator[tuple[int, Picture]]:
        """From whole pictures, because the original's lumas need not be upright and the rectangles are."""
        import cv2  # `status` need not wait for it

        for frame, picture in self.pictures():
            yield frame, np.asarray(cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY), np.uint8)

    @property
    def rendering(self) -> str:
        return f"{self._original.rendering} {self.rectangles}"

    def size(self, frame: int | None = None) -> Size:
        return self._original.size(frame)

    def file(self, frame: int) -> Path:
        return self._original.file(frame)

    def content_hash(self) -> str:
        return self._original.content_hash()

    def table(self) -> bytes:
        return self._original.table()

    @classmethod
    def restore(cls, path: Path, table: bytes) -> Self:
        raise TypeError("restore the original, and mask that")


def black_out(picture: Picture, rectangles: Sequence[Rectangle]) -> Picture:
    masked = picture.copy()
    for x1, y1, x2, y2 in rectangles:
        masked[math.floor(y1) : math.ceil(y2), math.floor(x1) : math.ceil(x2)] = 0
    return masked


def hide_points(boxes: Boxes, rectangles: Sequence[Rectangle]) -> Boxes:
    """A keypoint under a mask is hidden, and loses its position."""
    if not (rectangles and boxes.keypoints.size):
        return boxes
    xy, corners = boxes.keypoints[..., None, :2], np.array(rectangles)
    is_under = ((xy >= np.floor(corners[:, :2])) & (xy < np.ceil(corners[:, 2:]))).all(axis=3).any(axis=2)
    return replace(boxes, keypoints=np.where(is_under[..., None], (np.nan, np.nan, HIDDEN), boxes.keypoints))


def pictures_key(content_hash: str, source: Source) -> str:
    """A cache key that changes with the content and with how it is rendered. Its start tells which video it is of."""
    if not source.rendering:
        return content_hash
    return content_hash[:CONTENT_DIGITS] + hashlib.sha256(f"{content_hash} {source.rendering}".encode()).hexdigest()
