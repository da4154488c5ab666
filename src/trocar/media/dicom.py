"""The video inside a DICOM file, read where it lies. Nothing of the header but the pictures' layout is looked at."""

import io
import struct
import warnings
from bisect import bisect_right
from collections.abc import Sequence
from itertools import accumulate
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO, NamedTuple

from trocar.core.choices import DEFAULT_FPS
from trocar.core.errors import MediaError
from trocar.media.files import reading

if TYPE_CHECKING:
    from _typeshed import WriteableBuffer
    from pydicom import Dataset

_LAYOUT = (
    *("Rows", "Columns", "NumberOfFrames", "PhotometricInterpretation", "BitsAllocated", "PlanarConfiguration"),
    *("FrameTime", "CineRate", "RecommendedDisplayFrameRate"),
)
_PIXEL_DATA, _ITEM = b"\xe0\x7f\x10\x00", b"\xfe\xff\x00\xe0"
_RAW_FORMATS = {"RGB": "rgb24", "MONOCHROME2": "gray"}


class Wrapped(NamedTuple):
    """Where a DICOM file keeps its video, and what FFmpeg must be told if that is bare pictures."""

    pieces: Sequence[range]
    demuxer: str | None
    options: dict[str, str]


def is_dicom(head: bytes) -> bool:
    return head[128:132] == b"DICM"


def unwrap(path: Path) -> Wrapped:
    """MPEG-2, H.264 and HEVC are one stream cut into fragments. JPEG frames end to end are Motion JPEG."""
    from pydicom import dcmread, uid

    with reading(path), path.open("rb") as file, warnings.catch_warnings(action="ignore"):  # they quote the header
        try:
            header = dcmread(file, stop_before_pixels=True, specific_tags=list(_LAYOUT))
            syntax = header.file_meta.TransferSyntaxUID
            is_stream = syntax in uid.MPEGTransferSyntaxes
            is_video = is_stream or int(header.get("NumberOfFrames") or 1) > 1
            rate, pieces = {"framerate": str(_rate(header))}, _pieces(file, syntax.is_implicit_VR)
        except Exception as error:  # pydicom has no one error for a damaged header
            raise MediaError(f"{path} is damaged DICOM. Export it from the archive again.") from error
    if not (is_video and pieces):
        raise MediaError(f"{path} is DICOM, but holds no video.")
    if is_stream:
        return Wrapped(pieces, None, {})
    if syntax == uid.JPEGBaseline8Bit:
        return Wrapped(pieces, "mjpeg", rate)
    pixels = _RAW_FORMATS.get(header.get("PhotometricInterpretation", ""))
    if (
        pixels
        and not syntax.is_compressed
        and header.get("BitsAllocated") == 8
        and not header.get("PlanarConfiguration")
    ):
        size = f"{header.get('Columns')}x{header.get('Rows')}"
        return Wrapped(pieces, "rawvideo", rate | {"pixel_format": pixels, "video_size": size})
    raise MediaError(f"{path} is DICOM in a form that Trocar does not read ({syntax.name}). Export it as MP4.")


def _rate(header: Dataset) -> float:
    if milliseconds := header.get("FrameTime"):
        return 1000 / float(milliseconds)
    return float(header.get("CineRate") or header.get("RecommendedDisplayFrameRate") or DEFAULT_FPS)


def _pieces(file: BinaryIO, implicit: bool) -> list[range]:
    """The bytes of the pixel data, at which the file stands. Those of a file that is cut short end early."""
    element = file.read(8 if implicit else 12)
    if not element.startswith(_PIXEL_DATA):
        return []
    [length], start = struct.unpack("<I", element[-4:]), file.tell()
    end = file.seek(0, io.SEEK_END)
    if length != 0xFFFFFFFF:
        return [range(start, min(start + length, end))]
    items = []
    while file.seek(start) <= end - 8 and file.read(4) == _ITEM:
        [length] = struct.unpack("<I", file.read(4))
        items.append(range(start + 8, min(start := start + 8 + length, end)))
    return [item for item in items[1:] if item]  # the first is a table of offsets


class Pieces(io.RawIOBase):
    """Stretches of a file as one file."""

    def __init__(self, path: Path, pieces: Sequence[range]) -> None:
        self._file, self._pieces, self._position = path.open("rb"), pieces, 0
        self._starts = [0, *accumulate(map(len, pieces))]

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._position = max(0, offset + (0, self._position, self._starts[-1])[whence])
        return self._position

    def readinto(self, buffer: WriteableBuffer) -> int:
        if (index := bisect_right(self._starts, self._position) - 1) >= len(self._pieces):
            return 0
        rest = self._pieces[index][self._position - self._starts[index] :]
        self._file.seek(rest.start)
        count = self._file.readinto(memoryview(buffer)[: len(rest)])
        self._position += count
        return count

    def close(self) -> None:
        self._file.close()
        super().close()
