"""A video file as a source of frames."""

import logging
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from fractions import Fraction
from itertools import groupby, islice
from pathlib import Path
from typing import Self, cast

import numpy as np
from av import VideoFrame
from av.video.reformatter import VideoReformatter

from trocar.core.arrays import Floats, Ints, Picture, Size
from trocar.core.errors import MediaError
from trocar.media import tables
from trocar.media.container import Container, Keyframe
from trocar.media.decoding import PacketIndex, decode, fetch
from trocar.media.files import absolute, reading, sampled_digest
from trocar.media.scanning import scan_timeline
from trocar.media.source import Source

logger = logging.getLogger(__name__)

_SIZE_PROBES = 4
_LUMA_FIRST = {"yuv420p", "yuv422p", "yuv444p", "yuvj420p", "yuvj422p", "yuvj444p"}


@dataclass(eq=False, repr=False)
class VideoFile(Source):
    """Frame n is the n-th picture that a player shows, however it is reached. Build one with `scan` or `restore`."""

    kind = "video"

    path: Path
    times: Floats
    fps: float
    pixel_aspect: Fraction
    _index: PacketIndex
    _stored_size: Size
    _quarter_turns: int
    _file_bytes: int

    def __post_init__(self) -> None:
        self.frames = np.arange(len(self.times))

    @classmethod
    def scan(cls, path: Path) -> Self:
        """Index a file in about the time that it takes to read it."""
        path = absolute(path)
        with closing(Container(path)) as container:
            timeline = scan_timeline(container)
            _, first = next(decode(container, timeline.index))
            size, turns = _size_of(first), round(first.rotation / 90) % 4
            declared = container.stream.sample_aspect_ratio
            aspect = Fraction(declared.numerator, declared.denominator) if declared else Fraction(1)
            _refuse_change_of_size(container, timeline.index, size)
        aspect = 1 / aspect if turns % 2 else aspect
        return cls(path, timeline.times, timeline.fps, aspect, timeline.index, size, turns, path.stat().st_size)

    def size(self, frame: int | None = None) -> Size:
        width, height = self._stored_size
        return Size(height, width) if self._quarter_turns % 2 else Size(width, height)

    def pictures(self, frames: Sequence[int] | None = None) -> Iterator[tuple[int, Picture]]:
        converter = VideoReformatter()
        for frame, decoded in self._decoded(frames):
            stored = converter.reformat(decoded, format="rgb24", threads=1).to_ndarray()
            yield frame, np.ascontiguousarray(np.rot90(stored, self._quarter_turns), np.uint8)

    def lumas(self) -> Iterator[tuple[int, Picture]]:
        """The luma plane as it is stored, so in most video black is 16 and white 235. Do not write to it."""
        converter = VideoReformatter()
        for frame, decoded in self._decoded(None):
            planar = decoded if decoded.format.name in _LUMA_FIRST else converter.reformat(decoded, format="yuv420p")
            plane = planar.planes[0]
            rows = np.frombuffer(cast(bytes, plane), np.uint8).reshape(-1, plane.line_size)
            yield frame, rows[:, : plane.width]

    def keyframes(self) -> Ints:
        return np.append(0, self._index.numbers[[key.packet for key in self._index.keyframes]])

    def file(self, frame: int) -> Path:
        return self.path

    def content_hash(self) -> str:
        return sampled_digest([self.path], len(self.frames))

    def table(self) -> bytes:
        """See `trocar.media.tables`. The keys are:

        - `microseconds`: each frame's time, in steps; `fps`.
        - `numbers`: each packet's frame in decode order, or -1 if it shows none, in steps.
        - `counted`: whether `numbers` ignore the reordering of pictures.
        - `keyframes`: `[packet, landmark, position, length, timestamp]` of each, as in `Keyframe`.
        - `size`: `[width, height]` as stored; `quarter_turns`: anticlockwise, to make it upright.
        - `pixel_aspect`: `[width, height]` of an upright pixel; `file_bytes`.
        """
        return tables.pack(
            microseconds=tables.to_steps(np.rint(self.times * 1e6).astype(np.int64)),
            fps=self.fps,
            numbers=tables.to_steps(self._index.numbers),
            counted=self._index.counted,
            keyframes=self._index.keyframes,
            size=self._stored_size,
            quarter_turns=self._quarter_turns,
            pixel_aspect=self.pixel_aspect.as_integer_ratio(),
            file_bytes=self._file_bytes,
        )

    @classmethod
    def restore(cls, path: Path, table: bytes) -> Self:
        fields = tables.unpack(table, path)
        keyframes = [Keyframe(*key) for key in fields["keyframes"]]
        return cls(
            path,
            tables.from_steps(fields["microseconds"]) / 1e6,
            fields["fps"],
            Fraction(*fields["pixel_aspect"]),
            PacketIndex(tables.from_steps(fields["numbers"]), keyframes, fields["counted"]),
            Size(*fields["size"]),
            fields["quarter_turns"],
            fields["file_bytes"],
        )

    def _decoded(self, frames: Sequence[int] | None) -> Iterator[tuple[int, VideoFrame]]:
        wanted = self._rows(frames).tolist()
        with reading(self.path):
            if self.path.stat().st_size != self._file_bytes:
                raise MediaError(f"{self.path} has changed since it was added. Put the original back.")
        with closing(Container(self.path)) as container:
            for damaged, run in groupby(fetch(container, self._index, wanted), key=lambda each: each[1] is None):
                if damaged:
                    lost = [frame for frame, _ in run]
                    logger.warning("%s is damaged: frames %d to %d are left out.", self.path, lost[0], lost[-1])
                    continue
                for frame, decoded in cast(Iterator[tuple[int, VideoFrame]], run):
                    if _size_of(decoded) != self._stored_size:
                        raise _change_of_size(self.path, frame, self._stored_size)
                    yield frame, decoded


def _size_of(decoded: VideoFrame) -> Size:
    return Size(decoded.width, decoded.height)


def _refuse_change_of_size(container: Container, index: PacketIndex, size: Size) -> None:
    """Look at a few keyframes. A change that reverts between them is met only when those frames are decoded."""

    def differs(key: Keyframe) -> bool:
        return any(_size_of(decoded) != size for _, decoded in islice(decode(container, index, key), 1))

    keys = index.keyframes
    for probe in sorted({len(keys) * part // _SIZE_PROBES for part in range(1, _SIZE_PROBES + 1)} - {0}):
        if differs(keys[probe - 1]):
            first = keys[bisect_left(keys, True, hi=probe - 1, key=differs)]
            raise _change_of_size(container.path, int(index.numbers[first.packet]), size)


def _change_of_size(path: Path, frame: int, size: Size) -> MediaError:
    return MediaError(f"{path} stops being {size} at frame {frame}. Split it there, or convert it to one size.")
