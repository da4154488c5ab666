"""Detections as a table with one row per box, for spreadsheets and scripts."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from trocar.core.arrays import Size
from trocar.core.boxes import NO_TRACK, Boxes
from trocar.formats.exported import box_rows
from trocar.formats.tables import as_text, write_table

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
    """Write frames as they come."""
    write_table(path, _table([as_text(name) for name in classes], rows))


def _table(names: Sequence[str], rows: Iterable[FrameDetections]) -> Iterator[Sequence[object]]:
    yield COLUMNS
    for row in rows:
        frame = (as_text(row.source), row.frame, f"{row.time:.3f}")
        for xyxy, label, score, _, track, _ in box_rows(row.boxes):
            yield *frame, names[label], f"{score:.6f}", *(f"{x:.2f}" for x in xyxy), "" if track == NO_TRACK else track
