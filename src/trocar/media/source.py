"""What a video file and an image sequence have in common."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from fractions import Fraction
from pathlib import Path
from typing import ClassVar, Self

import numpy as np

from trocar.core.arrays import Floats, Ints, Picture, Size
from trocar.core.errors import MediaError


class Source(ABC):
    """Frame-exact pictures, read in place. It holds no open file between calls."""

    kind: ClassVar[str]
    """`video` or `images`."""
    path: Path
    """The file, or the folder of a sequence. Absolute."""
    frames: Ints
    """Every frame's number, ascending. An image sequence may have gaps."""
    times: Floats
    """Every frame's time in seconds, with frame 0 at 0."""
    fps: float
    pixel_aspect: Fraction
    """An upright pixel's width over its height on a display. Pictures and boxes keep the stored grid."""

    @abstractmethod
    def size(self, frame: int | None = None) -> Size:
        """The upright size of a frame, by default the first, without decoding it."""

    @abstractmethod
    def pictures(self, frames: Sequence[int] | None = None) -> Iterator[tuple[int, Picture]]:
        """Decode ascending frames, by default all, one at a time and skipping what need not be decoded.

        A damaged frame is left out with a warning, so go by the numbers that come with the pictures.
        """

    @abstractmethod
    def lumas(self) -> Iterator[tuple[int, Picture]]:
        """Every frame in grey, height × width, as cheaply as the source allows. It need not be upright."""

    @abstractmethod
    def file(self, frame: int) -> Path:
        """The file that holds a frame."""

    @abstractmethod
    def content_hash(self) -> str:
        """A digest that follows the content and not the name. It reads a bounded number of bytes."""

    @abstractmethod
    def table(self) -> bytes:
        """All that scanning found out, for `restore`."""

    @classmethod
    @abstractmethod
    def restore(cls, path: Path, table: bytes) -> Self:
        """Open again without scanning or touching the disk."""

    @property
    def rendering(self) -> str:
        """What, besides the content, decides the pixels. Whatever is cached of them must go by it."""
        return ""

    def keyframes(self) -> Ints:
        """The frames that can be decoded without those before them."""
        return self.frames

    def picture(self, frame: int) -> Picture:
        decoded = dict(self.pictures([frame]))
        if not decoded:
            raise MediaError(f"{self.file(frame)}: frame {frame} is damaged or gone. Restore it, or use another frame.")
        return decoded[frame]

    def _rows(self, frames: Sequence[int] | None) -> Ints:
        """Where ascending frames, by default all, stand in `self.frames`."""
        wanted = np.asarray(self.frames if frames is None else frames, np.int64)
        if (np.diff(wanted) < 0).any():
            raise ValueError("frames must be ascending")
        rows = np.searchsorted(self.frames, wanted).clip(max=len(self.frames) - 1)
        if len(missing := wanted[self.frames[rows] != wanted]):
            raise MediaError(
                f"{self.path} has no frame {missing[0]}. "
                f"Use one of its {len(self.frames)} frames, from {self.frames[0]} to {self.frames[-1]}."
            )
        return rows
