"""An evaluation's errors as a CSV file, one to a row, and the way back from it for the studio."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from trocar.core.boxes import Boxes, box_iou
from trocar.core.errors import LabelError
from trocar.formats.tables import as_text, read_lines, rows, write_table
from trocar.metrics.errors import Error

_CORNERS = ("x1", "y1", "x2", "y2")
_DETECTION, _TRUTH = ("class", "score", *_CORNERS), [f"true_{column}" for column in ("class", *_CORNERS)]
_HEADER = ("video", "frame", "operation", "kind", *_DETECTION, *_TRUTH, "iou")


class ListedError(NamedTuple):
    """The detection's fields are None for a miss, and the object's for background."""

    video: str
    frame: int
    kind: str
    found_class: str | None
    score: float | None
    found: list[float] | None
    true_class: str | None
    truth: list[float] | None


def errors_file(report: Path) -> Path:
    return report.parent / f"{report.stem}-errors.csv"


def write_errors(path: Path, errors: Iterable[Error], classes: Sequence[str]) -> None:
    def cells(box: Boxes) -> list[object]:
        if not len(box):
            return [""] * 6
        return [as_text(classes[box.labels[0]]), round(box.scores.item(), 4), *box.xyxy[0].round(2).tolist()]

    def row(error: Error) -> list[object]:
        (video, frame), (true_class, _, *truth) = error.frame, cells(error.truth)
        place = as_text(video), frame, as_text(error.operation)
        iou = round(box_iou(error.found.xyxy, error.truth.xyxy).item(), 3) if error.found and error.truth else ""
        return [*place, error.kind, *cells(error.found), true_class, *truth, iou]

    write_table(path, [_HEADER, *map(row, errors)])


def read_errors(report: Path) -> list[ListedError]:
    """Those of the evaluation that wrote a report, under the names of that time. Empty if the file has gone."""

    def error(cells: dict[str, str]) -> ListedError:
        found, truth = (
            [float(cells[side + c]) for c in _CORNERS] if cells[f"{side}x1"] else None for side in ("", "true_")
        )
        score = float(cells["score"]) if found else None
        place = cells["video"], int(cells["frame"]), cells["kind"]
        return ListedError(*place, cells["class"] or None, score, found, cells["true_class"] or None, truth)

    if not (file := errors_file(report)).is_file():
        return []
    try:
        return [error(dict(zip(_HEADER, row.cells, strict=True))) for row in rows(file, read_lines(file), ",", start=1)]
    except ValueError as cause:
        raise LabelError(f"{file} has been changed. Move it away, and run `trocar evaluate` again.") from cause
