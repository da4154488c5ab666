"""Detections as a table with one row per box, for spreadsheets and scripts."""

import csv
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from trocar.core.arrays import Size
from trocar.core.boxes import NO_TRACK, Boxes
from trocar.formats.files import disk_errors
from trocar.media.atomic import replacing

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


def write_csv(path: Path, classes: Sequence[str], rows: Iterable[FrameDetections]) -> None:
    """Write frames as they come. Without a byte-order mark, Excel would not take the file for UTF-8."""
    names = [_as_text(name) for name in classes]
    with (
        disk_errors(path, "write"),
        replacing(path) as scratch,
        scratch.open("w", encoding="utf-8-sig", errors="replace", newline="") as file,
    ):
        writer = csv.writer(file)
        writer.writerow(COLUMNS)
        for row in rows:
            frame = (_as_text(row.source), row.frame, f"{row.time:.3f}")
            columns = (row.boxes.labels, row.boxes.scores, row.boxes.xyxy, row.boxes.tracks)
            writer.writerows(
                (*frame, names[label], f"{score:.6f}", *(f"{x:.2f}" for x in xyxy), "" if track == NO_TRACK else track)
                for label, score, xyxy, track in zip(*(column.tolist() for column in columns), strict=True)
            )


def _as_text(text: str) -> str:
    """A leading apostrophe keeps a spreadsheet from running a cell as a formula."""
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text
