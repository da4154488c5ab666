"""Names of videos and operations, and file names that lead back to the same frames when they return."""

import hashlib
import re
import unicodedata

from trocar.core.errors import ProjectError

_LONGEST_STEM = 200  # bytes: a file name has 255, and the frame's number and the ending need some


def file_stem(video: str) -> str:
    """A video's name as part of a file name on any system. No two videos of a project share one."""
    stem = re.sub(r"[^\w.-]+", "_", video).lstrip(".") or "_"
    if len(encoded := stem.encode()) <= _LONGEST_STEM:
        return stem
    digest = hashlib.sha256(stem.casefold().encode()).hexdigest()[:8]
    return f"{encoded[: _LONGEST_STEM - 10].decode(errors='ignore')}-{digest}x"  # a last digit would pass for a frame's


def picture_name(video: str, frame: int) -> str:
    return f"{file_stem(video)}_{frame:06d}.jpg"


def plain_name(video: str) -> str:
    """Without the folders that tell it apart from its namesakes, and in any letter case."""
    return name_key(video.rpartition("/")[2])


def name_key(name: str) -> str:
    """Names with one key differ only in letter case, spacing or how accents are stored."""
    return tidy(name).casefold()


def operation_name(typed: str) -> str:
    if not typed.strip():
        raise ProjectError("An operation's name cannot be empty. Give one after --operation.")
    return tidy(typed)


def tidy(text: str) -> str:
    """One spelling for texts that look the same: macOS stores accents apart, and spreadsheets have several spaces."""
    return " ".join(unicodedata.normalize("NFC", text).split())
