"""Detections to be scored: whatever `detect` writes, and other tools' COCO results and MOT tracks."""

import logging
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path, PureWindowsPath
from typing import NamedTuple

from trocar.core.boxes import NO_TRACK, Boxes
from trocar.core.errors import LabelError
from trocar.core.frames import FrameId
from trocar.core.keypoints import NO_KEYPOINTS, KeypointSchema
from trocar.core.labels import class_key
from trocar.formats import coco_results, cvat, tables, xml_files
from trocar.formats.coco_ids import ProjectIds
from trocar.formats.coco_records import Dataset, unpack
from trocar.formats.detections_csv import COLUMNS, as_written, point_names_in, read_point
from trocar.formats.files import disk_errors, files_in
from trocar.formats.json_files import Count, Name, Record, check, load
from trocar.formats.keypoints import in_schema
from trocar.formats.values import corners, number, whole_number, with_point
from trocar.media.recordings import VIDEO_SUFFIXES

logger = logging.getLogger(__name__)

_TEXT = (".csv", ".txt", ".xml")


class ScoredPicture(NamedTuple):
    name: str
    """As an export calls it."""
    file: Path
    """The video or picture that holds it."""
    frame: int

    @property
    def video(self) -> str:
        return self.name.rpartition("_")[0]


class _Place(Record):
    source: Name
    frame: Count


class _Found(NamedTuple):
    source: str
    """A file's name, perhaps behind some of its folders, or a video's name."""
    frame: int
    boxes: Boxes
    classes: Sequence[str]
    keypoints: KeypointSchema = NO_KEYPOINTS


def read_predictions(
    path: Path,
    pictures: Sequence[ScoredPicture | None],
    classes: Sequence[str],
    ids: ProjectIds | None = None,
    keypoints: KeypointSchema = NO_KEYPOINTS,
) -> list[Boxes]:
    """The boxes on each picture, with labels that point into `classes` and points by `keypoints`.

    A folder holds a file for each video. `None` stands for a picture of an export that is not scored.
    """
    if path.suffix.lower() in VIDEO_SUFFIXES:
        raise LabelError(f"{path} is a video. Run `trocar detect` with --out found.json, and score that file.")
    scored = [picture for picture in pictures if picture]
    with disk_errors(path, "read"):
        if path.is_dir() or path.suffix.lower() in _TEXT:
            files = [f for f in files_in(path, _TEXT) if not f.stem.endswith(".usage")] if path.is_dir() else [path]
            videos = {picture.video for picture in scored}
            only = videos.pop() if len(videos) == len(files) == 1 else None
            rows = [each for file in files for each in _of_text(file, classes, only)]
            placed = _placed(path, rows, scored, classes, keypoints, lists_all=False)
        elif (found := _of_coco(path)) is not None:
            placed = _placed(path, found, scored, classes, keypoints, lists_all=True)
        else:
            names = [picture.name if picture else None for picture in pictures]
            return coco_results.read_predictions(path, names, classes, ids, keypoints)
    return [placed[picture] if picture else Boxes.of() for picture in pictures]


def _of_coco(path: Path) -> list[_Found] | None:
    """Only if `detect` wrote it, since it then says which file and frame each image is."""
    match data := load(path):
        case {"images": [{"source": _, "frame": _}, *_] as images}:
            names, schema, boxes = unpack(check(data, Dataset, path), path)
            places = check(images, list[_Place], path)
            return [_Found(at.source, at.frame, each, names, schema) for at, each in zip(places, boxes, strict=True)]
    return None


def _of_text(path: Path, classes: Sequence[str], only_video: str | None) -> Iterable[_Found]:
    if path.suffix.lower() == ".xml":
        labels = cvat.read_tree(path, xml_files.parse(path))
        return (
            _Found(*p.target, p.boxes, labels.classes, labels.keypoints)
            for p in labels.pictures
            if isinstance(p.target, FrameId)
        )
    return _of_csv(path) if path.suffix.lower() == ".csv" else _of_mot(path, classes, only_video or path.stem)


def _of_csv(path: Path) -> Iterator[_Found]:
    needed = [column for column in COLUMNS if column not in ("time", "track")]

    def fit(cells: Sequence[str]) -> bool:
        return {*needed} <= {*map(str.lower, cells)}

    if (found := tables.find_tables(path, fit)) and not found[0].rows:
        return  # the detector found nothing
    for table in tables.read_tables(path, fit, ", ".join(needed)):
        headings = as_written(table.headings)
        schema = KeypointSchema((point_names_in(headings),))
        for where, cells in table.rows:
            row = dict(zip(map(str.casefold, headings), cells, strict=False))
            score, x1, y1, x2, y2 = (number(with_point(row[key]), key, where) for key in needed[3:])
            track = whole_number(row.get("track") or str(NO_TRACK), "the track", where, least=NO_TRACK)
            points = [[read_point(row, name, where) for name in schema.names]] if schema.names else None
            boxes = Boxes.of(corners(x1, y1, x2 - x1, y2 - y1, where), 0, score, tracks=track, keypoints=points)
            yield _Found(row["source"], whole_number(row["frame"], "the frame", where), boxes, [row["class"]], schema)


def _of_mot(path: Path, classes: Sequence[str], video: str) -> Iterator[_Found]:
    """The class, from 1, is tenth where Trocar wrote it and otherwise eighth. With one class, none is needed."""
    yield _Found(video, -1, Boxes.of(), classes)  # the video was looked at, even if nothing was found
    for where, cells in tables.headerless_rows(path) if path.stat().st_size else ():
        values = [number(cell, "a value", where) for cell in cells[2 : min(tables.filled_width(cells), 10)]]
        if len(values) < 5:
            raise LabelError(f"{where}: a tracker's row is frame, track, left, top, width, height, score and more.")
        left, top, width, height, score, *rest = values
        kind = next((value for value in (*rest[2:], *rest[:1]) if value > 0), int(len(classes) == 1))
        if kind not in range(1, len(classes) + 1):
            raise LabelError(f"{where}: the row has none of the classes 1 to {len(classes)}. Put its class eighth.")
        track = whole_number(cells[1], "the track", where, least=NO_TRACK)
        boxes = Boxes.of(corners(left - 1, top - 1, width, height, where), int(kind) - 1, score, tracks=track)
        yield _Found(video, whole_number(cells[0], "the frame", where, least=1) - 1, boxes, classes)


def _placed(
    path: Path,
    found: Sequence[_Found],
    pictures: Sequence[ScoredPicture],
    classes: Sequence[str],
    keypoints: KeypointSchema,
    lists_all: bool,
) -> dict[ScoredPicture, Boxes]:
    index, keys = _by_source(pictures), [class_key(name) for name in classes]
    parts: defaultdict[ScoredPicture, list[Boxes]] = defaultdict(list)
    seen: set[str] = set()
    names_found: set[str] = set()
    for source, frame, boxes, names, schema in found:
        given = PureWindowsPath(source)  # either kind of slash
        videos = {
            v: frames for v, frames in index.get(given.name, {}).items() if _may_be(given, next(iter(frames.values())))
        }
        if len(videos) > 1:
            raise LabelError(f"{path}: {source} could be of {' or '.join(videos)}. Detect in all of them in one run.")
        seen.update(videos)
        for picture in (frames[frame] for frames in videos.values() if frame in frames):
            names_found.update(names[label] for label in boxes.labels.tolist())
            parts[picture].append(
                in_schema(boxes.renamed([class_key(name) for name in names], keys), schema, keypoints)
            )
    if lists_all:
        _refuse_missing(path, "pictures", [picture.name for picture in pictures if picture not in parts])
    elif missing := list(dict.fromkeys(picture.video for picture in pictures if picture.video not in seen)):
        # A table has no rows for a video in which nothing was found.
        if path.suffix.lower() != ".csv" or (found and not seen):
            _refuse_missing(path, "videos", missing)
        logger.warning("%s has no rows for %s, so nothing counts as found there.", path, ", ".join(missing))
    coco_results.check_classes(path, sorted(names_found), classes, called="classes")
    return {picture: Boxes.join(parts[picture]) for picture in pictures}


def _by_source(pictures: Sequence[ScoredPicture]) -> dict[str, dict[str, dict[int, ScoredPicture]]]:
    """By every name that a file may give a picture's source, then by video and frame."""
    index: dict[str, dict[str, dict[int, ScoredPicture]]] = defaultdict(lambda: defaultdict(dict))
    for picture in pictures:
        for name in (picture.name, picture.video, picture.file.name, picture.file.stem):
            index[name][picture.video][picture.frame] = picture
    return index


def _may_be(source: PureWindowsPath, picture: ScoredPicture) -> bool:
    """`detect` puts folders before a file's name only to tell it from a namesake, so they must be the file's own."""
    return source.name == picture.name or picture.file.parts[-len(source.parts) : -1] == source.parts[:-1]


def _refuse_missing(path: Path, kind: str, names: Sequence[str]) -> None:
    if names:
        raise LabelError(
            f"{path} lacks {len(names)} of the {kind} to be scored, such as {names[0]}. Run the detector on all of "
            "them. Where a file holds one video, name each after its video, and give their folder."
        )
