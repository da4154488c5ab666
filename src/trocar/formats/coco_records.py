"""From the records of a COCO file to boxes."""

from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Annotated, NamedTuple

from pydantic import AliasChoices, BeforeValidator, Field

from trocar.core.arrays import Floats
from trocar.core.boxes import NO_TRACK, Boxes
from trocar.core.errors import LabelError
from trocar.core.keypoints import KeypointSchema
from trocar.core.labels import numbered_names
from trocar.core.shapes import around_turned
from trocar.core.words import counted
from trocar.formats.json_files import Name, Number, Record, Side
from trocar.formats.keypoints import Point, flagged_point, in_columns, schema_of
from trocar.formats.values import LARGEST, merge_classes, refuse_fractions

Id = int | str
CategoryId = Annotated[Id, Field(union_mode="left_to_right")]
"""Digits are a number, also in quotation marks. In an image's id they may be a picture's name."""
TrackId = Annotated[
    Annotated[int, Field(ge=NO_TRACK, lt=LARGEST)] | None, BeforeValidator(lambda value: None if value == "" else value)
]
_TRACK_KEYS = ("track_id", "track", "tracking_id", "instance_id", "object_id")


class Image(Record):
    id: Id
    file_name: Name
    width: Annotated[int, Field(ge=0)] | None = None
    height: Annotated[int, Field(ge=0)] | None = None
    origin: object = None
    """Trocar's own exports mark model-labelled pictures here."""


class Category(Record):
    id: CategoryId
    name: Name
    supercategory: object = None
    keypoints: list[Annotated[str, BeforeValidator(str)]] | None = None


class Attributes(Record):
    """CVAT, and Datumaro on which its exports are built, keep here what COCO has no key for."""

    rotation: Number | None = None
    """Degrees clockwise about the centre of `bbox`, which is the box before it was turned."""
    track_id: Annotated[TrackId, Field(validation_alias=AliasChoices(*_TRACK_KEYS))] = None
    outside: bool | None = None
    ignored: bool | None = None


_NO_ATTRIBUTES = Attributes()


class Annotation(Record):
    """A true box, or with a score a detection."""

    image_id: Id
    category_id: CategoryId
    bbox: tuple[Number, Number, Side, Side]
    """Left, top, width and height."""
    keypoints: list[Number] | None = None
    """x, y and a flag for each of its category's points."""
    iscrowd: bool | None = None
    ignore: bool | None = None
    score: Number | None = None
    track_id: Annotated[TrackId, Field(validation_alias=AliasChoices(*_TRACK_KEYS))] = None
    rotation: Number | None = None
    attributes: Annotated[
        Attributes | None, BeforeValidator(lambda value: value if isinstance(value, dict) else None)
    ] = None
    file_name: str | None = None
    """Ultralytics adds this to its results."""
    is_mask: Annotated[bool, BeforeValidator(lambda value: isinstance(value, dict))] = Field(
        False, alias="segmentation"
    )

    @property
    def is_ignored(self) -> bool:
        """CVAT sets `iscrowd` on every mask that was drawn with its brush."""
        extra = self.attributes
        return bool(self.ignore or (extra and extra.ignored) or (self.iscrowd and not (extra and self.is_mask)))


class Dataset(Record):
    images: list[Image]
    categories: list[Category]
    annotations: list[Annotation]


class Unpacked(NamedTuple):
    classes: tuple[str, ...]
    keypoints: KeypointSchema
    boxes: list[Boxes]
    """Of each image."""


def unpack(dataset: Dataset, path: Path) -> Unpacked:
    _refuse_shared_ids(dataset.images, "images", path)
    _refuse_shared_ids(dataset.categories, "categories", path)
    # Roboflow lists the parent of its classes as one more category.
    used = {annotation.category_id for annotation in dataset.annotations}
    parents = {
        str(category.supercategory) for category in dataset.categories if category.supercategory != category.name
    }
    names = {c.id: c.name for c in dataset.categories if c.id in used or c.name not in parents}
    classes, labels = merge_classes(names.values())
    counts = {each.category_id: len(each.keypoints) // 3 for each in dataset.annotations if each.keypoints}
    points = {c.id: c.keypoints or numbered_names(counts.get(c.id, 0)) for c in dataset.categories if c.id in names}
    schema = schema_of(len(classes), ((labels[names[n]], each) for n, each in points.items()), f"{path}, categories")
    boxes = group(
        dataset.annotations,
        {image.id: position for position, image in enumerate(dataset.images)},
        {category_id: labels[name] for category_id, name in names.items()},
        path,
        lambda items: in_columns([read_points(item, points[item.category_id], path) for item in items], schema),
    )
    return Unpacked(classes, schema, [boxes[position] for position in range(len(dataset.images))])


def group(
    annotations: Sequence[Annotation],
    positions: Mapping[Id, int],
    labels: Mapping[Id, int],
    path: Path,
    keypoints: Callable[[Sequence[Annotation]], Floats | None] = lambda _: None,
) -> defaultdict[int, Boxes]:
    """The boxes at each position, given the position of each image id and the label of each category id."""
    groups = defaultdict(list)
    for annotation in annotations:
        for key, known in (("image_id", positions), ("category_id", labels)):
            if (value := getattr(annotation, key)) not in known:
                raise LabelError(
                    f"{path}: a box has the unknown {key} {value!r}. "
                    "Use the ids of the ground truth's own images and categories."
                )
        groups[positions[annotation.image_id]].append(annotation)
    boxes = defaultdict(Boxes.of, {position: _boxes(items, labels, keypoints) for position, items in groups.items()})
    refuse_fractions(boxes.values(), path)
    return boxes


def _boxes(
    annotations: Sequence[Annotation],
    labels: Mapping[Id, int],
    keypoints: Callable[[Sequence[Annotation]], Floats | None],
) -> Boxes:
    rows = [(item, extra) for item in annotations if not (extra := item.attributes or _NO_ATTRIBUTES).outside]
    tracks = (extra.track_id if item.track_id is None else item.track_id for item, extra in rows)
    return Boxes.of(
        [_corners(item.bbox, item.rotation or extra.rotation) for item, extra in rows],
        [labels[item.category_id] for item, _ in rows],
        [1 if item.score is None else item.score for item, _ in rows],
        [item.is_ignored for item, _ in rows],
        [NO_TRACK if track is None else track for track in tracks],
        keypoints([item for item, _ in rows]),
    )


def read_points(annotation: Annotation, names: Sequence[str], path: Path) -> dict[str, Point]:
    if not any(values := annotation.keypoints or []):
        return {}
    if len(values) != 3 * len(names):
        raise LabelError(
            f"{path}: a box on image {annotation.image_id!r} has {len(values)} numbers in `keypoints`, and its "
            f"category names {counted(len(names), 'point')}. List their names in the category's `keypoints`, and give "
            "each its x, y and visibility."
        )
    return {name: flagged_point(*values[3 * k : 3 * k + 3]) for k, name in enumerate(names)}


def _corners(bbox: Sequence[float], degrees: float | None) -> Sequence[float]:
    x, y, width, height = bbox
    xyxy = [x, y, x + width, y + height]
    return around_turned(xyxy, degrees, pivot=0.5)[0].tolist() if degrees else xyxy


def _refuse_shared_ids(records: Sequence[Image | Category], kind: str, path: Path) -> None:
    for shared, count in Counter(record.id for record in records).most_common(1):
        if count > 1:
            raise LabelError(f"{path}: {count} {kind} have the id {shared!r}. Give each its own.")
