"""Label Studio JSON: tasks with rectangles in percent, on a picture or as keyframes on a clock of its own.

The ranges of a video's timeline, and the stretches of its sound track, are tags.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain
from pathlib import Path, PurePosixPath
from typing import Annotated, NamedTuple
from urllib.parse import unquote

import numpy as np
from pydantic import AliasChoices, Field

from trocar.core.arrays import Size
from trocar.core.boxes import Boxes
from trocar.core.errors import LabelError
from trocar.core.keypoints import VISIBLE
from trocar.core.labels import BoxedPicture, LabelSet, TimedLabels, class_key
from trocar.core.parallel import split_after
from trocar.core.shapes import around, around_turned
from trocar.core.tags import ABSENT, PRESENT
from trocar.core.timed import Span, Spans, Track, Tracks
from trocar.core.words import counted
from trocar.formats.files import files_in, first_file, refuse_namesakes, video_names
from trocar.formats.json_files import Count, Name, Number, Record, check, load, peek
from trocar.formats.marks import Mark, MarkedPicture, with_marks
from trocar.formats.values import merge_classes, tags_for
from trocar.media.names import as_uploaded
from trocar.media.recordings import VIDEO_SUFFIXES
from trocar.media.stills import PICTURE_SUFFIXES

NAME = "Label Studio"


class _Rectangle(Record):
    x: Number
    y: Number
    width: Number
    height: Number
    rotation: Number = 0

    @property
    def shape(self) -> list[float]:
        """Corners as fractions, then the turn. A side may be negative: the rectangle was drawn backwards."""
        return [self.x / 100, self.y / 100, (self.x + self.width) / 100, (self.y + self.height) / 100, self.rotation]


class _Keypoint(Record):
    x: Number
    y: Number


class _Keyframe(_Rectangle):
    frame: Annotated[Count, Field(ge=1)]
    enabled: bool = True
    """Whether the box goes on after this frame. It is on this frame either way."""
    time: Number | None = None


class _Range(Record):
    """Frames from 1, both ends included."""

    start: Count
    end: Count


class _Region(Record):
    labels: list[Name] = Field(
        [],
        validation_alias=AliasChoices("rectanglelabels", "polygonlabels", "timelinelabels", "keypointlabels", "labels"),
    )
    points: tuple[tuple[Number, Number], ...] = ()
    sequence: tuple[_Keyframe, ...] = ()
    ranges: tuple[_Range, ...] = ()
    start: Number = 0
    end: Number | None = None
    """In seconds: a stretch that was marked on the sound track."""
    frames: Number | None = Field(None, alias="framesCount")
    duration: Number | None = None

    @property
    def is_stretch(self) -> bool:
        return bool(self.ranges) or self.end is not None


class _Result(Record):
    id: object = None
    """A region that has its labels from a separate control comes twice under one id: bare, and as `labels`."""
    parent: object = Field(None, alias="parentID")
    type: str
    value: object = None
    original_width: Count = 0
    original_height: Count = 0
    image_rotation: Number = 0


class _Annotation(Record):
    result: list[_Result]
    was_cancelled: bool = False
    ground_truth: bool = False


class _Task(Record):
    data: dict[str, object]
    annotations: list[_Annotation] = Field([], validation_alias=AliasChoices("annotations", "completions"))


class _Submitted(NamedTuple):
    where: str
    file: PurePosixPath
    video: str
    media: Path | None
    results: list[tuple[_Result, _Region]]
    marks: list[Mark]

    @property
    def shapes(self) -> list[_Region]:
        return [region for _, region in self.results if not region.is_stretch]

    @property
    def timelines(self) -> list[_Region]:
        return [region for _, region in self.results if region.is_stretch]


_KEYPOINT = "keypointlabels"
_REGIONS = (
    _KEYPOINT,
    "rectanglelabels",
    "polygonlabels",
    "timelinelabels",
    "labels",
    "rectangle",
    "polygon",
    "videorectangle",
)
_REMARKS = ("choices", "textarea", "rating", "number", "taxonomy", "relation")
"""Results that place no object."""


def recognises(path: Path, head: str) -> bool:
    match peek(path):
        case [{"data": dict(), "annotations": _} | {"data": dict(), "completions": _}, *_]:
            return True
        case [{"annotation_id": _, "annotator": _}, *_]:
            raise LabelError(f"{path} is Label Studio's JSON-MIN, which leaves too much out. Export it as JSON.")
    return False


def read(paths: Sequence[Path], classes: Sequence[str]) -> list[LabelSet]:
    return [label_set for path in paths for label_set in _read_tasks(path)]


def _read_tasks(path: Path) -> list[LabelSet]:
    tasks = check(load(path), list[_Task], path)
    notes: list[str] = []
    done = []
    for index, task in enumerate(tasks):
        where = f"{path}, task {index + 1}"
        if (results := _results(task, where, notes)) is not None:
            done.append((where, _media_name(task, where), [(r, _region(r, where, notes)) for r in results]))
    if len(done) < len(tasks):
        notes.insert(0, f"{path}: left {counted(len(tasks) - len(done), 'task')} without submitted boxes unlabelled.")

    videos = video_names(str(file) for _, file, _ in done)
    refuse_namesakes((videos[str(file)] for _, file, _ in done if file.suffix.lower() in VIDEO_SUFFIXES), path)
    beside = {as_uploaded(file.name): file for file in files_in(path.parent, VIDEO_SUFFIXES)}
    submitted = []
    for where, file, regions in done:
        media = first_file(path.parent / below for below in (file, file.name, f"images/{file.name}"))
        media = media or beside.get(as_uploaded(file.name))
        marks = [_mark(result, region, where) for result, region in regions if result.type == _KEYPOINT]
        others = [(result, region) for result, region in regions if result.type != _KEYPOINT]
        submitted.append(_Submitted(where, file, videos[str(file)], media, others, marks))
    label_sets = [_boxes(path, submitted, notes)]
    if any(task.timelines for task in submitted):
        label_sets.append(_timelines(path, submitted, _rate([region for task in submitted for region in task.shapes])))
    return label_sets


def _boxes(path: Path, tasks: Sequence[_Submitted], notes: list[str]) -> LabelSet:
    names = (region.labels[0] for task in tasks for region in task.shapes)
    classes, labels = merge_classes(sorted(names, key=class_key))
    label_set = LabelSet(path, NAME, classes, declares_classes=False, notes=notes)
    marked = []
    for task in tasks:
        where, file, video, media, results, marks = task
        if file.suffix.lower() not in VIDEO_SUFFIXES:
            size = next((Size(result.original_width, result.original_height) for result, _ in results), None)
            boxes = Boxes.join([_box(result, region, labels, where) for result, region in results])
            picture = BoxedPicture(str(file), boxes, where, size, media, looked_at=True)
            marked.append(MarkedPicture(picture, [result.id for result, _ in results], marks))
        elif task.shapes or (classes and not results):
            label_set.timed.append(_video(video, media, task.shapes, labels, where))
    return with_marks(label_set, marked)


def _results(task: _Task, where: str, notes: list[str]) -> list[_Result] | None:
    """The shapes of the one annotation that holds, or None if the task does not say where its objects are."""
    submitted = [annotation for annotation in task.annotations if not annotation.was_cancelled]
    if not submitted:
        return None
    if len(submitted) > 1:
        notes.append(f"{where}: of {len(submitted)} annotations, the ground truth or else the last was read.")
    results = max(reversed(submitted), key=lambda annotation: annotation.ground_truth).result
    if others := {result.type for result in results}.difference(_REGIONS, _REMARKS):
        notes.append(f"{where}: skipped, since Trocar makes no boxes from {min(others)}.")
        return None
    labelled = {str(result.id) for result in results if result.type == "labels"}
    regions = (result for result in results if result.type in _REGIONS)
    shapes = [result for result in regions if result.type.endswith("labels") or str(result.id) not in labelled]
    return shapes if shapes or not results else None


def _region(result: _Result, where: str, notes: list[str]) -> _Region:
    region = check(result.value, _Region, where)
    if not region.labels:
        raise LabelError(f"{where}: a region has no label. Give it one in Label Studio, or remove it.")
    if len(region.labels) > 1 and not region.is_stretch:
        notes.append(f"{where}: a box has the labels {', '.join(region.labels)}. The first is its class.")
    return region


def _media_name(task: _Task, where: str) -> PurePosixPath:
    """From a URL: the path under local storage, or the name that an upload had before it gained a prefix."""
    for url in map(str, task.data.values()):
        local = re.search(r"\?d=([^&]*)", url)
        name = unquote(local[1] if local else re.sub(r"^\w+://[^/]*|\?.*", "", url)).replace("\\", "/")
        file = PurePosixPath(re.sub(r"^/data/upload/(\d+/)?([0-9a-f]{8}-)?", "", name).lstrip("/"))
        if file.suffix.lower() in PICTURE_SUFFIXES | VIDEO_SUFFIXES:
            return file
    raise LabelError(f"{where}: its data names no picture or video. Export the project as JSON, not JSON-MIN.")


def _box(result: _Result, region: _Region, labels: Mapping[str, int], where: str) -> Boxes:
    size = np.array([result.original_width, result.original_height] * 2)
    if not size.all() or result.image_rotation:
        raise LabelError(f"{where}: the picture was turned in the editor, or its size is missing. Label it upright.")
    shape = (
        [*np.divide(around(region.points), 100), 0] if region.points else check(result.value, _Rectangle, where).shape
    )
    return Boxes.of(around_turned(size * shape[:4], shape[4], pivot=0), labels[region.labels[0]])


def _mark(result: _Result, region: _Region, where: str) -> Mark:
    point = check(result.value, _Keypoint, where)
    x, y = point.x * result.original_width / 100, point.y * result.original_height / 100
    return Mark({region.labels[0]: (x, y, VISIBLE)}, result.parent)


def _video(
    name: str, media: Path | None, regions: Sequence[_Region], labels: Mapping[str, int], where: str
) -> TimedLabels:
    if not regions:
        nothing = np.full(len(set(labels.values())), ABSENT, np.int8)
        return Spans(name, where, [Span(0, np.inf, nothing, where)], media=media)
    if (rate := _rate(regions)) is None:
        raise LabelError(f"{where}: nothing gives the rate at which its frames count. Export it again, with times.")
    tracks = [
        track
        for number, region in enumerate(regions, 1)
        for track in _runs(region.sequence, labels[region.labels[0]], number, rate)
    ]
    return Tracks(name, where, tracks, rate, media=media)


def _rate(regions: Sequence[_Region]) -> float | None:
    """The project's frame rate, which need not be the video's. A keyframe's `time` is its frame over that rate."""
    timed = [(key.frame, key.time) for region in regions for key in region.sequence if key.time]
    whole = [(region.frames, region.duration) for region in regions if region.frames and region.duration]
    frames, seconds = max(timed or whole, default=(0, 1))
    return frames / seconds if 0 < frames / seconds < np.inf else None


def _timelines(path: Path, tasks: Sequence[_Submitted], rate: float | None) -> LabelSet:
    """Ranges carry no times, so only rectangles in the same export tell at what rate they count."""
    names = (name for task in tasks for region in task.timelines for name in region.labels)
    classes, labels = merge_classes(sorted(names, key=class_key))
    label_set = LabelSet(path, NAME, classes, declares_classes=True)
    for task in tasks:
        unit = _rate(task.shapes) or rate
        by_frame = [
            ((min(each.start, each.end) - 1) / (unit or 1), max(each.start, each.end) / (unit or 1), region.labels)
            for region in task.timelines
            for each in region.ranges
        ]
        by_time = [(region.start, region.end, region.labels) for region in task.timelines if region.end is not None]
        for stretches, in_frames in ((by_frame, unit is None), (by_time, False)):
            if stretches:
                starts, ends, named = zip(*stretches, strict=True)
                spans = [
                    Span(start, end, tags_for(each, PRESENT, labels), task.where) for start, end, each in stretches
                ]
                spans.append(Span(min(starts), max(ends), tags_for(chain(*named), ABSENT, labels), task.where))
                label_set.timed.append(Spans(task.video, task.where, spans, in_frames=in_frames, media=task.media))
    label_set.notes.append(
        f"{path}: from a timeline's first range to its last, its labels count as absent outside their ranges."
    )
    if rate is None and any(region.ranges for task in tasks for region in task.timelines):
        label_set.notes.append(
            f"{path} does not say at what rate its timelines count. Unless --fps gives the project's frameRate, "
            "which is 24 by default, they are read at the video's own."
        )
    return label_set


def _runs(sequence: Sequence[_Keyframe], label: int, track: int, rate: float) -> Iterator[Track]:
    keys = sorted(sequence, key=lambda key: key.frame)
    for run in split_after(keys, lambda key: not key.enabled, longest=len(keys)):
        times = np.array([(key.frame - 1) / rate for key in run])
        yield Track(label, track, times, np.array([key.shape for key in run]), holds=run[-1].enabled)
