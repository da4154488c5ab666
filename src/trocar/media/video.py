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

from trocar.core.arrays import Floats, Ints, Picture, Size
from trocar.core.choices import Eye
from trocar.core.errors import MediaError
from trocar.media import tables
from trocar.media.container import Container, Keyframe
from trocar.media.conversion import Converter
from trocar.media.decoding import PacketIndex, decode, fetch
from trocar.media.files import absolute, reading, sampled_digest
from trocar.media.interlacing import looks_interlaced
from trocar.media.orientation import Orientation
from trocar.media.scanning import scan_timeline
from trocar.media.source import Source
from trocar.media.stereo import eye_aspect, eye_region, first_eye, one_eye

logger = logging.getLogger(__name__)

_SIZE_PROBES = 4
_OPENING_SAMPLES = range(0, 17, 8)
_LATER_SAMPLES = 6
_RENDERING = 2
"""Raise it whenever the same file starts to give other pixels."""


@dataclass(eq=False, repr=False)
class VideoFile(Source):
    """Frame n is the n-th picture that a player shows, however it is reached. Build one with `scan` or `restore`."""

    kind = "video"

    path: Path
    times: Floats
    fps: float
    _pixel_aspect: Fraction
    _index: PacketIndex
    _stored_size: Size
    orientation: Orientation
    _file_bytes: int
    _interlaced: bool | None
    """Whether its frames look so. None where an earlier release scanned it, until the first picture is read."""
    eye: Eye | None = None
    """The half of a stereo frame that stands for the whole."""
    stereo: Eye | None = None
    """The first eye, if a scan found that each frame seems to hold two."""

    def __post_init__(self) -> None:
        self.frames = np.arange(len(self.times))
        self.pixel_aspect = eye_aspect(self.eye, self.whole_size, self._pixel_aspect)

    @classmethod
    def scan(cls, path: Path) -> Self:
        """Index a file in about the time that it takes to read it."""
        path = absolute(path)
        with closing(Container(path)) as container:
            timeline = scan_timeline(container)
            _, first = next(decode(container, timeline.index))
            size, orientation = _size_of(first), Orientation.of(first)
            declared = container.stream.sample_aspect_ratio
            aspect = Fraction(declared.numerator, declared.denominator) if declared else Fraction(1)
            _refuse_change_of_size(container, timeline.index, size)
            lumas = _sampled_lumas(container, timeline.index, size)
            if container.tracks > 1:
                logger.warning(
                    "%s has %d video tracks, as from two eyes or cameras. Only track %d is read.",
                    *(path, container.tracks, container.stream.index + 1),
                )
        return cls(
            path,
            timeline.times,
            timeline.fps,
            orientation.pixel_aspect(aspect),
            timeline.index,
            size,
            orientation,
            path.stat().st_size,
            looks_interlaced(lumas),
            stereo=first_eye([orientation.picture(luma) for luma in lumas]),
        )

    @property
    def whole_size(self) -> Size:
        """Upright, and with both eyes."""
        return self.orientation.size(self._stored_size)

    @property
    def rendering(self) -> str:
        return f"{_RENDERING} {self.eye}" + " flipped" * self.orientation.flipped

    def size(self, frame: int | None = None) -> Size:
        left, top, right, bottom = eye_region(self.eye, self.whole_size)
        return Size(right - left, bottom - top)

    def pictures(self, frames: Sequence[int] | None = None) -> Iterator[tuple[int, Picture]]:
        if self._interlaced is None:
            with closing(Container(self.path)) as container:
                self._interlaced = looks_interlaced(_sampled_lumas(container, self._index, self._stored_size))
        converter = Converter(self._interlaced)
        for frame, decoded in self._decoded(frames):
            yield frame, np.ascontiguousarray(self._shown(converter.rgb(decoded)))

    def lumas(self) -> Iterator[tuple[int, Picture]]:
        """The luma plane as it is stored, so in most video black is 16 and white 235. Do not write to it."""
        converter = Converter()
        for frame, decoded in self._decoded(None):
            yield frame, self._shown(converter.luma(decoded)) if self.eye else converter.luma(decoded)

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
        - `size`: `[width, height]` as stored; `quarter_turns` and `flipped`, as in `Orientation`.
        - `pixel_aspect`: `[width, height]` of an upright pixel; `file_bytes`.
        - `interlaced`: whether the frames look so; `eye`. These two and `flipped` may be missing.
        """
        return tables.pack(
            microseconds=tables.to_steps(np.rint(self.times * 1e6).astype(np.int64)),
            fps=self.fps,
            numbers=tables.to_steps(self._index.numbers),
            counted=self._index.counted,
            keyframes=self._index.keyframes,
            size=self._stored_size,
            **self.orientation._asdict(),
            pixel_aspect=self._pixel_aspect.as_integer_ratio(),
            file_bytes=self._file_bytes,
            interlaced=self._interlaced,
            eye=self.eye,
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
            Orientation(fields["quarter_turns"], fields.get("flipped", False)),
            fields["file_bytes"],
            fields.get("interlaced"),
            fields.get("eye"),
        )

    def _shown(self, stored: Picture) -> Picture:
        return one_eye(self.orientation.picture(stored), self.eye)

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


def _sampled_lumas(container: Container, index: PacketIndex, size: Size) -> list[Picture]:
    """A few frames of the opening, and keyframes from all over, since a recording may open on a test card."""
    keys = index.keyframes
    later = [keys[place] for place in sorted({len(keys) * n // _LATER_SAMPLES for n in range(_LATER_SAMPLES)}) if keys]
    frames = [*islice(decode(container, index), 0, _OPENING_SAMPLES.stop, _OPENING_SAMPLES.step)]
    frames += [first for key in later for first in islice(decode(container, index, key), 1)]
    return [Converter().luma(frame) for _, frame in frames if _size_of(frame) == size]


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
