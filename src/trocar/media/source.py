"""What a video file and an image sequence have in common."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import ClassVar, Self

from trocar.core.arrays import Floats, Ints, Picture, Size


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

    @abstractmethod
    def size(self, frame: int | None = None) -> Size:
        """The upright size of a frame, by default the first, without decoding it."""

    @abstractmethod
    def pictures(self, frames: Sequence[int] | None = None) -> Iterator[tuple[int, Picture]]:
        """Decode ascending frames, by default all, one at a time and skipping what need not be decoded."""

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

    def picture(self, frame: int) -> Picture:
        [(_, picture)] = self.pictures([frame])
        return picture
