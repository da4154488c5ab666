"""YOLO: one text file per picture, with rows of class, centre and size as fractions of the picture."""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
import yaml

from trocar.core.boxes import NO_TRACK, Boxes
from trocar.core.errors import LabelError
from trocar.core.keypoints import NO_KEYPOINTS, KeypointSchema
from trocar.core.labels import BoxedPicture, LabelSet
from trocar.core.shapes import around
from trocar.core.words import counted
from trocar.formats import tables
from trocar.formats.exported import ExportedPicture, grouped
from trocar.formats.files import MEGABYTE, MODEL_LABELLED, companion, files_in, first_file, read_bytes, write_text
from trocar.formats.json_files import Count, Name, check
from trocar.formats.keypoints import Point, in_columns, schema_of
from trocar.formats.values import fraction_corners, merge_classes, number, require_names, whole_number
from trocar.formats.yolo_pose import Pose, PoseSettings, pose_columns, pose_settings
from trocar.media.stills import PICTURE_SUFFIXES

NAME = "YOLO"

_YAML = (".yaml", ".yml")
_NAME_LISTS = ("classes.txt", "obj.names")
_UNNAMED = "\0"
"""It keeps the place of a blank name, which is harmless until a row uses it."""
_ROW = re.compile(r"\s*\d+(\.0*)?([ \t]+-?[\d.,][-\d.,e]*){4}")


class _Settings(PoseSettings):
    names: list[Name] | dict[Count, Name]
    nc: Count | None = None
    path: object = None


class _Names(NamedTuple):
    source: Path | str
    names: Sequence[str]
    pose: Pose | None = None
    vouches_for_empty: bool | None = None
    """Whether an empty file means that someone looked, if the tool that wrote it is known."""


class _Row(NamedTuple):
    label: int
    xyxy: tuple[float, ...]
    track: int
    points: Mapping[str, Point]


def recognises(path: Path, head: str) -> bool:
    if path.suffix.lower() in _YAML:
        return bool(_label_files(path)) and _has_names(path)
    if path.suffix.lower() != ".txt" or path.name.lower() in _NAME_LISTS:
        return False
    if not head.strip() and (_is_label_folder(path.absolute().parent) or path.with_name("classes.txt").is_file()):
        return True
    suffixes = [spelling for suffix in PICTURE_SUFFIXES for spelling in (suffix, suffix.upper())]
    pictures = (folder / f"{path.stem}{suffix}" for folder in _picture_folders(path.parent) for suffix in suffixes)
    return bool(_ROW.match(head) or first_file(pictures))


def _is_label_folder(folder: Path) -> bool:
    return "labels" in folder.parts[-2:] or any(re.fullmatch(r"obj_\w+_data", name) for name in folder.parts[-3:])


def _has_names(path: Path) -> bool:
    return bool(re.search(rb"(^\W{0,3}|[\r\n])names\s*:", read_bytes(path, MEGABYTE)))


def read(paths: Sequence[Path], classes: Sequence[str]) -> list[LabelSet]:
    files = {file.resolve(): file for path in paths for file in _label_files(path)}
    if not files:
        raise LabelError(f"{paths[0]} has no label files beside it. Import the folder that holds them.")
    names_in = cache(_names_in)
    label_sets = []
    for folder, group in grouped(sorted(files.values()), lambda file: file.parent).items():
        nearby = (folder.absolute(), *folder.absolute().parents[:3])
        names = next(filter(None, map(names_in, nearby)), _Names("--classes", classes))
        require_names(names.names, folder, folder / "classes.txt")
        label_sets.append(_read_folder(folder, group, names))
    return label_sets


def _label_files(path: Path) -> list[Path]:
    """A YAML file stands for the labels beside it. Its own paths are mostly of another machine, or Roboflow's `../`."""
    if path.suffix.lower() not in _YAML:
        return [path]
    folders = [
        folder
        for pattern in ("labels", "labels/*", "*/labels")
        for folder in path.parent.glob(pattern)
        if MODEL_LABELLED not in folder.relative_to(path.parent).parts
    ]
    return [file for folder in folders for file in files_in(folder, {".txt"}) if file.name.lower() not in _NAME_LISTS]


def _names_in(folder: Path) -> _Names | None:
    if found := [_read_settings(file) for file in files_in(folder, _YAML) if _has_names(file)]:
        if any(other.names != found[0].names for other in found):
            raise LabelError(f"{folder} has YAML files that name different classes. Keep the one for these labels.")
        return found[0]
    if (listing := companion("classes.txt", folder) or companion("obj.names", folder)) is None:
        return None
    # Label Studio, known by its notes.json, and CVAT write an empty file for a picture that nobody opened.
    lists_all = (folder / "notes.json").is_file() or (listing.name == "obj.names" and any(folder.glob("obj_*_data")))
    return _Names(listing, tables.read_names(listing), vouches_for_empty=False if lists_all else None)


def _read_settings(path: Path) -> _Names:
    try:
        data = yaml.load(read_bytes(path), yaml.BaseLoader)  # it builds only text, so a class called `no` stays one
    except (yaml.YAMLError, RecursionError) as error:
        cause = " ".join(str(error).split())[:200]
        raise LabelError(f"{path} is not readable YAML ({cause}). Correct it, or export it again.") from error
    match data:
        case {"names": dict() | list() as listed}:
            for label, name in listed.items() if isinstance(listed, dict) else enumerate(listed):
                if str(name).strip() in ("", "~", "null"):
                    listed[label] = _UNNAMED
    settings = check(data, _Settings, path)
    names = settings.names if isinstance(settings.names, dict) else dict(enumerate(settings.names))
    if sorted(names) != list(range(len(names) if settings.nc is None else min(settings.nc, len(names) + 1))):
        raise LabelError(f"{path}: names must count from 0 without gaps, and be as many as nc. Correct it.")
    is_cvat = settings.path == "." and any(str(value).endswith(".txt") for value in data.values())
    return _Names(
        path, [names[label] for label in sorted(names)], settings.pose(len(names)), False if is_cvat else None
    )


def _picture_folders(folder: Path) -> list[Path]:
    """The folder itself, then the same with `images` for its last `labels`."""
    parts = folder.absolute().parts
    places = [place for place, part in enumerate(parts) if part == "labels"]
    return [folder, *(Path(*parts[:place], "images", *parts[place + 1 :]) for place in places[-1:])]


def _read_folder(folder: Path, files: Sequence[Path], names: _Names) -> LabelSet:
    classes, labels = merge_classes(name for name in names.names if name != _UNNAMED)
    in_order, pose = [labels.get(name) for name in names.names], names.pose
    listed = ((label, pose.listed(n)) for n, label in enumerate(in_order) if pose and label is not None)
    schema = schema_of(len(classes), listed, f"{names.source}, kpt_names")
    label_set = LabelSet(folder, NAME, classes, declares_classes=True, keypoints=schema)
    pictures = {file.stem: file for near in _picture_folders(folder) for file in files_in(near, PICTURE_SUFFIXES)}
    for file in files:
        rows = list({row[:3]: row for row in _read_rows(file, in_order, pose, label_set.notes)}.values())
        boxes = Boxes.of(
            [row.xyxy for row in rows],
            [row.label for row in rows],
            tracks=[row.track for row in rows],
            keypoints=in_columns([row.points for row in rows], schema) if pose else None,
        )
        picture = pictures.get(file.stem)
        name, looked_at = picture.name if picture else f"{file.stem}.jpg", names.vouches_for_empty
        label_set.pictures.append(BoxedPicture(name, boxes, str(file), None, picture, looked_at, in_fractions=True))
    if unlabelled := len(pictures.keys() - {file.stem for file in files}):
        label_set.notes.append(f"{folder}: {counted(unlabelled, 'picture')} without a label file stay unlabelled.")
    label_set.notes.append(f"{folder}: the names of its classes are from {names.source}.")
    return label_set


def _read_rows(path: Path, labels: Sequence[int | None], pose: Pose | None, notes: list[str]) -> Iterator[_Row]:
    for line, text in enumerate(tables.read_lines(path), 1):
        if not (cells := text.replace(",", ".").split()):
            continue
        where = f"{path}, line {line}"
        class_number = whole_number(cells[0], "the class", where)
        if class_number >= len(labels):
            raise LabelError(f"{where}: class {class_number} has no name, as only {len(labels)} are listed. Add it.")
        if (label := labels[class_number]) is None:
            raise LabelError(f"{where}: the name of class {class_number} is blank. Fill it in under names.")
        # CVAT can add a track's id. It makes the coordinates odd in number, and unlike a score it has no point.
        has_track = not pose and len(cells) > 5 and len(cells) % 2 == 0 and cells[-1].isdecimal()
        track = whole_number(cells.pop(), "the track", where) if has_track else NO_TRACK
        if not pose and len(cells) == 7 and cells[-1].isdecimal() and all("." in cell for cell in cells[1:-1]):
            raise LabelError(
                f"{where}: the row is like a detection with its score and track. Write the first 5 values."
            )
        values = [number(cell, "a coordinate", where) for cell in cells[1:]]
        points = pose.points(class_number, values[4:], where) if pose else {}
        if len(values) == 4 or points:
            x, y, width, height = values[:4]
            box = [x - width / 2, y - height / 2, width, height]
        elif len(values) > 4 and len(values) % 2 == 0:
            left, top, right, bottom = around(values)
            box = [left, top, right - left, bottom - top]
        else:
            hint = ", like a detection with its score" if len(values) == 5 else ""
            raise LabelError(f"{where}: the row has {len(cells)} values{hint}. Write class, x, y, width and height.")
        left, top, right, bottom = fraction_corners(box, where)
        if min(right, bottom) <= 0 or max(left, top) >= 1:
            notes.append(f"{where}: the box lies outside the picture.")
        yield _Row(label, (left, top, right, bottom), track, points)


def write(
    folder: Path, classes: Sequence[str], pictures: Sequence[ExportedPicture], keypoints: KeypointSchema = NO_KEYPOINTS
) -> None:
    """With keypoints it is a pose data set, which a detector would misread as outlines."""
    for picture in pictures:
        boxes = picture.known.boxes
        fractions = np.hstack([boxes.xyxy[:, :2] + boxes.sides / 2, boxes.sides]) / np.tile(picture.size, 2)
        if keypoints.names:
            fractions = np.hstack([fractions, pose_columns(boxes, picture.size, keypoints)])
        rows = zip(boxes.labels.tolist(), fractions.tolist(), strict=True)
        text = "".join(f"{label} {' '.join(f'{value:.8f}' for value in row)}\n" for label, row in rows)
        write_text(folder / "labels" / picture.part / f"{picture.file.stem}.txt", text)
    parts = {picture.part for picture in pictures}
    train = [f"images/{part}" for part in ("train", MODEL_LABELLED) if part in parts]
    # Ultralytics needs both keys. Without `path`, it looks beside this file, wherever the folder has moved.
    settings = {
        "train": train,
        "val": ["images/test"] if "test" in parts else [*train],
        "names": dict(enumerate(classes)),
    } | (pose_settings(keypoints) if keypoints.names else {})
    warning = (
        "" if "test" in parts else "# Nothing is held out, so val is the training set and its scores mean nothing.\n"
    )
    write_text(folder / "data.yaml", warning + yaml.safe_dump(settings, sort_keys=False))
