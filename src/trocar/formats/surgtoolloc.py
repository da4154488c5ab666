"""SurgToolLoc's `labels.csv`: for each clip, the tools installed on the robot's arms."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from trocar.core.labels import LabelSet, class_key
from trocar.core.tags import ABSENT, PRESENT
from trocar.core.timed import Span, Spans
from trocar.formats import tables
from trocar.formats.files import video_names
from trocar.formats.values import merge_classes, tags_for

NAME = "SurgToolLoc"

_COLUMNS = ("clipname", "toolspresent")


def recognises(path: Path, head: str) -> bool:
    return bool(tables.find_tables(path, _fit, head))


def _fit(cells: Sequence[str]) -> int:
    return set(_COLUMNS) <= set(map(class_key, cells))


def read(paths: Sequence[Path], classes: Sequence[str]) -> list[LabelSet]:
    header = "clip_name and tools_present"
    return [_read_table(path, table) for path in paths for table in tables.read_tables(path, _fit, header)]


def _read_table(path: Path, table: tables.Table) -> LabelSet:
    clip, tools = (list(map(class_key, table.headings)).index(key) for key in _COLUMNS)
    rows = [(where, cells[clip], _tools(cells[tools])) for where, cells in table.rows if cells[clip] and cells[tools]]
    classes, labels = merge_classes(sorted((name for *_, names in rows for name in names), key=class_key))
    label_set = LabelSet(path, NAME, classes, declares_classes=True)
    videos = video_names(name for _, name, _ in rows)
    for where, name, names in rows:
        tags = tags_for(names, PRESENT, labels, others=ABSENT)
        label_set.timed.append(Spans(videos[name], where, [Span(0, np.inf, tags, where)]))
    label_set.notes.extend(
        f"{where}: skipped, since a cell is blank." for where, cells in table.rows if not (cells[clip] and cells[tools])
    )
    label_set.notes.append(
        f"{path}: a tag holds for its whole clip, and means installed rather than in view. "
        "Consecutive clips come from one surgery, so group them into operations before holding any out."
    )
    return label_set


def _tools(cell: str) -> list[str]:
    """It looks like a list in Python, but its names may be bare. `nan` is the camera's arm."""
    names = (name.strip().strip("'\"").strip() for name in cell.strip("[]").split(","))
    return [name for name in names if name.lower() not in ("", "nan")]
