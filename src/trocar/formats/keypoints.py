"""What the formats that have keypoints share."""

import math
from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from trocar.core.arrays import Floats
from trocar.core.boxes import Boxes
from trocar.core.errors import LabelError
from trocar.core.keypoints import HIDDEN, NO_POINT, UNLABELLED, VISIBLE, KeypointSchema
from trocar.core.labels import class_key

type Point = tuple[float, float, float]


def schema_of(classes: int, listed: Iterable[tuple[int, Sequence[str]]], where: str) -> KeypointSchema:
    """From labels and the names of their points. A label may come several times, as under two spellings."""
    by_class: list[dict[str, None]] = [{} for _ in range(classes)]
    spelling: dict[str, str] = {}
    for label, names in listed:
        keys = [class_key(name) for name in names]
        if not all(keys) or len(set(keys)) < len(keys):
            raise LabelError(f"{where}: the points are called {', '.join(names)}. Give each a name of its own.")
        by_class[label] |= {spelling.setdefault(key, name): None for key, name in zip(keys, names, strict=True)}
    return KeypointSchema(tuple(map(tuple, by_class))) if spelling else KeypointSchema()


def in_columns(objects: Sequence[Mapping[str, Point]], schema: KeypointSchema) -> Floats:
    """From each object's points by name."""
    keys = [class_key(name) for name in schema.names]
    keyed = ({class_key(name): point for name, point in points.items()} for points in objects)
    rows = [[points.get(key, NO_POINT) for key in keys] for points in keyed]
    return np.array(rows, np.float64).reshape(len(objects), len(keys), 3)


def in_schema(boxes: Boxes, old: KeypointSchema, new: KeypointSchema) -> Boxes:
    """Carry points by name, however it is spelt."""
    if not boxes.keypoints.shape[1] or old.names == new.names:
        return boxes
    return boxes.keypoints_renamed(*([class_key(name) for name in schema.names] for schema in (old, new)))


def flagged_point(x: float, y: float, flag: float) -> Point:
    """As COCO and YOLO have them: 0 is unlabelled, 1 hidden and 2 visible, and the corner stands for no position."""
    if flag <= UNLABELLED:
        return NO_POINT
    if flag == HIDDEN:
        return (x, y, HIDDEN) if x or y else (np.nan, np.nan, HIDDEN)
    return x, y, VISIBLE


def placed_points(points: Sequence[Point], schema: KeypointSchema) -> dict[str, Point]:
    """By name, those of one box that have a position. No format can say that a point is hidden without one."""
    return {name: point for name, point in zip(schema.names, points, strict=False) if not math.isnan(point[0])}
