"""The usage timeline beside tracked detections: an analysis from the boxes alone, in pixels."""

import math
from array import array
from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby
from pathlib import Path

import numpy as np

from trocar.core.arrays import Size
from trocar.core.boxes import Boxes
from trocar.core.keypoints import KeypointSchema, padded_keypoints
from trocar.formats.tables import as_text, write_table
from trocar.metrics.activity import merge_intervals
from trocar.metrics.operation import Operation
from trocar.metrics.visits import Stretch, TrackedVideo
from trocar.runtime.offline_tracking import frame_seconds, numbered_tracks

_COLUMNS = ("video", "class", "start", "end", "seconds_in_view", "path_pixels")


class Usage:
    """Feed it a video's tracked frames in order. It keeps their numbers, and none of the objects."""

    def __init__(self, classes: Sequence[str], keypoints: KeypointSchema, size: Size, fps: float) -> None:
        self._classes, self._keypoints, self._size, self._fps = classes, keypoints, size, fps
        self._times, self._boxes = array("d"), array("d")

    def add(self, boxes: Boxes, time: float) -> None:
        rows, columns = np.full(len(boxes), len(self._times)), len(self._keypoints.names)
        points = padded_keypoints(boxes.keypoints[:, :columns], columns).reshape(len(boxes), 3 * columns)
        self._boxes.frombytes(np.column_stack([rows, boxes.labels, boxes.tracks, boxes.xyxy, points]).tobytes())
        self._times.append(time)

    def operation(self, name: str) -> Operation:
        columns = len(self._keypoints.names)
        times, table = np.array(self._times), np.reshape(self._boxes, (-1, 7 + 3 * columns))
        rows, labels, numbers = table[:, :3].T.astype(np.int64)
        boxes = Boxes.of(table[:, 3:7], labels, tracks=numbers, keypoints=table[:, 7:].reshape(len(table), columns, 3))
        tracks = numbered_tracks(rows, boxes, times, longest_gap=0)
        end = float(times[-1] + frame_seconds(times, self._fps)[-1])
        field = np.array([0, 0, *self._size])
        video = TrackedVideo(name, self._classes, self._keypoints, [Stretch(times, end, tracks)], end, field)
        return Operation.of(name, [video], diagonal=math.hypot(*self._size))


def usage_files(out: Path) -> list[Path]:
    """The table and the page."""
    return [Path(f"{out}.usage.csv"), Path(f"{out}.usage.html")]


def write_usage(files: Sequence[Path], videos: Mapping[str, Usage], origin: str) -> None:
    from trocar.reports.analysis import Context, Report
    from trocar.reports.page import write_page

    table, page = files
    operations = [usage.operation(name) for name, usage in videos.items()]
    write_table(table, _rows(operations))
    write_page(page, Report(operations, Context(origin, "pixels", from_pictures=False)).html())


def _rows(operations: Sequence[Operation]) -> Iterator[Sequence[str]]:
    yield _COLUMNS
    for operation in operations:
        for name, sides in groupby(operation.activity.instruments, lambda instrument: instrument.name):
            for each in merge_intervals(interval for side in sides for interval in side.intervals):
                times = (f"{seconds:.3f}" for seconds in (each.start, each.end, each.seconds))
                yield as_text(operation.name), as_text(name), *times, f"{each.path_length * operation.diagonal:.1f}"
