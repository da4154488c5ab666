"""Reading back the table that `detect --track` writes. It can have millions of rows, so none is kept as text."""

from array import array
from collections import defaultdict
from collections.abc import Iterable
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np

from trocar.core.arrays import Ints
from trocar.core.boxes import Boxes
from trocar.core.errors import LabelError
from trocar.core.keypoints import KeypointSchema
from trocar.formats.detections_csv import as_written, point_names_in, read_point
from trocar.formats.files import disk_errors
from trocar.formats.tables import TITLE_ROWS, separator_of, split
from trocar.formats.values import corners, merge_classes, number, whole_number, with_point

_CORNERS = ("x1", "y1", "x2", "y2")
_NEEDED = ("source", "frame", "class", *_CORNERS, "track")


class TrackedBoxes(NamedTuple):
    frames: Ints
    boxes: Boxes


def read_tracks(path: Path) -> tuple[tuple[str, ...], KeypointSchema, dict[str, TrackedBoxes]]:
    """The classes, their points, and each source's boxes. Columns are found by name, and others are passed over."""
    try:
        with disk_errors(path, "read"), path.open(encoding="utf-8-sig") as lines:
            names, points, values = _read_rows(path, lines)
    except UnicodeDecodeError as error:
        raise LabelError(f"{path} is not UTF-8 text. Save it as UTF-8, in Excel as “CSV UTF-8”.") from error
    classes, labels = merge_classes(names)
    relabel, sources = np.array([labels[name] for name in names], int), {}
    for source, flat in values.items():
        table = np.reshape(flat, (-1, 7 + 3 * len(points)))
        frames, tracks, spellings = table[:, :3].T.astype(np.int64)
        pairs, uses = np.unique(np.column_stack([frames, tracks]), axis=0, return_counts=True)
        if uses.max() > 1:
            frame, track = pairs[uses.argmax()]
            raise LabelError(f"{path}: track {track} has two boxes on frame {frame} of {source}. Remove one.")
        keypoints = table[:, 7:].reshape(len(table), len(points), 3)
        boxes = Boxes.of(table[:, 3:7], relabel[spellings], tracks=tracks, keypoints=keypoints)
        sources[source] = TrackedBoxes(frames, boxes)
    return classes, KeypointSchema((points,) * len(classes)), sources


def _header_line(lines: Iterable[str]) -> str:
    """The first with corners among its cells, since a title may stand above it."""
    return next((line for line in lines if {*_CORNERS} <= {*split(line.strip().casefold(), separator_of(line))}), "")


def _read_rows(path: Path, lines: Iterable[str]) -> tuple[list[str], tuple[str, ...], dict[str, array[float]]]:
    filled = ((place, line) for place, line in enumerate(lines, 1) if line.strip())
    first = _header_line(line for _, line in islice(filled, TITLE_ROWS))
    separator = separator_of(first)
    typed = as_written(split(first.strip(), separator))
    header = [cell.casefold() for cell in typed]
    points = point_names_in(typed)
    if wrong := [name for name in _NEEDED if header.count(name) != 1]:
        raise LabelError(
            f"{path} needs one column each of {', '.join(wrong)} in its header. "
            "Give the .csv file that `trocar detect --track` wrote."
        )
    names: dict[str, int] = {}
    values: dict[str, array[float]] = defaultdict(lambda: array("d"))
    for place, line in filled:
        cells, where = split(line.rstrip("\n"), separator), f"{path}, line {place}"
        if not any(cells) or line.lstrip("\ufeff").strip() == first.strip():  # files joined end to end
            continue
        if len(cells) < len(header) or any(cells[len(header) :]):
            raise LabelError(f"{where}: the row is {len(cells)} wide and the header {len(header)}. Make them agree.")
        row = dict(zip(header, cells, strict=False))
        if not row["track"]:
            raise LabelError(f"{where}: the box has no track. Run `trocar detect` again, with --track.")
        if not (row["source"] and row["class"]):
            raise LabelError(f"{where}: the box has no source or no class. Fill it in, or remove the row.")
        x1, y1, x2, y2 = (number(with_point(row[name]), name, where) for name in _CORNERS)
        frame, track = (whole_number(row[name], name, where) for name in ("frame", "track"))
        label = names.setdefault(row["class"], len(names))
        values[row["source"]].extend([frame, track, label, *corners(x1, y1, x2 - x1, y2 - y1, where)])
        values[row["source"]].extend(value for name in points for value in read_point(row, name, where))
    return list(names), points, values
