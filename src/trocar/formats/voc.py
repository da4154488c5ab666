"""Pascal VOC: one XML file per picture, with 1-based, inclusive corners."""

from collections.abc import Mapping, Sequence
from pathlib import Path, PureWindowsPath
from typing import NamedTuple
from xml.etree.ElementTree import Element

from trocar.core.arrays import Size
from trocar.core.boxes import Boxes
from trocar.core.errors import LabelError
from trocar.core.labels import BoxedPicture, LabelSet, class_key
from trocar.formats import xml_files
from trocar.formats.exported import ExportedPicture, box_rows, grouped, pixels
from trocar.formats.files import files_in, write_text
from trocar.formats.values import corners, merge_classes, number, refuse_fractions, whole_number
from trocar.formats.xml_files import line_of, text_of
from trocar.media.stills import PICTURE_SUFFIXES

NAME = "Pascal VOC"


class _Object(NamedTuple):
    name: str
    xyxy: list[float]
    difficult: bool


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
    pictures = _pictures_near(folder)
    for path, filename, size, objects in annotations:
        target, media = _picture_of(path, filename, pictures)
        if filename and Path(target).stem != Path(filename).stem:
            label_set.notes.append(f"{path}: <filename> says {filename}, but the file's own name holds: {target}.")
        boxes = Boxes.of(
            [item.xyxy for item in objects],
            [labels[item.name] for item in objects],
            ignore=[item.difficult for item in objects],
        )
        label_set.pictures.append(BoxedPicture(target, boxes, str(path), size, media))
    refuse_fractions((picture.boxes for picture in label_set.pictures), folder)
    return label_set


def _pictures_near(folder: Path) -> dict[str, Path]:
    """Pictures by name and by stem. Those beside the XML files come last, so they win."""
    root = folder.resolve().parent
    files = [
        file for near in (root / "images", root / "JPEGImages", folder) for file in files_in(near, PICTURE_SUFFIXES)
    ]
    return {key: file for file in files for key in (file.stem, file.name)}


def _picture_of(path: Path, filename: str, pictures: Mapping[str, Path]) -> tuple[str, Path | None]:
    """Renaming a picture and its XML file leaves `<filename>` stale, so it counts only if nothing speaks against it."""
    own_name = path.stem
    if Path(own_name).suffix.lower() not in PICTURE_SUFFIXES:
        suffix = Path(filename).suffix
        own_name += suffix if suffix.lower() in PICTURE_SUFFIXES else ".jpg"
    media = pictures.get(own_name) or pictures.get(path.stem) or pictures.get(filename)
    return media.name if media else own_name, media


def _read_annotation(path: Path) -> _Annotation:
    root = xml_files.parse(path)
    filename = PureWindowsPath(text_of(root, "filename")).name  # either kind of slash
    width, height = (whole_number(text_of(root, f"size/{side}") or "0", side, str(path)) for side in Size._fields)
    objects = [_read_object(path, element) for element in root.iter("object")]
    return _Annotation(path, filename, Size(width, height) if width and height else None, objects)


def _read_object(path: Path, element: Element) -> _Object:
    def child(tag: str) -> tuple[str, str]:
        found = element.find(tag)
        if found is None or not (text := (found.text or "").strip()):
            raise LabelError(f"{line_of(path, element)}: the object has no <{tag}>. Complete or remove it.")
        return text, line_of(path, found)

    def corner(tag: str) -> float:
        text, where = child(f"bndbox/{tag}")
        return number(text, tag, where)

    left, top, right, bottom = corner("xmin") - 1, corner("ymin") - 1, corner("xmax"), corner("ymax")
    xyxy = corners(left, top, right - left, bottom - top, line_of(path, element))
    return _Object(child("name")[0], xyxy, text_of(element, "difficult").lower() in ("1", "true"))


def write(folder: Path, classes: Sequence[str], pictures: Sequence[ExportedPicture]) -> None:
    for picture in pictures:
        root = xml_files.fill(Element("annotation"), folder="JPEGImages", filename=picture.file.name)
        xml_files.add(root, "size", **picture.size._asdict(), depth=3)
        for (left, top, right, bottom), label, _, ignore, _ in box_rows(picture.known.boxes):
            item = xml_files.add(
                root, "object", name=classes[label], pose="Unspecified", truncated=0, difficult=+ignore
            )
            xmin, ymin, xmax, ymax = map(pixels, (left + 1, top + 1, right, bottom))
            xml_files.add(item, "bndbox", xmin=xmin, ymin=ymin, xmax=xmax, ymax=ymax)
        xml_files.write(folder / picture.part / "Annotations" / f"{picture.file.stem}.xml", root)
    for part, group in grouped(pictures, lambda picture: picture.part).items():
        stems = "".join(f"{picture.file.stem}\n" for picture in group)
        write_text(folder / part / "ImageSets" / "Main" / f"{'test' if part == 'test' else 'train'}.txt", stems)
