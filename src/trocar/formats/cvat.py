"""CVAT XML 1.1, for images and for video: corners in pixels from 0, and frames from 0."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache
from itertools import chain
from pathlib import Path, PurePosixPath
from typing import NamedTuple
from xml.etree.ElementTree import Element

import numpy as np

from trocar.core.arrays import Size
from trocar.core.boxes import NO_TRACK, Boxes
from trocar.core.errors import LabelError
from trocar.core.frames import FrameId
from trocar.core.labels import BoxedPicture, LabelSet, class_key
from trocar.core.shapes import around, around_turned
from trocar.formats import xml_files
from trocar.formats.cvat_points import MARKS, box_around, group_of, read_mark
from trocar.formats.exported import grouped
from trocar.formats.files import MODEL_LABELLED, first_file, pictures_by_name, refuse_namesakes, video_names
from trocar.formats.marks import MarkedPicture, positions, with_marks
from trocar.formats.values import EMPTY, corners, declared_size, merge_classes, number, refuse_fractions, whole_number
from trocar.formats.xml_files import line_of, text_of

NAME = "CVAT XML"

_SHAPES = ("box", "polygon", "mask", "ellipse")
_READ = (*_SHAPES, *MARKS)
CORNERS = ("xtl", "ytl", "xbr", "ybr")
_LONGEST_TASK = 10**6
_NO_BOXES = Boxes.of()


class _Task(NamedTuple):
    video: str
    is_video: bool
    media: Path | None
    size: Size | None
    offset: int
    """What a project export has added to its frame numbers."""
    frames: range
    subset: str


class _Drawn(NamedTuple):
    """What to make of a file's shapes."""

    path: Path
    labels: Mapping[str, int]
    skeletons_are_objects: bool

    def on(self, picture: BoxedPicture, shapes: Sequence[tuple[Element, Element]]) -> MarkedPicture:
        """Each shape comes with what has its label: its track, or the shape itself."""
        boxes, marks = [], []
        groups: list[object] = []
        for shape, owner in shapes:
            if shape.tag in _SHAPES:
                boxes.append(_box(self.path, shape, owner, self.labels))
                groups.append(group_of(owner))
            elif len(positions(mark := read_mark(self.path, shape, owner))):
                if shape.tag == "skeleton" and self.skeletons_are_objects:
                    boxes.append(_box(self.path, shape, owner, self.labels))
                    groups.append((mark := mark._replace(group=shape)).group)
                marks.append(mark)
        return MarkedPicture(replace(picture, boxes=Boxes.join(boxes)), groups, marks)


def recognises(path: Path, head: str) -> bool:
    return xml_files.root_tag(path, head) == "annotations"


def read(paths: Sequence[Path], classes: Sequence[str]) -> list[LabelSet]:
    return [_read_file(path) for path in paths]


def _read_file(path: Path) -> LabelSet:
    root = xml_files.parse(path)
    if text_of(root, "meta/origin") == MODEL_LABELLED:
        raise LabelError(
            f"{path} holds a detector's results, not labels. Correct them in CVAT, and import what that exports."
        )
    return read_tree(path, root)


def read_tree(path: Path, root: Element) -> LabelSet:
    """Boxes have the scores that Trocar wrote only while the file is its own, and not once CVAT has exported it."""
    declared = [
        text_of(label, "name")
        for label in root.iterfind("meta/*/labels/label")
        if text_of(label, "type") in ("", "any", "rectangle", *_SHAPES) and not label.findtext("parent")
    ]
    used, skeletons = _used(root, _SHAPES), _used(root, ["skeleton"])
    points = {*_used(root, ["points"])} - {*used}
    declared, used = [name for name in declared if name not in points], used or skeletons
    classes, labels = merge_classes(name for name in declared + used if class_key(name) not in ("", class_key(EMPTY)))
    label_set = LabelSet(path, NAME, classes, declares_classes=bool(declared))
    tasks = _tasks(path, root)
    refuse_namesakes((task.video for task in tasks.values() if task.is_video), path)
    drawn = _Drawn(path, labels, skeletons_are_objects=used is skeletons)
    label_set = with_marks(label_set, chain(_images(path, root, tasks, drawn), _tracks(path, root, tasks, drawn)))
    if skeletons and used is skeletons:
        label_set.notes.append(f"{path}: it has skeletons and no boxes, so each skeleton got a box around its points.")
    if text_of(root, "meta/origin") != MODEL_LABELLED:
        label_set.pictures[:] = map(_certain, label_set.pictures)
    if untouched := sum(
        each.get("source") in ("auto", "file") for each in (*root.findall("track"), *root.findall("image/*"))
    ):
        label_set.notes.append(
            f"{path}: {untouched:,} of its shapes and tracks came from a model or a file, and were not edited. "
            "They count as checked by a person."
        )
    others = (each for each in root.findall("image/*") + root.findall("track/*") if each.tag not in _READ)
    for kind, unread in grouped((each for each in others if not _says_empty(each)), lambda each: each.tag).items():
        label_set.notes.append(f"{line_of(path, unread[0])}: skipped {len(unread)} of <{kind}>, which is not a box.")
    refuse_fractions((picture.boxes for picture in label_set.pictures), path)
    return label_set


def _used(root: Element, tags: Sequence[str]) -> list[str]:
    """The labels of the shapes of these kinds."""
    tracks = (track for track in root.iterfind("track") if any(shape.tag in tags for shape in track))
    return [each.get("label", "") for each in chain(*(root.iterfind(f"image/{tag}") for tag in tags), tracks)]


def _certain(picture: BoxedPicture) -> BoxedPicture:
    boxes = picture.boxes
    return picture if (boxes.scores == 1).all() else replace(picture, boxes=replace(boxes, scores=np.ones(len(boxes))))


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
        width, height = (0 if sides is None else count(sides, f"original_size/{side}") for side in Size._fields)
        subset, start = text_of(task, "subset"), count(task, "start_frame")
        every = re.search(r"step\s*=\s*([1-9]\d{0,8})", text_of(task, "frame_filter"))
        step = int(every[1]) if every else 1
        tasks[text_of(task, "id") if of_project else None] = _Task(
            video_names([file])[file],
            bool(source) or text_of(task, "mode") == "interpolation",
            first_file([path.parent / source]),
            declared_size(width, height),
            offsets[subset],
            range(start, start + step * min(count(task, "size"), _LONGEST_TASK), step),
            subset,
        )
        offsets[subset] += start + step * count(task, "size")
    return tasks


def _task_of(path: Path, element: Element, tasks: Mapping[str | None, _Task]) -> _Task:
    if task := tasks.get(None) or tasks.get(element.get("task_id")):
        return task
    raise LabelError(f"{line_of(path, element)}: it belongs to none of the project's tasks. Export each task alone.")


def _images(path: Path, root: Element, tasks: Mapping[str | None, _Task], drawn: _Drawn) -> Iterator[MarkedPicture]:
    find_picture = _picture_finder(path)
    for image in root.iterfind("image"):
        shapes = [(shape, shape) for shape in image if shape.tag in _READ]
        if not shapes and any(shape.tag != "tag" for shape in image):
            continue
        where, name, task = line_of(path, image), image.get("name", "").replace("\\", "/"), _task_of(path, image, tasks)
        size = declared_size(*(whole_number(image.get(side, "0"), side, where) for side in Size._fields))
        subset = image.get("subset") or task.subset
        media = find_picture(subset, name)
        target: str | FrameId = f"{subset}/{name}" if subset and None not in tasks else name
        if task.is_video and (numbered := re.fullmatch(r"frame_(\d{1,15})", PurePosixPath(name).stem)):
            target, media = FrameId(task.video, int(numbered[1]) - task.offset), task.media or media
        looked_at = any(map(_says_empty, image))
        yield drawn.on(BoxedPicture(target, _NO_BOXES, where, size, media, looked_at), shapes)


def _tracks(path: Path, root: Element, tasks: Mapping[str | None, _Task], drawn: _Drawn) -> Iterator[MarkedPicture]:
    """An export has the interpolated boxes already, and its frame numbers include the task's start and step."""
    found: defaultdict[_Task, defaultdict[int, list[tuple[Element, Element]]]] = defaultdict(lambda: defaultdict(list))
    for track in root.iterfind("track"):
        task = _task_of(path, track, tasks)
        for shape in track:
            if shape.tag in _READ and shape.get("outside") != "1":
                where = line_of(path, shape)
                frame = whole_number(shape.get("frame", ""), "the frame", where, least=task.offset) - task.offset
                found[task][frame].append((shape, track))
    find_picture = _picture_finder(path)
    for task, frames in found.items():
        for frame in sorted({*frames, *(task.frames if root.find("image") is None else ())}):
            shapes = frames.get(frame, [])
            where = line_of(path, shapes[0][0]) if shapes else str(path)
            media = task.media or find_picture(task.subset, f"frame_{frame + task.offset:06d}")
            picture = BoxedPicture(FrameId(task.video, frame), _NO_BOXES, where, task.size, media, looked_at=False)
            yield drawn.on(picture, shapes)


def _picture_finder(path: Path) -> Callable[[str, str], Path | None]:
    """From a subset and a picture's name, which for a video's frame has no suffix, to its file."""

    @cache
    def listing(subset: str, inner: str) -> dict[str, Path]:
        return pictures_by_name(*(path.parent / outer / inner for outer in (".", "images", f"images/{subset}")))

    def find(subset: str, name: str) -> Path | None:
        inner, _, file = name.rpartition("/")
        return listing(subset, inner).get(file)

    return find


def _box(path: Path, shape: Element, owner: Element, labels: Mapping[str, int]) -> Boxes:
    """`owner` has the label: the shape's track, or the shape itself."""
    where = line_of(path, shape)

    def values(*keys: str) -> list[float]:
        return [number(shape.get(key, ""), key, where) for key in keys]

    if (label := labels.get(owner.get("label", ""))) is None:
        raise LabelError(f"{where}: the shape has no instrument as its label. Give it one, or remove it.")
    degrees = number(shape.get("rotation", "0"), "rotation", where)
    if shape.tag == "polygon":
        points = (point.partition(",")[::2] for point in shape.get("points", "").split(";"))
        xyxy = around([number(value, "a point", where) for point in points for value in point])
    elif shape.tag == "skeleton":
        xyxy, degrees = box_around(read_mark(path, shape, owner)), 0
    elif shape.tag == "mask":
        left, top, width, height = values("left", "top", "width", "height")
        xyxy = corners(left, top, width, height, where)
    elif shape.tag == "ellipse":
        x, y, across, down = values("cx", "cy", "rx", "ry")
        turn = np.exp(1j * np.radians(degrees))
        across, down = np.hypot(across * turn.real, down * turn.imag), np.hypot(across * turn.imag, down * turn.real)
        xyxy, degrees = corners(x - across, y - down, 2 * across, 2 * down, where), 0
    else:
        left, top, right, bottom = values(*CORNERS)
        xyxy = corners(left, top, right - left, bottom - top, where)
    attributes = {each.get("name"): (each.text or "").strip().lower() for each in shape.iterfind("attribute")}
    track = owner.get("id") if owner.tag == "track" else attributes.get("track") or attributes.get("track_id")
    return Boxes.of(
        around_turned(xyxy, degrees, pivot=0.5),
        label,
        number(attributes.get("score") or "1", "the score", where),
        ignore=attributes.get("ignored") == "true",
        tracks=whole_number(track, "the track", where, least=NO_TRACK) if track else NO_TRACK,
    )


def _says_empty(element: Element) -> bool:
    return element.tag == "tag" and class_key(element.get("label", "")) == class_key(EMPTY)
