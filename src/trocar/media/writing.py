"""Pictures out: H.264 video and JPEG stills."""

import io
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from fractions import Fraction
from pathlib import Path
from types import TracebackType
from typing import Self

import av
import cv2
import numpy as np
from av.video.reformatter import ColorPrimaries, ColorRange, Colorspace, ColorTrc, VideoReformatter
from av.video.stream import VideoStream
from PIL import Image

from trocar.core.arrays import Picture, Size
from trocar.core.errors import MediaError
from trocar.media.owned import output

_TICK = Fraction(1, 90_000)
_INDEX_FIRST = {"movflags": "+faststart"}
_BT709_MATRIX = 1
"""In the numbering of H.264, which is not that of PyAV's `Colorspace`."""


class VideoWriter:
    """An MP4 that browsers and QuickTime play. The file appears only once it is complete.

    An odd width or height gains one repeated column or row, because the colour planes are half size.
    """

    def __init__(self, path: Path, size: Size, fps: float, pixel_aspect: Fraction | float = 1) -> None:
        self._path, self._size, self._fps, self._pixel_aspect = path, size, fps, pixel_aspect
        self._converter = VideoReformatter()
        self._origin: float | None = None
        self._time = -1 / fps
        self._ticks = -1

    def __enter__(self) -> Self:
        self._open = self._opened()
        self._open.__enter__()
        return self

    def __exit__(self, kind: type[BaseException] | None, error: BaseException | None, at: TracebackType | None) -> None:
        self._open.__exit__(kind, error, at)

    def write(self, picture: Picture, time: float | None = None) -> None:
        """Add a picture, stretched if it has another size. The video starts at the first picture's time.

        Without a time in seconds, the picture follows the last by one frame.
        """
        self._time = self._time + 1 / self._fps if time is None else time
        if self._origin is None:
            self._origin = self._time
        self._ticks = max(round((self._time - self._origin) / _TICK), self._ticks + 1)
        frame = self._converter.reformat(
            av.VideoFrame.from_ndarray(self._fitted(picture), "rgb24"),
            format="yuv420p",
            dst_colorspace=Colorspace.ITU709,
            dst_color_range=ColorRange.MPEG,
        )
        frame.pts, frame.time_base = self._ticks, _TICK
        self._encode(frame)

    @contextmanager
    def _opened(self) -> Iterator[None]:
        with ExitStack() as stack:
            with self._explained():
                scratch = stack.enter_context(output(self._path.absolute()))
                self._file = stack.enter_context(av.open(str(scratch), "w", "mp4", container_options=_INDEX_FIRST))
                self._stream = self._add_stream()
                self._file.start_encoding()
            yield
            if self._origin is None:
                raise MediaError(f"{self._path} would hold no pictures. Give an input that has some.")
            self._encode(None)
            with self._explained():
                stack.close()

    def _add_stream(self) -> VideoStream:
        # With B-frames, uneven times would leave the file with a wrong length.
        options = {"preset": "veryfast", "crf": "20", "bf": "0"}
        stream = self._file.add_stream("libx264", Fraction(self._fps).limit_denominator(1001), options)
        codec = stream.codec_context
        codec.width, codec.height = (side + side % 2 for side in self._size)
        codec.pix_fmt, codec.time_base, codec.thread_type = "yuv420p", _TICK, "AUTO"
        codec.sample_aspect_ratio = Fraction(self._pixel_aspect).limit_denominator(1000)
        codec.colorspace, codec.color_range = _BT709_MATRIX, ColorRange.MPEG
        codec.color_primaries, codec.color_trc = ColorPrimaries.BT709, ColorTrc.BT709
        return stream

    def _fitted(self, picture: Picture) -> Picture:
        if Size.of(picture) != self._size:
            picture = np.asarray(cv2.resize(picture, self._size, interpolation=cv2.INTER_AREA), np.uint8)
        columns, rows = (side % 2 for side in self._size)
        return np.pad(picture, ((0, rows), (0, columns), (0, 0)), "edge") if rows or columns else picture

    def _encode(self, frame: av.VideoFrame | None) -> None:
        with self._explained():
            for packet in self._stream.encode(frame):
                packet.duration = round(1 / self._fps / _TICK)  # or the last picture would have none
                self._file.mux(packet)

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (OSError, av.FFmpegError) as error:
            raise MediaError(
                f"{self._path} cannot be written: {error.strerror}. Check the folder and the space on its drive."
            ) from error


def encode_jpeg(picture: Picture, quality: int = 90) -> bytes:
    encoded = io.BytesIO()
    Image.fromarray(picture).save(encoded, "JPEG", quality=quality)
    return encoded.getvalue()
