"""The kinds of label that wait for their video. Times are in seconds from frame 0."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from trocar.core.arrays import Floats, Ints, Size
from trocar.core.boxes import Boxes
from trocar.core.errors import LabelError
from trocar.core.frames import FrameId
from trocar.core.labels import BoxedPicture, Placed, TaggedVideo, TimedLabels, Timeline
from trocar.core.shapes import DECIMALS, around_turned
from trocar.core.tags import UNKNOWN, Tags
from trocar.core.words import counted

_SLACK = 1e-3
"""Containers and people both round times to a millisecond."""
_NO_ROW = -1


class Span(NamedTuple):
    """The tags of every class from `start` up to, but not including, `end`."""

    start: float
    end: float
    tags: Tags
    where: str


@dataclass(frozen=True, eq=False)
class Spans(TimedLabels):
    """Tags on stretches of a video. Where they overlap, present outweighs absent; outside them, all is unknown."""

    spans: Sequence[Span]
    in_frames: bool = False
    """Whether the ends are frame numbers rather than times."""

    def place(self, timeline: Timeline) -> Placed:
        clock = timeline.frames if self.in_frames else timeline.times + _SLACK
        end = len(timeline.frames) if self.in_frames else _duration(timeline)
        tags = np.full((len(clock), len(self.spans[0].tags)), UNKNOWN, np.int8)
        for span in self.spans:
            if span.start > end and timeline.kind == "video":  # stills may be of any part of a recording
                unit = "frames" if self.in_frames else "s"
                raise LabelError(
                    f"{span.where}: the row starts after {span.start:g} {unit}, but {self.video} has only {end:g}. "
                    "Count from the start of that video file, and check the unit."
                )
            rows = slice(*np.searchsorted(clock, (span.start, span.end)))
            tags[rows] = np.maximum(tags[rows], span.tags)
        known = (tags != UNKNOWN).any(axis=1)
        if not known.any():
            return Placed([], [], [f"{self.where}: skipped, since no frame of {self.video} falls in these rows."])
        notes = []
        if timeline.kind == "images" and not self.in_frames:
            notes.append(
                f"{self.where}: the time of a picture of {self.video} is its number over {timeline.fps:g} fps."
            )
        return Placed([], [TaggedVideo(self.video, timeline.frames[known], tags[known], self.where)], notes)


@dataclass(frozen=True, eq=False)
class Moments(TimedLabels):
    """Labels on single pictures, known by number, by time or by both.

    With both, as in CholecT50, the numbers hold for the pictures that came along, and for other stills that they fit
    better than the times do. A video file always goes by time.
    """

    numbers: Ints | None = None
    times: Floats | None = None
    boxes: Mapping[int, Boxes] = field(default_factory=dict)
    """By position among the moments, in fractions of the picture."""
    tags: Mapping[int, Tags] = field(default_factory=dict)
    """By position among the moments."""
    size: Size | None = None
    """The size that the label file declares. Fractions fit any size, so another is only worth a note."""

    def place(self, timeline: Timeline) -> Placed:
        rows, rule = self._rows(timeline)
        frames = {place: int(timeline.frames[row]) for place, row in enumerate(rows) if row != _NO_ROW}
        notes = [f"{self.where}: its ids were taken as {rule} of {self.video}."] if rule else []
        if lost := len(rows) - len(frames):
            notes.append(f"{self.where}: skipped {counted(lost, 'picture')} that {self.video} does not have.")
        if self.size not in (None, size := timeline.size()):
            notes.append(f"{self.where} is for pictures of {self.size}, but {self.video} is {size}. Check the boxes.")
        pictures = [
            BoxedPicture(FrameId(self.video, frame), in_pixels(self.boxes[place], timeline.size(frame)), self.where)
            for place, frame in frames.items()
            if place in self.boxes
        ]
        tags: dict[int, Tags] = {}
        for place, frame in frames.items():
            if place in self.tags:
                tags[frame] = np.maximum(tags.get(frame, UNKNOWN), self.tags[place])
        return Placed(pictures, [tagged_video(self.video, tags, self.where)] if tags else [], notes)

    def _rows(self, timeline: Timeline) -> tuple[Ints, str]:
        """Each moment's place in the timeline, and where there was a choice, the rule in words."""
        by_time = _shown_at(timeline, np.empty(0) if self.times is None else self.times)
        if self.numbers is None:
            return by_time, ""
        by_number = np.where(
            np.isin(self.numbers, timeline.frames), timeline.frames.searchsorted(self.numbers), _NO_ROW
        )
        if self.times is None:
            return by_number, ""
        if timeline.kind == "images" and (self.media or (by_number != _NO_ROW).sum() > (by_time != _NO_ROW).sum()):
            return by_number, "the numbers in the file names"
        return by_time, "times"


class Track(NamedTuple):
    """An unbroken run of keyframes, between which a rectangle moves evenly."""

    label: int
    track: int
    times: Floats
    """Ascending."""
    shapes: Floats
    """Per keyframe: x1, y1, x2, y2 as fractions of the picture, then degrees clockwise about x1, y1."""
    holds: bool
    """Whether the last rectangle stays to the end of the video."""


@dataclass(frozen=True, eq=False)
class Tracks(TimedLabels):
    """Keyframes on another tool's clock. Frames that no track reaches stay unlabelled."""

    tracks: Sequence[Track]
    rate: float
    """The frames a second that the tool counted."""

    def place(self, timeline: Timeline) -> Placed:
        boxes = defaultdict(list)
        for track in self.tracks:
            for frame, box in _interpolated(track, timeline):
                boxes[frame].append(box)
        pictures = [BoxedPicture(FrameId(self.video, n), Boxes.join(boxes[n]), self.where) for n in sorted(boxes)]
        notes = [f"{self.where}: tracks reach {counted(len(boxes), 'frame')} of {self.video}; others stay unlabelled."]
        if abs(self.rate - timeline.fps) > 0.01:
            notes.append(
                f"{self.where}: it counts {self.rate:.4g} frames a second and {self.video} has {timeline.fps:.4g}, "
                "so its boxes were placed by time."
            )
        return Placed(pictures, [], notes)


def in_pixels(fractions: Boxes, size: Size) -> Boxes:
    boxes = fractions.scaled(*size)
    return replace(boxes, xyxy=boxes.xyxy.round(DECIMALS), keypoints=boxes.keypoints.round(DECIMALS))


def tagged_video(video: str, tags: Mapping[int, Tags], where: str) -> TaggedVideo:
    """From the tags of each frame, in any order."""
    frames = sorted(tags)
    return TaggedVideo(video, np.array(frames, np.int64), np.array([tags[n] for n in frames], np.int8), where)


def _interpolated(track: Track, timeline: Timeline) -> Iterator[tuple[int, Boxes]]:
    shown = _shown_at(timeline, track.times)
    keys = np.where(shown == _NO_ROW, track.times, timeline.times[shown])  # the pictures that they were drawn on
    reached = (timeline.times >= keys[0]) & ((timeline.times <= keys[-1]) | track.holds)
    shapes = np.stack([np.interp(timeline.times[reached], keys, column) for column in track.shapes.T], axis=1)
    for frame, shape in zip(timeline.frames[reached].tolist(), shapes, strict=True):
        xyxy = around_turned(shape[:4] * np.tile(timeline.size(frame), 2), shape[4], pivot=0)
        yield frame, Boxes.of(xyxy, track.label, tracks=track.track)


def _shown_at(timeline: Timeline, times: Floats) -> Ints:
    """The row of the picture on screen at each time. A still does not stand for the gap that follows it."""
    rows = timeline.times.searchsorted(times + _SLACK, side="right") - 1
    until = timeline.times[rows] + 1 / timeline.fps if timeline.kind == "images" else _duration(timeline)
    return np.where(times + _SLACK < until, rows, _NO_ROW)


def _duration(timeline: Timeline) -> float:
    return float(timeline.times[-1]) + 1 / timeline.fps
