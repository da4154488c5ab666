"""Keypoints that a tool draws apart from their boxes, and which box each belongs to."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from trocar.core.arrays import Floats
from trocar.core.boxes import Boxes
from trocar.core.labels import BoxedPicture, LabelSet
from trocar.core.words import counted
from trocar.formats.keypoints import Point, in_columns, schema_of

_MARGIN = 0.1
"""A point may lie outside its box by this share of the box's longer side, as tips do."""


class Mark(NamedTuple):
    """A single point, or a skeleton."""

    points: Mapping[str, Point]
    group: object = None


class MarkedPicture(NamedTuple):
    picture: BoxedPicture
    groups: Sequence[object]
    """Of each box. None for one that is in no group."""
    marks: Sequence[Mark]


def with_marks(labels: LabelSet, pictures: Iterable[MarkedPicture]) -> LabelSet:
    """Give a set its pictures. A mark goes to the box that it is grouped with, or else to the only one that it is on.

    A picture with nothing but marks is left out: it has objects, and does not say where they end.
    """
    found, lost = [], []
    for picture, groups, marks in pictures:
        points: list[dict[str, Point]] = [{} for _ in groups]
        for mark in sorted(marks, key=lambda mark: mark.group is None):
            if (row := _owner(mark, picture.boxes, groups, points)) is None:
                lost.append(picture.where)
            else:
                points[row] |= mark.points
        if groups or not marks:
            found.append((picture, points))
    listed = ((label, [*own]) for p, points in found for label, own in zip(p.boxes.labels, points, strict=True) if own)
    schema = schema_of(len(labels.classes), listed, str(labels.path))
    kept = [
        replace(picture, boxes=replace(picture.boxes, keypoints=in_columns(points, schema))) if any(points) else picture
        for picture, points in found
    ]
    notes = [
        f"{where}: skipped {counted(len(lost), 'shape')} of points on no box, or on several. Group each with its box."
        for where in lost[:1]
    ]
    return replace(labels, pictures=kept, keypoints=schema, notes=[*labels.notes, *notes])


def positions(mark: Mark) -> Floats:
    points = np.reshape([*mark.points.values()], (-1, 3))[:, :2]
    return points[~np.isnan(points[:, 0])]


def _owner(mark: Mark, boxes: Boxes, groups: Sequence[object], taken: Sequence[Mapping[str, Point]]) -> int | None:
    is_grouped = np.array([mark.group is not None and group == mark.group for group in groups], np.bool_)
    is_free = np.array([not own.keys() & mark.points.keys() for own in taken], np.bool_)
    rows = np.flatnonzero(is_free & is_grouped if is_grouped.any() else is_free)
    if is_grouped.any() and len(rows) == 1:
        return int(rows[0])
    xyxy, xy = boxes.xyxy[rows, None], positions(mark)
    longer_sides = boxes.sides[rows].max(axis=1, keepdims=True).clip(1)
    beyond = np.maximum(xyxy[..., :2] - xy, xy - xyxy[..., 2:]).max(axis=2) / longer_sides
    for margin in (_MARGIN, 0):
        inside = (beyond <= margin).sum(axis=1)
        if inside.any() and (inside == inside.max()).sum() == 1:
            return int(rows[inside.argmax()])
    return None
