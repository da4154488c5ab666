"""How recorders, camcorders and stereo rigs name the parts of one operation."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import timedelta
from itertools import pairwise
from pathlib import Path

from trocar.formats.exported import grouped
from trocar.media.names import natural_key, start_time, without_alteration
from trocar.project.videos import Video

_ANATOMY = r"\w*(?:ectomy|plasty|colon|hernia)"
"""What `left` and `right` may describe, other than an eye."""
_VIEW = (
    rf"(?:left|right)(?![ _-]{_ANATOMY})(?:[ _-]?(?:eye|cam|camera|view|frames))?"
    r"|(?:capture|cam|camera|ch|channel|eye|view)[ _-]?(?:\d{1,2}|[lr]|(?-i:[A-D]))"
)
_PART = (
    r"(?:part|pt|seg|segment|chunk|chapter|clip|file|teil|split|disc)[ _.-]*\d+(?: ?of ?\d+)?|\d+ ?of ?\d+"
    r"|part[ _.-]*(?:[a-h]|i{1,3}|iv|one|two|three|four)|cont(?:d|inued)?"
)
_WORD_START = r"^|(?<=\d)|[ _.(-]+|(?-i:(?<=[a-z])(?=[A-Z]))"
_MARK = re.compile(rf"(?:{_WORD_START})(?:{_VIEW}|{_PART}|(?<![^ _.(-])[lr])\)?(?=$|[ _.-])", re.IGNORECASE)
_NUMBERED = re.compile(  # video26_b, case7_002, 26b, op7 (2), op7_video2
    r"(?P<whole>.*\d.*?)(?:[ _.-]+(?:[a-z]|\d{1,3}|0\d{3,5}|(?:video|vid|rec)[ _-]?\d+)|(?<=\d)[a-z]| ?\(\d+\))",
    re.IGNORECASE,
)
_DATE = re.compile(r"(?:19|20)\d\d[-_.]\d\d[-_.]\d\d$")
_GOPRO = re.compile(r"(?:GOPR|G[PHX]\d\d)(?P<recording>\d{4})", re.IGNORECASE)  # the chapter comes first
_COUNTER = re.compile(r"\d{5}\.m2?ts|ch\d_video_\d+\.\w+", re.IGNORECASE)
"""AVCHD camcorders, and recorders that start a folder for each case."""
_INNER_FOLDER = re.compile(
    rf"{_VIEW}|[lr]|private|avchd|bdmv|stream|dcim|\d{{3}}(?:gopro|canon|media|msdcf|_pana)|video_ts|m4root|clip|xdroot",
    re.IGNORECASE,
)
_FILE_LIMITS = (2**30, 2**31, 2**32)
_PAUSE = timedelta(minutes=15)
"""Less than it takes to change patients."""


def case_folder(video: Video) -> Path:
    """The folder that a video lies in, above those of a camera's card or of one eye."""
    return next(folder for folder in video.path.parents if not _INNER_FOLDER.fullmatch(folder.name))


def is_counted_by_device(video: Video) -> bool:
    """Whether its name and folders are a device's own, so that only the folder above tells the case."""
    return bool(_COUNTER.fullmatch(video.path.name)) or (
        case_folder(video) != video.path.parent and not _is_view(video.path.parent.name)
    )


def wholes(neighbours: Sequence[Video]) -> dict[str, list[Video]]:
    """One folder's videos by the recording that they are part of, whose name is empty if they give none."""
    names = {video: _whole(video.name.rpartition("/")[2]) for video in neighbours}
    for earlier, later in _continued(neighbours):
        names[later] = names[earlier]
    return grouped(names, lambda video: names[video])


def _is_view(name: str) -> bool:
    return bool(re.fullmatch(rf"{_VIEW}|[lr]", name, re.IGNORECASE))


def _whole(name: str) -> str:
    """The name without what marks it as a part, a view or an altered copy."""
    name = without_alteration(name)
    if _is_view(name):
        return ""
    if gopro := _GOPRO.fullmatch(name):
        return f"GoPro {gopro['recording']}"
    name = _MARK.sub("", name).strip(" _.-") or name
    numbered = None if _DATE.search(name) else _NUMBERED.fullmatch(name)
    return name if not numbered or (start_time(name) and not start_time(numbered["whole"])) else numbered["whole"]


def _continued(neighbours: Sequence[Video]) -> Iterator[tuple[Video, Video]]:
    """Pairs of which the later begins about when the earlier ends, or follows a file that was cut at its size limit."""
    starts = {video: start for video in neighbours if (start := start_time(video.name.rpartition("/")[2]))}
    for earlier, later in pairwise(sorted(starts, key=starts.__getitem__)):
        (prefix, began), (next_prefix, resumed) = starts[earlier], starts[later]
        names_a_case = bool(re.search(r"\d", prefix)) and began.date() == resumed.date()
        pause = (resumed - began).total_seconds() - earlier.frames / earlier.fps
        if prefix == next_prefix and (names_a_case or pause < _PAUSE.total_seconds()):
            yield earlier, later
    files = sorted((video for video in neighbours if video.kind == "video"), key=lambda video: natural_key(video.name))
    for earlier, later in pairwise(files):
        if re.sub(r"\d", "0", earlier.name) == re.sub(r"\d", "0", later.name) and _is_full(earlier.path):
            yield earlier, later


def _is_full(file: Path) -> bool:
    with suppress(OSError):
        size = file.stat().st_size
        return any(0.98 * limit < size <= limit for limit in _FILE_LIMITS)
    return False
