"""Labels that a script gives, checked as those of a file are."""

import math
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

import numpy as np

from trocar.core.boxes import NO_TRACK, Boxes
from trocar.core.errors import LabelError
from trocar.core.frames import FrameId
from trocar.core.keypoints import HIDDEN, VISIBLE
from trocar.core.labels import BoxedPicture, LabelSet, TaggedVideo
from trocar.core.tags import UNKNOWN
from trocar.formats.json_files import Count, Name, Number, check
from trocar.formats.keypoints import Point, in_columns, schema_of
from trocar.formats.values import LARGEST, corners, merge_classes, refuse_fractions
from trocar.runtime.results import Detection, Keypoint
from trocar.workflows.labels.labels import Tag

type GivenBox = Detection | tuple[str, Sequence[float]] | tuple[str, Sequence[float], Mapping[str, Sequence[float]]]
type GivenTag = Tag | tuple[str, bool, Iterable[int]]

_ORIGIN, _FORMAT = Path("labels.write"), "Python"


def label_sets(video: str, boxes: Mapping[int, Iterable[GivenBox]], tags: Iterable[GivenTag]) -> list[LabelSet]:
    if not isinstance(boxes, Mapping):
        raise LabelError(f"{_ORIGIN} takes boxes by their frame, as in {{120: [('hook', (40, 50, 100, 90))]}}.")
    given = [each[1:] if isinstance(each, Tag) else each for each in tags]
    sets = [*([_boxes(video, boxes)] if boxes else []), *([_tags(video, given)] if given else [])]
    if not sets:
        raise LabelError(f"{_ORIGIN} was given neither boxes nor tags.")
    return sets


def _boxes(video: str, given: Mapping[int, Iterable[GivenBox]]) -> LabelSet:
    frames = {
        check(frame, Count, f"{_ORIGIN}, frame {frame}"): [_detection(box, f"{_ORIGIN}, frame {frame}") for box in rows]
        for frame, rows in given.items()
    }
    classes, labels = merge_classes(box.name for rows in frames.values() for box in rows)
    listed = ((labels[box.name], [*box.points]) for rows in frames.values() for box in rows)
    schema = schema_of(len(classes), listed, str(_ORIGIN))
    label_set = LabelSet(_ORIGIN, _FORMAT, classes, declares_classes=False, keypoints=schema)
    for frame, rows in frames.items():
        boxes = Boxes.of(
            [box.xyxy for box in rows],
            [labels[box.name] for box in rows],
            ignore=[box.ignore for box in rows],
            tracks=[NO_TRACK if box.track is None else box.track for box in rows],
            keypoints=in_columns([{key: _point(each) for key, each in box.points.items()} for box in rows], schema),
        )
        label_set.pictures.append(BoxedPicture(FrameId(video, frame), boxes, f"{_ORIGIN}, frame {frame}"))
    refuse_fractions((picture.boxes for picture in label_set.pictures), _ORIGIN)
    return label_set


def _detection(box: GivenBox, where: str) -> Detection:
    if isinstance(box, Detection) and box.score != 1:
        raise LabelError(
            f"{where}: a box has the score {box.score:.2f}, so it is a model's, which never counts as truth. "
            "Once a person has checked it, give it as (box.name, box.xyxy)."
        )
    given = (box.name, box.xyxy, box.points) if isinstance(box, Detection) else box
    has_points = isinstance(given, Sequence) and len(given) == 3
    name, (x1, y1, x2, y2) = check(
        given[:2] if has_points else given,
        tuple[Name, tuple[Number, Number, Number, Number]],
        f"{where}, (name, corners)",
    )
    corners(x1, y1, x2 - x1, y2 - y1, where)
    points = check(given[-1] if has_points else {}, dict[Name, Keypoint], f"{where}, points as {{name: (x, y)}}")
    for key, (x, y, visible) in points.items():
        if not (abs(x) + abs(y) < LARGEST or (math.isnan(x) and math.isnan(y) and not visible)):
            raise LabelError(f"{where}: {key} is at {x}, {y}. Only a hidden point may have NaN for its position.")
    return (box if isinstance(box, Detection) else Detection(name, 1, (x1, y1, x2, y2)))._replace(points=points)


def _point(point: Keypoint) -> Point:
    return point.x, point.y, VISIBLE if point.visible else HIDDEN


def _tags(video: str, given: Sequence[object]) -> LabelSet:
    rows = check(given, list[tuple[Name, bool, list[Count]]], f"{_ORIGIN}, tags as (name, present, frames)")
    classes, labels = merge_classes(name for name, _, _ in rows)
    frames = np.unique(np.concatenate([np.array(span, np.int64) for _, _, span in rows]))
    tags = np.full((len(frames), len(classes)), UNKNOWN, np.int8)
    for name, present, span in rows:  # the later holds
        tags[frames.searchsorted(span), labels[name]] = present
    return LabelSet(
        _ORIGIN, _FORMAT, classes, declares_classes=True, videos=[TaggedVideo(video, frames, tags, str(_ORIGIN))]
    )
