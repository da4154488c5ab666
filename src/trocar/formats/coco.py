"""COCO JSON: boxes as left, top, width and height in pixels from 0."""

import json
import logging
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import count
from pathlib import Path, PurePosixPath

import numpy as np

from trocar.core.arrays import Size
from trocar.core.boxes import NO_TRACK, Boxes
from trocar.core.errors import LabelError
from trocar.core.labels import BoxedPicture, LabelSet, class_key
from trocar.core.shapes import DECIMALS
from trocar.core.words import counted
from trocar.formats.coco_ids import FRAMES_PER_BLOCK, ProjectIds, image_id
from trocar.formats.coco_records import Annotation, Dataset, Id, group, unpack
from trocar.formats.exported import ExportedPicture, box_rows, grouped
from trocar.formats.files import MODEL_LABELLED, disk_errors, first_file, write_text
from trocar.formats.json_files import check, load
from trocar.formats.picture_names import match_names

NAME = "COCO"

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class CocoPicture:
    file_name: str
    size: Size
    boxes: Boxes
    extra: Mapping[str, object] = field(default_factory=dict)
    """Further keys for the image's record."""
    id: int | None = None
    """By default, its position plus 1."""


def recognises(path: Path, head: str) -> bool:
    if path.suffix.lower() != ".json" and not re.match(
        r'\s*\{\s*"(info|licenses|images|categories|annotations)"', head
    ):
        return False
    data = load(path)  # JSON that does not parse may have been a label file, so that error stands
    if isinstance(data, list):
        return bool(data) and isinstance(data[0], dict) and {"image_id", "bbox"} <= data[0].keys()
    return isinstance(data, dict) and sum(isinstance(data.get(key), list) for key in Dataset.model_fields) >= 2


def read(paths: Sequence[Path], classes: Sequence[str]) -> list[LabelSet]:
    return [label_set for path in paths for label_set in _read_labels(path)]


def _read_labels(path: Path) -> list[LabelSet]:
    data = load(path)
    dataset = None if isinstance(data, list) else check(data, Dataset, path)
    by_model = {image.id for image in dataset.images if image.origin == MODEL_LABELLED} if dataset else set()
    if not dataset or _are_detections([each for each in dataset.annotations if each.image_id not in by_model]):
        raise LabelError(
            f"{path} holds a detector's results, not labels. Score it with `trocar evaluate --predictions`."
        )
    classes, boxes = unpack(dataset, path)
    label_set = LabelSet(path, NAME, classes, declares_classes=True)
    folders, looked_at = _picture_folders(path), _vouches_for_empty(data, dataset, path)
    for index, (image, its_boxes) in enumerate(zip(dataset.images, boxes, strict=True)):
        if image.id in by_model:
            continue
        name = image.file_name.replace("\\", "/")
        size = Size(image.width, image.height) if image.width and image.height else None
        media = first_file(folder / name for folder in folders)
        certain = replace(its_boxes, scores=np.ones(len(its_boxes)))
        label_set.pictures.append(BoxedPicture(name, certain, f"{path}, images[{index}]", size, media, looked_at))
    if by_model:
        label_set.notes.append(f"{path}: skipped {counted(len(by_model), 'picture')} that a model labelled.")
    return _by_known_classes(label_set)


def _vouches_for_empty(data: object, dataset: Dataset, path: Path) -> bool | None:
    """Trocar lists only pictures that were looked at. CVAT and Label Studio list a task's every picture."""
    match data:
        case {"info": {"description": str(description)}} if description.endswith("by Trocar"):
            return True
        case {"info": {"contributor": "Label Studio"}} | {"images": [{"flickr_url": "", "date_captured": 0}, *_]}:
            return False
    is_cvat = path.stem == "instances_default" or any(each.attributes for each in dataset.annotations)
    return False if is_cvat else None


def _by_known_classes(whole: LabelSet) -> list[LabelSet]:
    """Pictures on which some classes are unknown go in sets of their own, which declare only the others."""
    groups = grouped(whole.pictures, _unknown_classes)
    sets = [replace(whole, pictures=groups.pop(frozenset(), []))]
    for unknown, pictures in groups.items():
        known = tuple(name for label, name in enumerate(whole.classes) if label not in unknown)
        partial = [replace(picture, boxes=picture.boxes.renamed(whole.classes, known)) for picture in pictures]
        sets.append(LabelSet(whole.path, NAME, known, declares_classes=True, pictures=partial))
    return sets


def _unknown_classes(picture: BoxedPicture) -> frozenset[int]:
    """Those that have nothing but a crowd region over the whole picture, which is how `write` says unknown."""
    boxes = picture.boxes
    blanket = boxes.ignore & (boxes.xyxy == (0, 0, *(picture.size or (-1, -1)))).all(axis=1)
    return frozenset(boxes.labels[blanket].tolist()) - frozenset(boxes.labels[~blanket].tolist())


def _are_detections(annotations: Sequence[Annotation]) -> bool:
    """Some tools give true boxes a score of 1, and keep the score of a proposal that a person accepted."""
    scores = {annotation.score for annotation in annotations}
    return None not in scores and bool(scores - {1})


def _picture_folders(path: Path) -> list[Path]:
    """Where the layouts of COCO itself, Roboflow, CVAT and FiftyOne keep their pictures, the most specific first."""
    here, split = path.parent, path.stem.removeprefix("instances_")
    below = (f"images/{split}", split, ".", "images", "data", "JPEGImages")
    return [root / name for root in (here, here.resolve().parent) for name in below if (root / name).is_dir()]


def write(
    folder: Path, classes: Sequence[str], pictures: Sequence[ExportedPicture], categories: Sequence[int] = ()
) -> None:
    records = map(_coco_picture, pictures)
    write_coco(folder / "annotations.json", classes, records, "Labels exported by Trocar", categories=categories)


def _coco_picture(picture: ExportedPicture) -> CocoPicture:
    # COCO cannot say that nobody looked for a class, but a crowd region over the whole picture has the same effect.
    boxes = picture.known.boxes_ignoring_unknown(picture.size)
    side = {"split": "train", "origin": picture.part} if picture.part == MODEL_LABELLED else {"split": picture.part}
    place = {"video": picture.video, "frame": picture.frame, "operation": picture.operation}
    return CocoPicture(str(picture.file), picture.size, boxes, {**place, **side}, picture.id)


def write_coco(
    path: Path,
    classes: Sequence[str],
    pictures: Iterable[CocoPicture],
    description: str,
    *,
    scores: bool = False,
    categories: Sequence[int] = (),
) -> None:
    """Write labels, or with `scores` detections. `categories` are the classes' ids.

    By default every id counts from 1: pycocotools takes 0 for no match.
    """
    categories, taken = categories or range(1, len(classes) + 1), set()
    images: list[dict[str, object]] = []
    annotations: list[dict[str, object]] = []
    for position, picture in enumerate(pictures, 1):
        taken.add(number := next(each for each in count(picture.id or position) if each not in taken))
        images.append({**picture.extra, "id": number, "file_name": picture.file_name, **picture.size._asdict()})
        for record in _box_records(picture.boxes, categories, scores or picture.extra.get("origin") == MODEL_LABELLED):
            annotations.append({"id": len(annotations) + 1, "image_id": number, **record})
    dataset = {
        "info": {"description": description},
        "licenses": [],
        "categories": [{"id": number, "name": name} for number, name in zip(categories, classes, strict=True)],
        "images": images,
        "annotations": annotations,
    }
    write_text(path, json.dumps(dataset, allow_nan=False, default=np.generic.item))


def _box_records(boxes: Boxes, categories: Sequence[int], scores: bool) -> Iterator[dict[str, object]]:
    for (left, top, right, bottom), label, score, ignore, track in box_rows(boxes):
        width, height = round(right - left, DECIMALS), round(bottom - top, DECIMALS)
        record = {
            "category_id": categories[label],
            "bbox": [left, top, width, height],
            "area": round(width * height, DECIMALS),
            "iscrowd": int(ignore),
        }
        if scores:
            record["score"] = score
        if track != NO_TRACK:
            record["track_id"] = track
        yield record


def read_predictions(
    path: Path, file_names: Sequence[str | None], classes: Sequence[str], ids: ProjectIds | None = None
) -> list[Boxes]:
    """A detector's boxes on each of the named pictures, with labels that point into `classes`.

    A results list uses the ids of an export, or names its pictures.
    A whole COCO file goes by file and class names. `None` keeps the place of a picture that is not scored.
    """
    with disk_errors(path, "read"):
        data = load(path)
    if isinstance(data, list):
        boxes = _read_results(path, check(data, list[Annotation], path), file_names, classes, ids or ProjectIds())
    else:
        boxes = _read_detections(path, check(data, Dataset, path), file_names, classes)
    return [Boxes.of() if name is None else boxes.get(position, Boxes.of()) for position, name in enumerate(file_names)]


def _read_results(
    path: Path, results: Sequence[Annotation], file_names: Sequence[str | None], classes: Sequence[str], ids: ProjectIds
) -> dict[int, Boxes]:
    _require_scores(results, path)
    for result in results:
        result.image_id = result.file_name or result.image_id
    given = list(dict.fromkeys(result.image_id for result in results))
    counted_from_1: dict[Id, int] = {label + 1: label for label in range(len(classes))}
    labels: dict[Id, int] = dict(ids.labels.items()) or counted_from_1
    if not (positions := _positions_by_id(given, file_names, ids, path)):
        positions = _positions_by_name(given, file_names, path)
        if all(result.category_id in counted_from_1 for result in results):  # as Ultralytics counts a YOLO export's
            labels = counted_from_1
    return group(results, positions, labels, path)


def _positions_by_id(
    given: Sequence[Id], file_names: Sequence[str | None], ids: ProjectIds, path: Path
) -> dict[Id, int]:
    """Empty unless some are ids of the named pictures. The rest are then of pictures that are not scored."""
    known: dict[Id, int] = {}
    for position, name in enumerate(file_names):
        stem, _, frame = PurePosixPath(name or "").stem.rpartition("_")
        if frame.isdecimal():
            known |= {image_id(each, int(frame)): position for each in (stem, ids.earlier_stems.get(stem, stem))}
    if not (found := {each: known[each] for each in given if each in known}):
        return {}
    if lacking := {*known.values()} - {*found.values()}:
        logger.warning(
            "%s has no box on %s, such as %s. If they were boxed after the export, export and detect again.",
            *(path, counted(len(lacking), "held-out picture"), file_names[min(lacking)]),
        )
    return {each: len(file_names) for each in given if isinstance(each, int) and each >= FRAMES_PER_BLOCK} | found


def _positions_by_name(given: Sequence[Id], file_names: Sequence[str | None], path: Path) -> dict[Id, int]:
    """Ultralytics writes a stem, and makes a number of it if it can."""
    named = match_names([str(each) for each in given], file_names, path)
    found = {each: named[str(each)] for each in given if str(each) in named}
    if found and len(given) - len(found) <= file_names.count(None):
        return dict.fromkeys(given, len(file_names)) | found  # the rest can be pictures that are not scored
    return found


def _read_detections(
    path: Path, dataset: Dataset, file_names: Sequence[str | None], classes: Sequence[str]
) -> dict[int, Boxes]:
    _require_scores(dataset.annotations, path)
    its_classes, boxes = unpack(dataset, path)
    its_keys, keys = [class_key(name) for name in its_classes], [class_key(name) for name in classes]
    if strangers := [name for name in its_classes if class_key(name) not in keys]:
        if len(strangers) == len(its_classes):
            raise LabelError(f"{path} has none of the classes {', '.join(classes)}. Rename its categories to match.")
        logger.warning("%s: boxes of %s are not scored, since no labels have that class.", path, ", ".join(strangers))

    positions = match_names([image.file_name for image in dataset.images], file_names, path)
    found = {
        positions[image.file_name]: its_boxes.renamed(its_keys, keys)
        for image, its_boxes in zip(dataset.images, boxes, strict=True)
        if image.file_name in positions
    }
    if missing := [name for position, name in enumerate(file_names) if name is not None and position not in found]:
        raise LabelError(
            f"{path} lacks {len(missing)} of the pictures to be scored, such as {missing[0]}. "
            "Run the detector on all of them, and list those without boxes too."
        )
    return found


def _require_scores(annotations: Iterable[Annotation], path: Path) -> None:
    if any(annotation.score is None for annotation in annotations):
        raise LabelError(f"{path} has boxes without a score. Give a detector's results, or `trocar import` labels.")
