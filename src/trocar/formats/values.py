"""Checks on what every format states: numbers, sizes and class names."""

import math
import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

import numpy as np

from trocar.core.arrays import Size
from trocar.core.boxes import Boxes
from trocar.core.errors import LabelError
from trocar.core.labels import class_key
from trocar.core.tags import UNKNOWN, Tags

EMPTY = "no instruments"
"""The tag or flag that confirms an empty picture, in tools that list frames whether or not anyone looked at them."""
LARGEST = 2**53
"""Beyond this, a float no longer holds every whole number."""
_GROUPED = re.compile(r"-?\d{1,3}([,.\s'])\d{3}(?:\1\d{3})*(?!\1)[.,]\d+")


def with_point(cell: str) -> str:
    """A number as a spreadsheet shows it, such as `40,5`, `1,100.5` or `1.100,5`, as Python spells it."""
    if grouped := _GROUPED.fullmatch(cell):
        cell = cell.replace(grouped[1], "")
    return cell.replace(",", ".")


def number(text: str, what: str, where: str) -> float:
    if not abs(value := _float_or_nan(text)) < LARGEST:
        raise LabelError(f"{where}: {what} is {text[:40]!r}. Write a finite number, with a point before any decimals.")
    return value


def whole_number(text: str, what: str, where: str, least: int = 0) -> int:
    if not (least <= (value := _float_or_nan(text)) < LARGEST and value.is_integer()):
        raise LabelError(f"{where}: {what} is {text[:40]!r}. Write a whole number from {least} up, in digits alone.")
    return int(value)


def _float_or_nan(text: str) -> float:
    try:
        return float(text)
    except ValueError:
        return math.nan


def declared_size(width: int | None, height: int | None) -> Size | None:
    """Tools that do not know a picture's size write 0, or nothing."""
    return Size(width, height) if width and height else None


def corners(left: float, top: float, width: float, height: float, where: str) -> list[float]:
    """A box with no area passes, as real data sets have them. One turned inside out is a sign of another convention."""
    if width < 0 or height < 0:
        raise LabelError(f"{where}: the box has a negative size, {width:g}×{height:g}. Correct or remove it.")
    return [left, top, left + width, top + height]


def fraction_corners(box: Sequence[float], where: str) -> list[float]:
    """From left, top, width and height. They may overhang the picture, but not as far as pixels would."""
    left, top, width, height = box
    if max(width, height) > 2:
        raise LabelError(f"{where}: the box seems to be in pixels. Divide by the picture's width and height.")
    return corners(left, top, width, height, where)


def refuse_fractions(pictures: Iterable[Boxes], path: Path) -> None:
    """Some converters copy fractions of the picture into a format that means pixels."""
    sizes = [abs(boxes.xyxy).max() for boxes in pictures if len(boxes)]
    if sizes and max(sizes) < 2:  # a corner is a position plus a size, each up to 1
        raise LabelError(
            f"{path}: every box is within two pixels of the corner, so the values seem to be fractions of the picture. "
            "Multiply them by its width and height."
        )


def require_names(names: Sequence[str], path: Path, listing: Path) -> Sequence[str]:
    if not names:
        raise LabelError(
            f"{path} numbers its classes, but nothing names them. List them in order with --classes, or in {listing}."
        )
    return names


def merge_classes(names: Iterable[str]) -> tuple[tuple[str, ...], dict[str, int]]:
    """The distinct classes, each under its first spelling, and the label of every spelling."""
    classes: dict[str, tuple[int, str]] = {}
    labels = {name: classes.setdefault(class_key(name), (len(classes), name))[0] for name in names}
    return tuple(" ".join(name.split()) for _, name in classes.values()), labels


def tags_for(names: Iterable[str], tag: int, labels: Mapping[str, int], others: int = UNKNOWN) -> Tags:
    """One tag for the named classes and another for the rest. `labels` are from `merge_classes`."""
    tags = np.full(len(set(labels.values())), others, np.int8)
    tags[[labels[name] for name in names]] = tag
    return tags
