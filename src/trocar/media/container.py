"""A video file's packets, with FFmpeg confined to that one file."""

import logging
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from itertools import chain, islice
from pathlib import Path
from typing import BinaryIO, NamedTuple, cast

import av
from av.container import InputContainer
from av.stream import Disposition
from av.video.stream import VideoStream

from trocar.core.errors import MediaError
from trocar.media.dicom import Pieces, is_dicom, unwrap
from trocar.media.files import reading

logger = logging.getLogger(__name__)

type Packet = av.Packet[VideoStream]

_INDEXED_FORMATS = ("asf", "avi", "dv", "flv", "matroska", "mov", "mxf", "ogg", "yuv4mpegpipe")
_STREAM_FORMATS = ("h264", "hevc", "m4v", "mpeg", "mpegts", "mpegvideo")
"""They can be entered at any byte, which is as well: their timestamps may be missing or start over."""
_DECODER_THREADS = 4
"""The same on every machine, because it affects which frames survive next to damage."""
_RUN_UP_BYTES = 1 << 16
"""In which the parser finds where packets begin."""

# FFmpeg goes by content, so `case.mp4` could be a playlist of URLs and other files. None of these formats can.
_CONFINED = {"format_whitelist": ",".join(_INDEXED_FORMATS + _STREAM_FORMATS), "protocol_whitelist": "file"}


class Keyframe(NamedTuple):
    """A packet at which decoding can begin, and the way back to it."""

    packet: int
    """Its place in decode order."""
    landmark: int
    """The place of the last packet up to it that has a byte position of its own. The other fields describe that one."""
    position: int
    length: int
    timestamp: int


class Container:
    """An open video file. Close it after use."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._open()

    def close(self) -> None:
        self._opened.close()

    @property
    def tracks(self) -> int:
        """How many videos the file holds. A cover picture is none."""
        return sum(not each.disposition & Disposition.attached_pic for each in self._file.streams.video)

    def declared_seconds(self) -> float:
        """The length that the header claims, or 0."""
        if self.stream.duration and self.stream.time_base:
            return float(self.stream.duration * self.stream.time_base)
        return (self._file.duration or 0) / av.time_base

    def packets(self, start: Keyframe | None = None) -> Iterator[Packet]:
        """The packets in decode order, from a keyframe or from the first."""
        with reading(self.path):
            if start is None:
                yield from self._rewound()
                return
            if not self._primed:
                self._prime()
            if landmark := self._seek(start):
                yield from islice(chain([landmark], self._demux()), start.packet - start.landmark, None)
            else:
                yield from islice(self._prime(), start.packet - 1, None)

    def _open(self) -> None:
        with ExitStack() as stack:
            self._file = stack.enter_context(_open_confined(self.path, stack))
            self._opened = stack.pop_all()
        stream = self._file.streams.best("video")
        if stream is None or stream.codec_context is None:
            self.close()
            raise MediaError(f"{self.path} holds no video that can be decoded. Export the recording again as H.264.")
        self.stream = cast(VideoStream, stream)
        self.stream.codec_context.thread_type, self.stream.codec_context.thread_count = "AUTO", _DECODER_THREADS
        self._moved = self._primed = False

    def _rewound(self) -> Iterator[Packet]:
        if self._moved:  # a seek to 0 would miss the packets that come before time 0
            self.close()
            self._open()
        return self._demux()

    def _prime(self) -> Iterator[Packet]:
        """Show the decoder the first packet, and return the rest.

        Only that packet names the encoder. Without it, FFmpeg decodes 4:4:4 video from older x264 builds as garbage.
        """
        packets = self._rewound()
        with suppress(av.FFmpegError):
            self.stream.codec_context.decode(next(packets, None))
            self.stream.codec_context.decode(None)
        self.stream.codec_context.flush_buffers()
        self._primed = True
        return packets

    def _seek(self, key: Keyframe) -> Packet | None:
        """Read up to a landmark. Seeks land early or late, so only its place in the file proves that it is the one."""
        try:
            if self._file.format.name in _STREAM_FORMATS:
                self._file.seek(max(key.position - _RUN_UP_BYTES, 0), unsupported_byte_offset=True)
            else:
                self._file.seek(key.timestamp, stream=self.stream)
        except av.FFmpegError:
            return None
        for packet in self._demux():
            if (packet.pos, packet.size) == (key.position, key.length):
                return packet
            if (packet.pos or 0) > key.position:
                break
        return None

    def _demux(self) -> Iterator[Packet]:
        self._moved = True
        try:
            yield from (packet for packet in self._file.demux(self.stream) if packet.size)
        except av.InvalidDataError:
            logger.warning("%s breaks off in damaged data. The frames before the damage are kept.", self.path)


def _open_confined(path: Path, stack: ExitStack) -> InputContainer:
    with reading(path), path.open("rb") as file:
        head = file.read(132)
    try:
        if is_dicom(head):
            pieces, demuxer, options = unwrap(path)
            inner = cast(BinaryIO, stack.enter_context(Pieces(path, pieces)))
            return av.open(inner, "r", demuxer, container_options=options or _CONFINED)
        return av.open(str(path), container_options=_CONFINED)
    except av.FFmpegError as error:
        if head[4:8] == b"ftyp":
            raise MediaError(
                f"{path} has no index: the recording was never finalised, or the copy is incomplete. "
                "Copy it from the recorder again, or repair it with a tool such as untrunc."
            ) from error
        raise MediaError(f"{path} is not a video that Trocar can read. If it plays, convert it to MP4.") from error
