"""A detector's boxes in COCO's two forms: a results list, and a whole file with scores."""

import logging
from collections.abc import Iterable, Sequence
from pathlib import Path, PurePosixPath

from trocar.core.boxes import Boxes
from trocar.core.errors import LabelError
from trocar.core.keypoints import NO_KEYPOINTS, KeypointSchema
from trocar.core.labels import class_key
from trocar.core.words import counted
from trocar.formats.coco_ids import FRAMES_PER_BLOCK, ProjectIds, image_id
from trocar.formats.coco_records import Annotation, Dataset, Id, group, read_points, unpack
from trocar.formats.files import disk_errors
from trocar.formats.json_files import check, load
from trocar.formats.keypoints import Point, in_columns, in_schema
from trocar.formats.picture_names import match_names

logger = logging.getLogger(__name__)


def read_predictions(
    path: Path,
    file_names: Sequence[str | None],
    classes: Sequence[str],
    ids: ProjectIds | None = None,
    keypoints: KeypointSchema = NO_KEYPOINTS,
) -> list[Boxes]:
    """A detector's boxes on each of the named pictures, with labels that point into `classes`.

    A results list uses the ids of an export, or names its pictures.
    A whole COCO file goes by file and class names. `None` keeps the place of a picture that is not scored.
    """
    with disk_errors(path, "read"):
        data = load(path)
    if isinstance(data, list):
        boxes = _read_results(
            path, check(data, list[Annotation], path), file_names, classes, ids or ProjectIds(), keypoints
        )
    else:
        boxes = _read_detections(path, check(data, Dataset, path), file_names, classes, keypoints)
    return [Boxes.of() if name is None else boxes.get(position, Boxes.of()) for position, name in enumerate(file_names)]


def _read_results(
    path: Path,
    results: Sequence[Annotation],
    file_names: Sequence[str | None],
    classes: Sequence[str],
    ids: ProjectIds,
    keypoints: KeypointSchema,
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
    if not (keypoints.names and any(result.keypoints for result in results)):
        return group(results, positions, labels, path)

    def points(result: Annotation) -> dict[str, Point]:
        """Its class's own, as in a COCO export, or those of all classes, as in YOLO pose."""
        own = keypoints.by_class[labels[result.category_id]]
        return read_points(result, own if len(result.keypoints or ()) == 3 * len(own) else keypoints.names, path)

    return group(results, positions, labels, path, lambda some: in_columns([*map(points, some)], keypoints))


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
    path: Path, dataset: Dataset, file_names: Sequence[str | None], classes: Sequence[str], keypoints: KeypointSchema
) -> dict[int, Boxes]:
    _require_scores(dataset.annotations, path)
    its_classes, its_points, boxes = unpack(dataset, path)
    check_classes(path, its_classes, classes, called="categories")
    its_keys, keys = [class_key(name) for name in its_classes], [class_key(name) for name in classes]
    positions = match_names([image.file_name for image in dataset.images], file_names, path)
    found = {
        positions[image.file_name]: in_schema(its_boxes.renamed(its_keys, keys), its_points, keypoints)
        for image, its_boxes in zip(dataset.images, boxes, strict=True)
        if image.file_name in positions
    }
    if missing := [name for position, name in enumerate(file_names) if name is not None and position not in found]:
        raise LabelError(
            f"{path} lacks {len(missing)} of the pictures to be scored, such as {missing[0]}. "
            "Run the detector on all of them, and list those without boxes too."
        )
    return found


def check_classes(path: Path, found: Sequence[str], classes: Sequence[str], called: str) -> None:
    """Warn of a file's classes that no labels have, and refuse it if that is all of them."""
    keys = {class_key(name) for name in classes}
    if strangers := [name for name in found if class_key(name) not in keys]:
        if len(strangers) == len(found):
            raise LabelError(f"{path} has none of the classes {', '.join(classes)}. Rename its {called} to match.")
        logger.warning("%s: boxes of %s are not scored, since no labels have that class.", path, ", ".join(strangers))


def _require_scores(annotations: Iterable[Annotation], path: Path) -> None:
    if any(annotation.score is None for annotation in annotations):
        raise LabelError(f"{path} has boxes without a score. Give a detector's results, or `trocar import` labels.")
