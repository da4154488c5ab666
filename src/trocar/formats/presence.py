"""Tool presence as in Cholec80 and M2CAI16: per video, a table of `Frame` and one column of 0 and 1 per tool."""

import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from trocar.core.errors import LabelError
from trocar.core.labels import LabelSet, TaggedVideo, class_key
from trocar.core.tags import ABSENT, PRESENT, UNKNOWN
from trocar.formats import tables
from trocar.formats.values import merge_classes, whole_number

NAME = "Cholec80 tool presence"

_TAGS = {
    "": UNKNOWN,
    **dict.fromkeys(("1", "1.0", "true", "yes"), PRESENT),
    **dict.fromkeys(("0", "0.0", "false", "no"), ABSENT),
}
_FILE_NAME = re.compile(r"(.+-tool|tool_video_\d+)\.(txt|tsv|csv)", re.IGNORECASE)


def recognises(path: Path, head: str) -> bool:
    if _FILE_NAME.fullmatch(path.name):
        return True
    lines = head.splitlines()
    if not (header := _find_header(lines)):
        return False
    line, separator, headings = header
    tools = _tool_columns(headings)
    rows = [cells for _, cells in tables.rows(path, lines, separator, line + 1) if len(cells) >= len(headings)]
    are_tags = [cells[column].lower() in _TAGS for cells in rows for column in tools]
    # Phase files and lists of boxes have a Frame column too.
    return list(map(class_key, tools.values())) != ["phase"] and 2 * sum(are_tags) >= len(are_tags) > 0


def read(paths: Sequence[Path]) -> list[LabelSet]:
    return [_read_table(path) for path in paths]


def _read_table(path: Path) -> LabelSet:
    lines = tables.read_lines(path)
    if not (header := _find_header(lines)):
        raise LabelError(f"{path} has no header. Begin the table with a row of Frame and the tools' names.")
    line, separator, headings = header
    rows = tables.rows(path, lines, separator, line + 1)
    if not rows:
        raise LabelError(f"{path} has no rows below its header. Add them, or remove the file.")
    for where, cells in rows:
        if len(cells) < len(headings) or any(cells[len(headings) :]):
            raise LabelError(f"{where}: the row is {len(cells)} wide and the header {len(headings)}. Make them agree.")

    frame_column = [class_key(heading) for heading in headings].index("frame")
    tools = _without_remarks(_tool_columns(headings), rows)
    classes, labels = merge_classes(tools.values())
    tagged: dict[int, list[int]] = {}
    for where, cells in rows:
        frame = whole_number(cells[frame_column], "the frame", where)
        tags = [UNKNOWN] * len(classes)
        for column, tool in tools.items():
            tags[labels[tool]] = max(tags[labels[tool]], _tag(cells[column], tool, where))  # present in either column
        if tagged.setdefault(frame, tags) != tags:
            raise LabelError(f"{where}: frame {frame} already has a row that says otherwise. Remove one of the two.")

    frames = sorted(tagged)
    video = TaggedVideo(
        re.sub(r"(?i)(?<=.)[-_]tools?$", "", path.stem),
        np.array(frames, np.int64),
        np.array([tagged[frame] for frame in frames], np.int8),
        str(path),
    )
    notes = [
        f"{path}: column {column + 1}, {heading or 'with no heading'}, is not a tool's tags and was not read."
        for column, heading in enumerate(headings)
        if column != frame_column and column not in tools
    ]
    return LabelSet(path, NAME, classes, declares_classes=True, videos=[video], notes=notes)


def _find_header(lines: Sequence[str]) -> tuple[int, str, list[str]] | None:
    """The header's line, separator and headings. A title above it may mention a frame too, so the last one holds."""
    header = None
    for index, line in enumerate(lines):
        if header and line.lstrip("\"' ")[:1].isdigit():
            break
        if "frame" in line.lower():
            separator = tables.separator_of(line)
            headings = tables.split(line.rstrip(separator + " "), separator)
            if "frame" in map(class_key, headings) and _tool_columns(headings):
                header = index, separator, headings
    return header


def _tool_columns(headings: Sequence[str]) -> dict[int, str]:
    return {column: heading for column, heading in enumerate(headings) if class_key(heading) not in ("", "frame")}


def _without_remarks(columns: dict[int, str], rows: Sequence[tables.Row]) -> dict[int, str]:
    """Drop the columns with text but no tag. If no column has a tag, the text is rather a fault to report."""
    values = {column: {cells[column].lower() for _, cells in rows} - {""} for column in columns}
    with_tags = {column for column in columns if values[column] & _TAGS.keys()}
    return {
        column: name for column, name in columns.items() if column in with_tags or not (with_tags and values[column])
    }


def _tag(cell: str, tool: str, where: str) -> int:
    if (tag := _TAGS.get(cell.lower())) is None:
        raise LabelError(f"{where}: {tool} is {cell[:40]!r}. Write 1 for present, 0 for absent, or nothing if unknown.")
    return tag
