"""Pascal VOC: one XML file per picture, with 1-based, inclusive corners."""

import math
from collections.abc import Sequence
from pathlib import Path, PureWindowsPath
from typing import NamedTuple
from xml.etree.ElementTree import Element

from trocar.core.arrays import Size
from trocar.core.boxes import NO_TRACK, Boxes
from trocar.core.errors import LabelError
from trocar.core.keypoints import KeypointSchema
from trocar.core.labels import BoxedPicture, LabelSet, class_key
from trocar.core.shapes import around_turned
from trocar.formats import xml_files
from trocar.formats.exported import ExportedPicture, box_rows, grouped, pixels
from trocar.formats.files import is_from_cvat, picture_of, pictures_near, write_text
from trocar.formats.values import corners, declared_size, merge_classes, number, refuse_fractions, whole_number
from trocar.formats.xml_files import line_of, text_of

NAME = "Pascal VOC"


class _Object(NamedTuple):
    name: str
    xyxy: list[float]
    difficult: bool
    track: int


class _Annotation(NamedTuple):
    path: Path
    filename: str
    size: Size | None
    objects: list[_Object]


def recognises(path: Path, head: str) -> bool:
    return xml_files.root_tag(path, head) == "annotation"


def read(paths: Sequence[Path], classes: Sequence[str]) -> list[LabelSet]:
    folders = grouped(map(_read_annotation, sorted(paths)), lambda annotation: annotation.path.parent)
    return [_label_set(folder, annotations) for folder, annotations in folders.items()]


def _label_set(folder: Path, annotations: Sequence[_Annotation]) -> LabelSet:
    names = (item.name for annotation in annotations for item in annotation.objects)
    classes, labels = merge_classes(sorted(names, key=class_key))
    label_set = LabelSet(folder, NAME, classes, declares_classes=False)
    pictures, looked_at = pictures_near(folder), False if is_from_cvat(folder) else None
    for path, filename, size, objects in annotations:
        target, media = picture_of(path, PureWindowsPath(filename), pictures, label_set.notes)
        boxes = Boxes.of(
            [item.xyxy for item in objects],
            [labels[item.name] for item in objects],
            ignore=[item.difficult for item in objects],
            tracks=[item.track for item in objects],
        )
        label_set.pictures.append(BoxedPicture(target, boxes, str(path), size, media, looked_at))
    refuse_fractions((picture.boxes for picture in label_set.pictures), folder)
    return label_set


def _read_annotation(path: Path) -> _Annotation:
    root = xml_files.parse(path)
    filename = PureWindowsPath(text_of(root, "filename")).name  # either kind of slash
    width, height = (whole_number(text_of(root, f"size/{side}") or "0", side, str(path)) for side in Size._fields)
    objects = [_read_object(path, element) for element in root.iter("object")]
    return _Annotation(path, filename, declared_size(width, height), objects)


def _read_object(path: Path, element: Element) -> _Object:
    def child(tag: str) -> tuple[str, str]:
        found = element.find(tag)
        if found is None or not (text := (found.text or "").strip()):
            raise LabelError(f"{line_of(path, element)}: the object has no <{tag}>. Complete or remove it.")
        return text, line_of(path, found)

    def values(shape: str, *tags: str) -> list[float]:
        return [number(text, tag, where) for tag in tags for text, where in [child(f"{shape}/{tag}")]]

    where = line_of(path, element)
    extra = {text_of(each, "name"): text_of(each, "value") for each in element.iterfind("attributes/attribute")}
    if element.find("robndbox") is not None:  # roLabelImg's, by its centre and in radians
        x, y, width, height, radians = values("robndbox", "cx", "cy", "w", "h", "angle")
        xyxy, degrees = corners(x - width / 2, y - height / 2, width, height, where), math.degrees(radians)
    else:
        left, top, right, bottom = values("bndbox", "xmin", "ymin", "xmax", "ymax")
        xyxy = corners(left - 1, top - 1, right - left + 1, bottom - top + 1, where)
        degrees = number(extra.get("rotation") or text_of(element, "rotation") or "0", "rotation", where)
    track = extra.get("track_id") or extra.get("track") or text_of(element, "trackid") or text_of(element, "track_id")
    return _Object(
        child("name")[0],
        around_turned(xyxy, degrees, pivot=0.5)[0].tolist() if degrees else xyxy,
        bool({text_of(element, "difficult").lower(), extra.get("ignored", "").lower()} & {"1", "true"}),
        whole_number(track, "the track", where, least=NO_TRACK) if track else NO_TRACK,
    )


def write(
    folder: Path, classes: Sequence[str], pictures: Sequence[ExportedPicture], _keypoints: KeypointSchema
) -> None:
    for picture in pictures:
        root = xml_files.fill(Element("annotation"), folder="JPEGImages", filename=picture.file.name)
        xml_files.add(root, "size", **picture.size._asdict(), depth=3)
        for (left, top, right, bottom), label, _, ignore, *_ in box_rows(picture.known.boxes):
            item = xml_files.add(
                root, "object", name=classes[label], pose="Unspecified", truncated=0, difficult=+ignore
            )
            xmin, ymin, xmax, ymax = map(pixels, (left + 1, top + 1, right, bottom))
            xml_files.add(item, "bndbox", xmin=xmin, ymin=ymin, xmax=xmax, ymax=ymax)
        xml_files.write(folder / picture.part / "Annotations" / f"{picture.file.stem}.xml", root)
    for part, group in grouped(pictures, lambda picture: picture.part).items():
        stems = "".join(f"{picture.file.stem}\n" for picture in group)
        write_text(folder / part / "ImageSets" / "Main" / f"{'test' if part == 'test' else 'train'}.txt", stems)
