"""COCO JSON: boxes as left, top, width and height in pixels from 0."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import count
from pathlib import Path

import numpy as np

from trocar.core.arrays import Size
from trocar.core.boxes import NO_TRACK, Boxes
from trocar.core.errors import LabelError
from trocar.core.keypoints import NO_KEYPOINTS, KeypointSchema
from trocar.core.labels import BoxedPicture, LabelSet
from trocar.core.shapes import DECIMALS
from trocar.core.words import counted
from trocar.formats.coco_records import Annotation, Dataset, unpack
from trocar.formats.exported import ExportedPicture, box_rows, grouped
from trocar.formats.files import MODEL_LABELLED, first_file, write_text
from trocar.formats.json_files import check, load
from trocar.formats.keypoints import in_schema, placed_points
from trocar.formats.values import declared_size

NAME = "COCO"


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
    classes, keypoints, boxes = unpack(dataset, path)
    label_set = LabelSet(path, NAME, classes, declares_classes=True, keypoints=keypoints)
    folders, looked_at = _picture_folders(path), _vouches_for_empty(data, dataset, path)
    for index, (image, its_boxes) in enumerate(zip(dataset.images, boxes, strict=True)):
        if image.id in by_model:
            continue
        name = image.file_name.replace("\\", "/")
        size = declared_size(image.width, image.height)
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
        schema = KeypointSchema.of(known, whole.keypoints.to_dict(whole.classes))
        partial = [
            replace(each, boxes=in_schema(each.boxes.renamed(whole.classes, known), whole.keypoints, schema))
            for each in pictures
        ]
        sets.append(LabelSet(whole.path, NAME, known, declares_classes=True, pictures=partial, keypoints=schema))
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
    folder: Path,
    classes: Sequence[str],
    pictures: Sequence[ExportedPicture],
    keypoints: KeypointSchema = NO_KEYPOINTS,
    categories: Sequence[int] = (),
) -> None:
    path, records = folder / "annotations.json", map(_coco_picture, pictures)
    write_coco(path, classes, records, "Labels exported by Trocar", categories=categories, keypoints=keypoints)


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
    keypoints: KeypointSchema = NO_KEYPOINTS,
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
        scored = scores or picture.extra.get("origin") == MODEL_LABELLED
        for record in _box_records(picture.boxes, categories, keypoints, scored):
            annotations.append({"id": len(annotations) + 1, "image_id": number, **record})
    named = {name: {"keypoints": points, "skeleton": []} for name, points in keypoints.to_dict(classes).items()}
    dataset = {
        "info": {"description": description},
        "licenses": [],
        "categories": [
            {"id": number, "name": name, **named.get(name, {})}
            for number, name in zip(categories, classes, strict=True)
        ],
        "images": images,
        "annotations": annotations,
    }
    write_text(path, json.dumps(dataset, allow_nan=False, default=np.generic.item))


def _box_records(
    boxes: Boxes, categories: Sequence[int], keypoints: KeypointSchema, scores: bool
) -> Iterator[dict[str, object]]:
    for (left, top, right, bottom), label, score, ignore, track, points in box_rows(boxes):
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
        if keypoints.names and (names := keypoints.by_class[label]):
            placed = placed_points(points, keypoints)
            triples = (placed.get(name, (0, 0, 0)) for name in names)
            record["keypoints"] = [value for x, y, flag in triples for value in (x, y, int(flag))]
            record["num_keypoints"] = len(placed.keys() & names)
        yield record
