"""CholecT50: per video, the actions on one picture a second, each with its instrument and perhaps that one's box."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import numpy as np
from pydantic import Field

from trocar.core.boxes import Boxes
from trocar.core.errors import LabelError
from trocar.core.labels import LabelSet
from trocar.core.timed import Moments
from trocar.formats.files import first_picture
from trocar.formats.json_files import Count, Name, Number, Record, check, load, peek
from trocar.formats.values import fraction_corners, merge_classes

NAME = "CholecT50"

_NONE = -1


class _Categories(Record):
    instrument: dict[int, Name]


class _Video(Record):
    fps: Annotated[Number, Field(gt=0)] = 1
    categories: _Categories
    annotations: dict[Count, list[Annotated[list[Number], Field(min_length=15, max_length=15)]]]
    """Of a row, the second number is the instrument, and the fourth to seventh its left, top, width and height."""


def recognises(path: Path, head: str) -> bool:
    match peek(path):
        case {"categories": {"instrument": _}, "annotations": _}:
            return True
    return False


def read(paths: Sequence[Path], classes: Sequence[str]) -> list[LabelSet]:
    return [_read_video(path) for path in paths]


def _read_video(path: Path) -> LabelSet:
    video = check(load(path), _Video, path)
    names = {number: name for number, name in sorted(video.categories.instrument.items()) if number != _NONE}
    classes, labels = merge_classes(names.values())
    has_boxes = any(row[5] != _NONE for rows in video.annotations.values() for row in rows)
    boxes, tags = {}, {}
    for place, (key, rows) in enumerate(video.annotations.items()):
        where = f"{path}, annotations.{key}"
        # A row is an action, so an instrument that does two things has two rows.
        tools = list(dict.fromkeys((int(row[1]), *row[3:7]) for row in rows if row[1] != _NONE))
        if strangers := {tool[0] for tool in tools} - names.keys():
            raise LabelError(f"{where}: instrument {min(strangers)} has no name. Add it to categories.instrument.")
        its_labels = [labels[names[int(tool[0])]] for tool in tools]
        if has_boxes and all(tool[3] != _NONE for tool in tools):
            boxes[place] = Boxes.of([fraction_corners(tool[1:], where) for tool in tools], its_labels)
        else:
            tags[place] = np.isin(range(len(classes)), its_labels).astype(np.int8)
    ids = np.array(list(video.annotations), np.int64)
    media = first_picture(path.absolute().parent.parent / "videos" / path.stem)
    moments = Moments(path.stem, str(path), ids, ids / video.fps, boxes, tags, media=media)
    return LabelSet(path, NAME, classes, declares_classes=True, timed=[moments])
