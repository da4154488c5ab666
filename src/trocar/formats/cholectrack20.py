"""CholecTrack20: per video, tracked boxes in fractions of the picture, under ids that count 25 a second from 1."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import numpy as np
from pydantic import Field

from trocar.core.boxes import NO_TRACK, Boxes
from trocar.core.labels import LabelSet
from trocar.core.timed import Moments
from trocar.formats.cholect45 import INSTRUMENTS
from trocar.formats.files import files_in, first_picture
from trocar.formats.json_files import Count, Number, Record, check, load, peek
from trocar.formats.values import LARGEST, declared_size, fraction_corners
from trocar.media.recordings import VIDEO_SUFFIXES

NAME = "CholecTrack20"

_CLASSES = (*INSTRUMENTS, "specimen bag")
_FPS = 25


class _Tool(Record):
    instrument: Annotated[int, Field(ge=0, lt=len(_CLASSES))]
    tool_bbox: tuple[Number, Number, Number, Number]
    intraoperative_track: Annotated[int, Field(ge=NO_TRACK, lt=LARGEST)] = NO_TRACK


class _Facts(Record):
    width: Count = 0
    height: Count = 0


class _Video(Record):
    video: _Facts = _Facts()
    annotations: dict[Count, list[_Tool]]


def recognises(path: Path, head: str) -> bool:
    match peek(path):
        case {"annotations": dict(frames)}:
            lists = (tools for tools in frames.values() if isinstance(tools, list))
            return any(isinstance(tool, dict) and "tool_bbox" in tool for tools in lists for tool in tools)
    return False


def read(paths: Sequence[Path], classes: Sequence[str]) -> list[LabelSet]:
    return [_read_video(path) for path in paths]


def _read_video(path: Path) -> LabelSet:
    data = check(load(path), _Video, path)
    boxes = [
        Boxes.of(
            [fraction_corners(tool.tool_bbox, f"{path}, annotations.{key}") for tool in tools],
            [tool.instrument for tool in tools],
            tracks=[tool.intraoperative_track for tool in tools],
        )
        for key, tools in data.annotations.items()
    ]
    picture = first_picture(path.parent / "Frames", path.parent / "images")
    videos = [file for file in files_in(path.parent, VIDEO_SUFFIXES) if file.stem.lower() == path.stem.lower()]
    ids = np.array(list(data.annotations), np.int64)
    size = declared_size(data.video.width, data.video.height)
    media = picture or next(iter(videos), None)
    moments = Moments(path.stem, str(path), ids, (ids - 1) / _FPS, dict(enumerate(boxes)), size=size, media=media)
    notes = []
    if not picture:
        notes.append(f"{path}: in a video, id 1 is taken as frame 0. Its makers do not say, so check a few boxes.")
    if path.stem.upper() in ("VID30", "VID31"):
        notes.append(f"{path}: the published labels of VID30 and VID31 are reported to be mixed up. Check them.")
    return LabelSet(path, NAME, _CLASSES, declares_classes=True, notes=notes, timed=[moments])
