"""CVAT XML 1.1, for images and for video: corners in pixels from 0, and frames from 0."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path, PurePosixPath
from typing import NamedTuple
from xml.etree.ElementTree import Element, SubElement

from trocar.core.arrays import Size
from trocar.core.boxes import NO_TRACK, Boxes
from trocar.core.errors import LabelError
from trocar.core.frames import FrameId
from trocar.core.labels import BoxedPicture, LabelSet, class_key
from trocar.core.shapes import around, around_turned
from trocar.core.words import counted
from trocar.formats import xml_files
from trocar.formats.exported import ExportedPicture, box_rows, grouped, pixels
from trocar.formats.files import MODEL_LABELLED, first_file, refuse_namesakes, video_names
from trocar.formats.values import corners, merge_classes, number, refuse_fractions, whole_number
from trocar.formats.xml_files import line_of, text_of

NAME = "CVAT XML"

EMPTY = "no instruments"
"""The tag that confirms an empty picture. CVAT lists every frame, whether or not anyone looked at it."""

_SHAPES = ("box", "polygon", "mask")
_CORNERS = ("xtl", "ytl", "xbr", "ybr")


class _Task(NamedTuple):
    video: str
    is_video: bool
    media: Path | None
    size: Size | None
    offset: int
    """What a project export has added to its frame numbers."""


def recognises(path: Path, head: str) -> bool:
    return xml_files.root_tag(path, head) == "annotations"


def read(paths: Sequence[Path], classes: Sequence[str]) -> list[LabelSet]:
    return [_read_file(path) for path in paths]


def _read_file(path: Path) -> LabelSet:
    root = xml_files.parse(path)
    declared = [
        text_of(label, "name")
        for label in root.iterfind("meta/*/labels/label")
        if text_of(label, "type") in ("", "any", "rectangle", "polygon", "mask") and not label.findtext("parent")
    ]
    used = [each.get("label", "") for tag in _SHAPES for each in root.findall(f"image/{tag}")]
    used += [track.get("label", "") for track in root.iterfind("track") if any(s.tag in _SHAPES for s in track)]
    classes, labels = merge_classes(name for name in declared + used if class_key(name) not in ("", class_key(EMPTY)))
    label_set = LabelSet(path, NAME, classes, declares_classes=bool(declared))
    tasks = _tasks(path, root)
    refuse_namesakes((task.video for task in tasks.values() if task.is_video), path)
    label_set.pictures.extend(_images(path, root, tasks, labels))
    if unopened := len(root.findall("image")) - len(label_set.pictures):
        label_set.notes.append(
            f"{path}: {counted(unopened, 'picture')} without boxes stay unlabelled. Tag those that are empty “{EMPTY}”."
        )
    label_set.pictures.extend(_tracks(path, root, tasks, labels))
    if root.find("track") is not None:
        label_set.notes.append(f"{path}: frames on which no track is visible stay unlabelled.")
    others = (each for each in root.findall("image/*") + root.findall("track/*") if each.tag not in _SHAPES)
    for kind, unread in grouped((each for each in others if not _says_empty(each)), lambda each: each.tag).items():
        label_set.notes.append(f"{line_of(path, unread[0])}: skipped {len(unread)} of <{kind}>, which is not a box.")
    refuse_fractions((picture.boxes for picture in label_set.pictures), path)
    return label_set


def _tasks(path: Path, root: Element) -> dict[str | None, _Task]:
    """By the id that a project export gives its images and tracks. Any other export has one task, under None."""
    of_project = root.findall("meta/project/tasks/task")
    elements = of_project or root.findall("meta/task") or root.findall("meta/job") or [Element("task")]
    unnamed = path.absolute().parent.name if path.stem == "annotations" else path.stem  # as in a job's export

    def count(element: Element, tag: str) -> int:
        return whole_number(text_of(element, tag) or "0", tag, line_of(path, element))

    tasks: dict[str | None, _Task] = {}
    offsets: Counter[str] = Counter()
    for task in sorted(elements, key=lambda task: count(task, "id")):
        source = text_of(task, "source") or text_of(root, "meta/source")
        file = source or text_of(task, "name") or unnamed
        sides = task if task.find("original_size") is not None else root.find("meta")
        size = None if sides is None else Size(*(count(sides, f"original_size/{side}") for side in Size._fields))
        subset = text_of(task, "subset")
        tasks[text_of(task, "id") if of_project else None] = _Task(
            video_names([file])[file],
            bool(source) or text_of(task, "mode") == "interpolation",
            first_file([path.parent / source]),
            size if size and all(size) else None,
            offsets[subset],
        )
        step = re.search(r"step\s*=\s*(\d{1,9})", text_of(task, "frame_filter"))
        offsets[subset] += count(task, "start_frame") + (int(step[1]) if step else 1) * count(task, "size")
    return tasks


def _task_of(path: Path, element: Element, tasks: Mapping[str | None, _Task]) -> _Task:
    if task := tasks.get(None) or tasks.get(element.get("task_id")):
        return task
    raise LabelError(f"{line_of(path, element)}: it belongs to none of the project's tasks. Export each task alone.")


def _images(
    path: Path, root: Element, tasks: Mapping[str | None, _Task], labels: Mapping[str, int]
) -> Iterator[BoxedPicture]:
    for image in root.iterfind("image"):
        shapes = [_box(path, shape, shape, labels) for shape in image if shape.tag in _SHAPES]
        if not shapes and not any(map(_says_empty, image)):
            continue
        where, name, task = line_of(path, image), image.get("name", "").replace("\\", "/"), _task_of(path, image, tasks)
        size = Size(*(whole_number(image.get(side, "0"), side, where) for side in Size._fields))
        folders = (f"images/{image.get('subset', '')}", "images", ".")
        media = first_file(path.parent / f / f"{name}{suffix}" for f in folders for suffix in ("", ".PNG", ".png"))
        target: str | FrameId = name
        if task.is_video and (numbered := re.fullmatch(r"frame_(\d{1,15})", PurePosixPath(name).stem)):
            target = FrameId(task.video, int(numbered[1]) - task.offset)
            if media and not task.offset and not task.media:  # the pictures can stand in for a video that is not there
                target = f"{task.video}_{numbered[1]}{media.suffix}"
            else:
                media = task.media
        yield BoxedPicture(target, Boxes.join(shapes), where, size if all(size) else None, media)


def _tracks(
    path: Path, root: Element, tasks: Mapping[str | None, _Task], labels: Mapping[str, int]
) -> Iterator[BoxedPicture]:
    """An export has the interpolated boxes already, and its frame numbers include the task's start and step."""
    frames = defaultdict(list)
    for track in root.iterfind("track"):
        task = _task_of(path, track, tasks)
        for shape in track:
            if shape.tag in _SHAPES and shape.get("outside") != "1":
                where = line_of(path, shape)
                frame = whole_number(shape.get("frame", ""), "the frame", where, least=task.offset) - task.offset
                frames[task, frame].append((where, _box(path, shape, track, labels)))
    for (task, frame), found in frames.items():
        boxes = Boxes.join([box for _, box in found])
        yield BoxedPicture(FrameId(task.video, frame), boxes, found[0][0], task.size, task.media)


def _box(path: Path, shape: Element, owner: Element, labels: Mapping[str, int]) -> Boxes:
    """`owner` has the label: the shape's track, or the shape itself."""
    where = line_of(path, shape)

    def values(*keys: str) -> list[float]:
        return [number(shape.get(key, ""), key, where) for key in keys]

    if (label := labels.get(owner.get("label", ""))) is None:
        raise LabelError(f"{where}: the shape has no instrument as its label. Give it one, or remove it.")
    if shape.tag == "polygon":
        points = (point.partition(",")[::2] for point in shape.get("points", "").split(";"))
        xyxy = around([number(value, "a point", where) for point in points for value in point])
    elif shape.tag == "mask":
        left, top, width, height = values("left", "top", "width", "height")
        xyxy = corners(left, top, width, height, where)
    else:
        left, top, right, bottom = values(*_CORNERS)
        xyxy = corners(left, top, right - left, bottom - top, where)
    attributes = {each.get("name"): (each.text or "").strip().lower() for each in shape.iterfind("attribute")}
    track = owner.get("id") if owner.tag == "track" else attributes.get("track_id")
    return Boxes.of(
        around_turned(xyxy, number(shape.get("rotation", "0"), "rotation", where), pivot=0.5),
        label,
        ignore=attributes.get("ignored") == "true",
        tracks=whole_number(track, "the track", where, least=NO_TRACK) if track else NO_TRACK,
    )


def _says_empty(element: Element) -> bool:
    return element.tag == "tag" and class_key(element.get("label", "")) == class_key(EMPTY)


def write(folder: Path, classes: Sequence[str], pictures: Sequence[ExportedPicture]) -> None:
    """One task of images for each part. With tracks, CVAT would carry boxes on to frames that nobody labelled."""
    for part, group in grouped(pictures, lambda picture: picture.part).items():
        root = xml_files.fill(Element("annotations"), version="1.1")
        task = xml_files.add(SubElement(root, "meta"), "task", name=part, size=len(group), mode="annotation")
        _declare(SubElement(task, "labels"), classes)
        source = "auto" if part == MODEL_LABELLED else "manual"
        for place, picture in enumerate(group):
            width, height = map(str, picture.size)
            image = SubElement(root, "image", id=str(place), name=picture.file.name, width=width, height=height)
            for xyxy, label, _, ignore, track in box_rows(picture.known.boxes):
                sides = dict(zip(_CORNERS, map(pixels, xyxy), strict=True))
                box = SubElement(image, "box", sides, label=classes[label], source=source, occluded="0", z_order="0")
                SubElement(box, "attribute", name="ignored").text = str(ignore).lower()
                if track != NO_TRACK:
                    SubElement(box, "attribute", name="track_id").text = str(track)
            if not picture.known.boxes:
                SubElement(image, "tag", label=EMPTY, source=source)
        xml_files.write(folder / part / "annotations.xml", root)


def _declare(labels: Element, classes: Sequence[str]) -> None:
    for name in classes:
        attributes = SubElement(xml_files.add(labels, "label", name=name, type="rectangle"), "attributes")
        for key, kind, default in (("ignored", "checkbox", "false"), ("track_id", "text", "")):
            settings = {"mutable": True, "input_type": kind, "default_value": default, "values": default}
            xml_files.add(attributes, "attribute", name=key, **settings)
    xml_files.add(labels, "label", name=EMPTY, type="tag")
