"""Numbered picture files as a source of frames."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import pairwise
from pathlib import Path
from typing import Self

import numpy as np

from trocar.core.arrays import Ints, Picture, Size
from trocar.core.choices import DEFAULT_FPS
from trocar.core.errors import MediaError
from trocar.media import tables
from trocar.media.files import absolute, reading, sampled_digest
from trocar.media.names import PictureName
from trocar.media.source import Source
from trocar.media.stills import read_picture, read_size

logger = logging.getLogger(__name__)

_HASHED_FILES = 8

_SLOWEST, _FASTEST = 0.001, 10_000  # frames a second; a video's clock could not hold others


@dataclass(eq=False, repr=False)
class ImageSequence(Source):
    """Pictures in one folder, numbered by the last number in their names. Build one with `scan` or `restore`."""

    kind = "images"
    pixel_aspect = Fraction(1)

    path: Path
    frames: Ints
    fps: float
    _names: list[str]
    _first_size: Size

    def __post_init__(self) -> None:
        self.times = self.frames / self.fps

    @classmethod
    def scan(cls, files: Sequence[Path], fps: float = DEFAULT_FPS) -> Self:
        """Only the first file is opened, so that a large folder on a network share takes no longer than listing it."""
        folders = {absolute(folder) for folder in {file.parent for file in files}}
        if len(folders) != 1:
            raise ValueError(f"a sequence lies in one folder, not in {len(folders)}")
        [folder] = folders
        if not _SLOWEST <= fps <= _FASTEST:
            raise MediaError(
                f"{folder} cannot run at {fps:g} frames a second. Give a rate from {_SLOWEST} to {_FASTEST:,}."
            )
        numbered = sorted((PictureName.of(file.stem).frame, file.name) for file in files)
        for (frame, name), (next_frame, next_name) in pairwise(numbered):
            if frame == next_frame:
                raise MediaError(
                    f"{folder}: {name} and {next_name} would both be frame {frame}. Move one of them to another folder."
                )
        names = [name for _, name in numbered]
        return cls(folder, np.array([frame for frame, _ in numbered]), fps, names, read_size(folder / names[0]))

    def size(self, frame: int | None = None) -> Size:
        return self._first_size if frame is None or frame == self.frames[0] else read_size(self.file(frame))

    def pictures(self, frames: Sequence[int] | None = None) -> Iterator[tuple[int, Picture]]:
        return self._read(frames, "RGB")

    def lumas(self) -> Iterator[tuple[int, Picture]]:
        return self._read(None, "L")

    def file(self, frame: int) -> Path:
        return self.path / self._names[self._rows([frame]).item()]

    def frame_named(self, name: str) -> int | None:
        """The frame of the file with this name, if the sequence has it."""
        row = int(self.frames.searchsorted(PictureName.of(Path(name).stem).frame))
        return int(self.frames[row]) if self._names[row : row + 1] == [name] else None

    def content_hash(self) -> str:
        rows = np.unique(np.linspace(0, len(self._names) - 1, _HASHED_FILES).astype(int))
        return sampled_digest([self.path / self._names[row] for row in rows], len(self.frames))

    def table(self) -> bytes:
        """See `trocar.media.tables`. The keys are:

        - `frames`: their numbers, in steps; `names`: their files' names; `fps`.
        - `size`: `[width, height]` of the first, upright.
        """
        return tables.pack(frames=tables.to_steps(self.frames), names=self._names, fps=self.fps, size=self._first_size)

    @classmethod
    def restore(cls, path: Path, table: bytes) -> Self:
        fields = tables.unpack(table, path)
        return cls(path, tables.from_steps(fields["frames"]), fields["fps"], fields["names"], Size(*fields["size"]))

    def _read(self, frames: Sequence[int] | None, mode: str) -> Iterator[tuple[int, Picture]]:
        with reading(self.path):
            self.path.stat()  # a missing folder is one error, not a warning for every picture
        for row in self._rows(frames):
            try:
                picture = read_picture(self.path / self._names[row], mode)
            except MediaError as error:
                logger.warning("Frame %d is left out. %s", self.frames[row], error)
            else:
                yield int(self.frames[row]), picture
