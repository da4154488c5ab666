"""Which files in a folder are recordings."""

import re
from contextlib import suppress
from pathlib import Path

VIDEO_SUFFIXES = frozenset(
    {".264", ".265", ".3gp", ".asf", ".avi", ".dv", ".flv", ".h264", ".h265", ".hevc", ".m2t", ".m2ts", ".m2v", ".m4v"}
    | {".mkv", ".mov", ".mp4", ".mpeg", ".mpg", ".mts", ".mxf", ".ogv", ".ts", ".vob", ".webm", ".wmv", ".y4m"}
    | {".dcm", ".dicom", ".mod", ".tod"}
)
"""What counts as a video inside a folder. A file that the user names is tried whatever its suffix."""

_OTHER_RECORDINGS = frozenset(
    {".3g2", ".avc", ".bag", ".braw", ".cine", ".dav", ".divx", ".f4v", ".gif", ".m1v", ".mj2", ".mjpeg", ".mjpg"}
    | {".mpv", ".qt", ".r3d", ".rm", ".rmvb", ".seq", ".svo", ".wtv", ".yuv"}
)
_NEVER_OPENED = frozenset({".avif", ".csv", ".heic", ".json", ".m4a", ".npy", ".txt", ".xml", ".yaml"})
"""There may be one for every picture. Some begin as an MP4 file does."""
_SIGNATURE = re.compile(
    rb"....(ftyp|moov|mdat)|RIFF....AVI |\x1aE\xdf\xa3|\0\0\x01[\xba\xb3]|FLV\x01|0&\xb2u"
    rb"|\x06\x0e\+4|\0\0\0\x01[\x09\x40\x67]|G.{187}G.{187}G|(....G.{187}){2}....G",
    re.DOTALL,
)
"""MP4, AVI, Matroska, MPEG, FLV and ASF; then MXF, raw H.264 or HEVC, and transport streams of either packet size."""


def head_of(file: Path) -> bytes:
    """Enough to tell a recording by, or nothing if the file's suffix says that it is none."""
    if file.suffix.lower() not in _NEVER_OPENED and file.is_file():  # opening a pipe would wait for ever
        with suppress(OSError), file.open("rb") as opened:
            return opened.read(512)
    return b""


def looks_like_recording(file: Path, head: bytes) -> bool:
    return file.suffix.lower() in _OTHER_RECORDINGS or bool(_SIGNATURE.match(head))
