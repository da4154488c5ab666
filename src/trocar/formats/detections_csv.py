"""Detections as a table with one row per box, for spreadsheets and scripts."""

import math
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from trocar.core.arrays import Size
from trocar.core.boxes import NO_TRACK, Boxes
from trocar.core.keypoints import NO_POINT, VISIBLE, point_columns
from trocar.formats.exported import box_rows
from trocar.formats.keypoints import Point
from trocar.formats.tables import as_text, write_table
from trocar.formats.values import number, with_point

COLUMNS = ("source", "frame", "time", "class", "score", "x1", "y1", "x2", "y2", "track")


@dataclass(frozen=True)
class FrameDetections:
    source: str
    """The name of the video's or picture's file."""
    frame: int
    time: float
    """In seconds."""
    size: Size
    boxes: Boxes


def write_csv(
    path: Path, classes: Sequence[str], rows: Iterable[FrameDetections], point_names: Sequence[str] = ()
) -> None:
    """Write frames as they come. A point without a position has empty cells."""
    write_table(path, _table([as_text(name) for name in classes], point_columns(point_names), rows))


def _table(names: Sequence[str], columns: Sequence[str], rows: Iterable[FrameDetections]) -> Iterator[Sequence[object]]:
    yield *COLUMNS, *map(as_text, columns)
    for row in rows:
        frame = (as_text(row.source), row.frame, f"{row.time:.3f}")
        for xyxy, label, score, _, track, points in box_rows(row.boxes):
            box = names[label], f"{score:.6f}", *(f"{x:.2f}" for x in xyxy), "" if track == NO_TRACK else track
            places = ["" if math.isnan(x) else f"{x:.2f}" for point in points for x in point[:2]]
            yield *frame, *box, *(places or [""] * len(columns))


def as_written(headings: Sequence[str]) -> list[str]:
    """`Tip_X` for `Tip X`."""
    return [re.sub(r"(?<=.)[ .-]([xyXY])$", r"_\1", heading) for heading in headings]


def point_names_in(headings: Sequence[str]) -> tuple[str, ...]:
    """Of each pair of columns such as `tip_x` and `tip_y`."""
    folded = {heading.casefold() for heading in headings}
    return tuple(
        dict.fromkeys(x[:-2] for x in headings if x[-2:].casefold() == "_x" and f"{x[:-2]}_y".casefold() in folded)
    )


def read_point(row: Mapping[str, str], name: str, where: str) -> Point:
    """From cells under their case-folded headings. R writes an empty cell back as NA."""
    cells = {column: row.get(column.casefold(), "") for column in point_columns([name])}
    if set(cells.values()) <= {"", "NA"}:
        return NO_POINT
    x, y = (number(with_point(cell), column, where) for column, cell in cells.items())
    return x, y, VISIBLE
