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
    # Phase files and lists of boxes have a Frame column too.
    return {class_key(heading) for heading in headings} != {"frame", "phase"} and any(
        len(cells) == len(headings) and _holds_tags(headings, cells)
        for _, cells in tables.rows(path, lines, separator, line + 1)
    )


def read(paths: Sequence[Path]) -> list[LabelSet]:
    return [_read_table(path) for path in paths]


def _read_table(path: Path) -> LabelSet:
    lines = tables.read_lines(path)
    if not (header := _find_header(lines)):
        raise LabelError(f"{path} has no header. Begin the table with a row of Frame and the tools' names.")
    line, separator, headings = header
    tools = _tool_columns(headings)
    classes, labels = merge_classes(tools.values())
    frame_column = [class_key(heading) for heading in headings].index("frame")

    tagged: dict[int, list[int]] = {}
    for where, cells in tables.rows(path, lines, separator, line + 1):
        if len(cells) <= max(frame_column, *tools) or any(cells[len(headings) :]):
            raise LabelError(
                f"{where}: {len(cells)} cells under {len(headings)} headings. Give each row one cell per heading."
            )
        frame = whole_number(cells[frame_column], "the frame", where)
        tags = [UNKNOWN] * len(classes)
        for column, tool in tools.items():
            tags[labels[tool]] = max(tags[labels[tool]], _tag(cells[column], tool, where))  # present in either column
        if tagged.setdefault(frame, tags) != tags:
            raise LabelError(f"{where}: frame {frame} already has a row that says otherwise. Remove one of the two.")
    if not tagged:
        raise LabelError(f"{path} has no rows below its header. Add them, or remove the file.")

    frames = sorted(tagged)
    video = TaggedVideo(
        re.sub(r"(?i)(?<=.)[-_]tools?$", "", path.stem),
        np.array(frames, np.int64),
        np.array([tagged[frame] for frame in frames], np.int8),
        str(path),
    )
    notes = [f"{path}: column {n} has no heading and was not read." for n, text in enumerate(headings, 1) if not text]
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


def _holds_tags(headings: Sequence[str], cells: Sequence[str]) -> bool:
    return all(cells[column].lower() in _TAGS for column in _tool_columns(headings))


def _tag(cell: str, tool: str, where: str) -> int:
    if (tag := _TAGS.get(cell.lower())) is None:
        raise LabelError(f"{where}: {tool} is {cell[:40]!r}. Write 1 for present, 0 for absent, or nothing if unknown.")
    return tag
