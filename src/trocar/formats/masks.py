"""Class masks turned into boxes: a PNG per picture, in which each value or colour is a class."""

import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from PIL import Image

from trocar.core.arrays import Bools, Ints, Size
from trocar.core.boxes import Boxes
from trocar.core.errors import LabelError
from trocar.core.labels import BoxedPicture, LabelSet, class_key
from trocar.formats import tables
from trocar.formats.files import companion, files_in, is_from_cvat, pictures_in
from trocar.formats.values import merge_classes

NAME = "Class masks"

LONGEST_SIDE = 8192
GAP = 0.02
"""Regions of one class that come this close, as a share of the picture's longer side, are one object."""
SPECK = 0.0002
"""An object with less than this share of the picture's pixels becomes an ignore region."""

_FOLDERS = ("annotations", "masks", "segmentationclass")
_SHARED = ("bipolar forceps", "prograsp forceps", "large needle driver")
_LATER = ("monopolar curved scissors", "ultrasound probe", "suction instrument", "clip applier")
_NUMBERINGS = {
    "endovis2018": (*_SHARED, *_LATER),
    "endovis2018-nine": (*_SHARED, "vessel sealer", "grasping retractor", *_LATER),
}
"""Both are in use for ISINet's instrument types, and values 4 to 7 are valid in either."""


class _Mapping(NamedTuple):
    names: dict[int, str]
    """By value, or by colour as 0xRRGGBB."""
    by_colour: bool


def recognises(path: Path, head: str) -> bool:
    return path.absolute().name.lower() in _FOLDERS and bool(files_in(path, {".png"}))


def read(paths: Sequence[Path], classes: Sequence[str]) -> list[LabelSet]:
    return [_read_folder(path, classes) for path in paths]


def _read_folder(folder: Path, given: Sequence[str]) -> LabelSet:
    if not (files := files_in(folder, {".png"})):
        raise LabelError(f"{folder} is not a folder with PNG masks in it. Name the folder that holds them.")
    mapping = _mapping(folder, given)
    classes, labels = merge_classes(name for name in mapping.names.values() if class_key(name) != "background")
    label_of = {0: None} | {value: labels.get(name) for value, name in mapping.names.items()}
    root = folder.absolute().parent
    pictures = {file.stem: file for file in pictures_in(root / "JPEGImages", root / "images")}
    label_set = LabelSet(folder, NAME, classes, declares_classes=True)
    looked_at = False if is_from_cvat(folder) else None
    for file in files:
        values, picture = _read_mask(file, mapping.by_colour), pictures.get(file.stem)
        boxes = Boxes.join(list(_boxes(values, label_of, file, mapping.by_colour)))
        size = Size(values.shape[1], values.shape[0])
        label_set.pictures.append(BoxedPicture((picture or file).name, boxes, str(file), size, picture, looked_at))
    return label_set


def _mapping(folder: Path, given: Sequence[str]) -> _Mapping:
    if len(given) == 1:
        given = _NUMBERINGS.get(given[0].lower(), given)
    if any("=" in entry for entry in given):
        pairs = [re.fullmatch(r"(#[0-9a-fA-F]{6}|\d{1,5})\s*=\s*(.+)", entry) for entry in given]
        keyed = {pair[1]: pair[2] for pair in pairs if pair}
        by_colour = {key.startswith("#") for key in keyed}
        if len(keyed) < len(given) or len(by_colour) > 1:
            raise LabelError(f"{folder}: write every class once, as 10=hook or else as #ff0000=hook, in --classes.")
        names = {int(key[1:], 16) if key.startswith("#") else int(key): name for key, name in keyed.items()}
        return _Mapping(names, by_colour.pop())
    if given:
        return _Mapping(dict(enumerate(given, class_key(given[0]) != "background")), by_colour=False)
    lines = tables.read_names(companion("labelmap.txt", folder, folder.absolute().parent))
    entries = filter(None, (re.match(r"([^#].*?):(\d{1,3}), ?(\d{1,3}), ?(\d{1,3})", line) for line in lines))
    if names := {int(entry[2]) << 16 | int(entry[3]) << 8 | int(entry[4]): entry[1] for entry in entries}:
        return _Mapping(names, by_colour=True)
    raise LabelError(
        f"{folder} holds masks, but nothing says which value is which class. Give --classes grasper,hook for values "
        f"1 and 2, or 10=grasper,20=hook; for EndoVis2018, {' or '.join(_NUMBERINGS)} for its seven or nine classes."
    )


def _read_mask(path: Path, by_colour: bool) -> Ints:
    try:
        with Image.open(path, formats=["PNG"]) as image:
            if max(image.size) > LONGEST_SIDE:
                raise Image.DecompressionBombError
            if not by_colour and len(image.getbands()) == 1:
                return np.asarray(image).astype(np.int32)
            red, green, blue = np.asarray(image.convert("RGB")).astype(np.int32).transpose(2, 0, 1)
    except (Image.DecompressionBombError, Image.DecompressionBombWarning) as error:
        raise LabelError(f"{path} is over {LONGEST_SIDE:,} pixels a side. Scale it down with its picture.") from error
    except (OSError, SyntaxError, ValueError) as error:
        raise LabelError(f"{path} is damaged or not a PNG. Replace it or remove it.") from error
    if not by_colour and ((red != green) | (red != blue)).any():
        raise LabelError(f"{path} is a mask in colour. Name each colour's class, as in --classes '#ff0000=hook'.")
    values: Ints = red << 16 | green << 8 | blue if by_colour else red
    return values


def _boxes(values: Ints, label_of: Mapping[int, int | None], path: Path, by_colour: bool) -> Iterator[Boxes]:
    present = np.unique(values).tolist()
    if strangers := [value for value in present if value not in label_of]:
        value = f"#{strangers[0]:06x}" if by_colour else strangers[0]
        raise LabelError(f"{path} has the value {value}, which has no class. Name it, or add {value}=background.")
    for label in sorted({label for value in present if (label := label_of[value]) is not None}):
        yield from _objects(np.isin(values, [value for value in present if label_of[value] == label]), label)


def _objects(mask: Bools, label: int) -> Iterator[Boxes]:
    reach = round(GAP * max(mask.shape)) + 1
    grown = cv2.dilate(mask.astype(np.uint8), np.ones((reach, reach), np.uint8))
    _, regions, bounds, _ = cv2.connectedComponentsWithStats(grown)
    for region, (x, y, width, height, _) in enumerate(bounds[1:].tolist(), 1):
        window = np.s_[y : y + height, x : x + width]
        rows, columns = np.nonzero((regions[window] == region) & mask[window])
        xyxy = (x + columns.min(), y + rows.min(), x + columns.max() + 1, y + rows.max() + 1)  # half-open
        yield Boxes.of(xyxy, label, ignore=len(rows) < SPECK * mask.size)
