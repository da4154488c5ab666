"""LabelMe and X-AnyLabeling JSON: one file per picture, with shapes as points in pixels from 0."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path, PureWindowsPath
from typing import Annotated

from pydantic import Field

from trocar.core.boxes import NO_TRACK, Boxes
from trocar.core.keypoints import HIDDEN, VISIBLE
from trocar.core.labels import BoxedPicture, LabelSet, class_key
from trocar.core.shapes import around
from trocar.core.words import counted
from trocar.formats.exported import grouped
from trocar.formats.files import picture_of, pictures_near
from trocar.formats.json_files import Count, Name, Number, Record, check, load, peek
from trocar.formats.marks import Mark, MarkedPicture, with_marks
from trocar.formats.values import EMPTY, declared_size, merge_classes, refuse_fractions

NAME = "LabelMe"

_OUTLINES = ("polygon", "mask")
"""One object may have several, where tissue covers its middle. They then share a label and a group."""
_AREAS = ("rectangle", "rotation", "orientedrectangle", "quadrilateral", "circle", *_OUTLINES)
"""A turned rectangle is given by its turned corners."""
_POINT = "point"


class _Shape(Record):
    label: Name
    points: Annotated[list[tuple[Number, Number]], Field(min_length=1)]
    shape_type: str | None = None
    group_id: Count | None = None
    difficult: bool | None = None
    score: Number | None = None

    @property
    def kind(self) -> str:
        return class_key(self.shape_type or "polygon")

    @property
    def outline(self) -> list[tuple[float, float]]:
        (x, y), (last_x, last_y) = self.points[0], self.points[-1]
        if self.kind == "circle":  # its centre, and a point on its rim
            radius = math.hypot(last_x - x, last_y - y)
            return [(x - radius, y - radius), (x + radius, y + radius)]
        return [(x, y), (last_x + 1, last_y + 1)] if self.kind == "mask" else self.points  # its first and last pixel


class _Annotation(Record):
    shapes: list[_Shape]
    picture: str | None = Field(None, alias="imagePath")
    width: Count | None = Field(None, alias="imageWidth")
    height: Count | None = Field(None, alias="imageHeight")
    flags: dict[str, object] | None = None
    checked: bool | None = None

    @property
    def ticked(self) -> set[str]:
        return {class_key(flag) for flag, value in (self.flags or {}).items() if value}

    @property
    def says_empty(self) -> bool:
        return bool(self.checked) or class_key(EMPTY) in self.ticked


def recognises(path: Path, head: str) -> bool:
    match peek(path):
        case {"shapes": _, "imagePath": _}:
            return True
    return False


def read(paths: Sequence[Path], classes: Sequence[str]) -> list[LabelSet]:
    return [_read_folder(folder, files) for folder, files in grouped(sorted(paths), lambda path: path.parent).items()]


def _read_folder(folder: Path, files: Sequence[Path]) -> LabelSet:
    annotations = {file: check(load(file), _Annotation, file) for file in files}
    shapes = [shape for annotation in annotations.values() for shape in annotation.shapes]
    classes, labels = merge_classes(sorted((shape.label for shape in shapes if shape.kind in _AREAS), key=class_key))
    label_set = LabelSet(folder, NAME, classes, declares_classes=False, notes=_notes(folder, shapes))
    if flagged := sum(bool(annotation.ticked - {class_key(EMPTY)}) for annotation in annotations.values()):
        label_set.notes.append(f"{folder}: skipped the flags of {counted(flagged, 'picture')}, which are not boxes.")
    pictures, marked = pictures_near(folder), []
    for file, annotation in annotations.items():
        areas = [shape for shape in annotation.shapes if shape.kind in _AREAS]
        marks = [
            Mark({shape.label: (*shape.points[0], HIDDEN if shape.difficult else VISIBLE)}, shape.group_id)
            for shape in annotation.shapes
            if shape.kind == _POINT
        ]
        if areas or marks or not annotation.shapes:
            target, media = picture_of(file, PureWindowsPath(annotation.picture or ""), pictures, label_set.notes)
            size = declared_size(annotation.width, annotation.height)
            # Both tools can save a file for a picture that was merely passed, or that a model found nothing on.
            objects = _objects(areas, labels)
            picture = BoxedPicture(target, _boxes(objects, labels), str(file), size, media, annotation.says_empty)
            marked.append(MarkedPicture(picture, [first.group_id for first, *_ in objects], marks))
    refuse_fractions((each.picture.boxes for each in marked), folder)
    return with_marks(label_set, marked)


def _objects(shapes: Sequence[_Shape], labels: Mapping[str, int]) -> list[list[_Shape]]:
    def owner(shape: _Shape) -> object:
        is_part = shape.kind in _OUTLINES and shape.group_id is not None
        return (labels[shape.label], shape.group_id) if is_part else id(shape)

    return list(grouped(shapes, owner).values())


def _boxes(objects: Sequence[Sequence[_Shape]], labels: Mapping[str, int]) -> Boxes:
    groups = Counter(first.group_id for first, *_ in objects)
    return Boxes.of(
        [around([point for shape in parts for point in shape.outline]) for parts in objects],
        [labels[first.label] for first, *_ in objects],
        ignore=[bool(first.difficult) for first, *_ in objects],
        tracks=[
            NO_TRACK if first.group_id is None or groups[first.group_id] > 1 else first.group_id
            for first, *_ in objects
        ],
    )


def _notes(folder: Path, shapes: Sequence[_Shape]) -> list[str]:
    unread = Counter(shape.kind for shape in shapes if shape.kind not in (*_AREAS, _POINT))
    notes = [
        f"{folder}: skipped {counted(count, 'shape')} of type {kind}, which is not a box."
        for kind, count in unread.items()
    ]
    if any(shape.group_id is not None for shape in shapes):
        notes.append(f"{folder}: a group id is read as a track, unless several objects on a picture share it.")
    if scored := sum(shape.score is not None for shape in shapes):
        notes.append(f"{folder}: a model proposed {counted(scored, 'shape')}. They count as checked by a person.")
    return notes
