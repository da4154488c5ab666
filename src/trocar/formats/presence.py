"""Tables of tags: one column per tool, as in Cholec80 and M2CAI16, or one row per stretch of a tool's use."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import chain
from pathlib import Path

import numpy as np

from trocar.core.errors import LabelError
from trocar.core.labels import LabelSet, TaggedVideo, class_key
from trocar.core.tags import ABSENT, PRESENT, UNKNOWN, Tags
from trocar.core.timed import Moments, Span, Spans, tagged_video
from trocar.formats import tables
from trocar.formats.files import video_names
from trocar.formats.headings import Column, frame_number, read_times, roles, without_margins
from trocar.formats.tables import Row, Table
from trocar.formats.values import merge_classes, tags_for

NAME = "Table of tags"

_TAGS = {
    "": UNKNOWN,
    **dict.fromkeys(("1", "1.0", "1,0", "1.00", "1,00", "true", "yes", "y"), PRESENT),
    **dict.fromkeys(("0", "0.0", "0,0", "0.00", "0,00", "false", "no", "n"), ABSENT),
}
_FILE_NAME = re.compile(r"(.+-tool|tool_video_\d+)\.(txt|tsv|csv)", re.IGNORECASE)
_HEADER = "video, tool, start and end, or of frame and the tools' names"


def recognises(path: Path, head: str) -> bool:
    return bool(_FILE_NAME.fullmatch(path.name)) or any(map(_holds_tags, tables.find_tables(path, _fit, head)))


def _fit(cells: Sequence[str]) -> int:
    found = roles(cells)
    return len(found) if found.keys() - {"tool", "operation"} and sum(map(bool, cells)) > 1 else 0


def _holds_tags(table: Table) -> bool:
    table, _ = without_margins(table)
    found, tools = roles(table.headings), _tool_columns(table)
    if "tool" in found and found.keys() & {"start", "end"}:
        return True
    rows = [cells for _, cells in table.rows if len(cells) >= len(table.headings)]
    cells = [row[column].lower() for row in rows for column in tools]
    tags = [cell for cell in cells if cell in _TAGS]
    if list(map(class_key, tools.values())) == ["phase"] or not ("frame" in found or any(tags)):
        return False
    return 2 * len(tags) >= len(cells) > 0  # lists of boxes have a Frame column too


def read(paths: Sequence[Path], classes: Sequence[str]) -> list[LabelSet]:
    return [_read_table(path, table, classes) for path in paths for table in tables.read_tables(path, _fit, _HEADER)]


def _read_table(path: Path, table: Table, classes: Sequence[str]) -> LabelSet:
    table, notes = without_margins(table)
    label_set = _read_stretches(path, table, classes) if _names_tools_in_rows(table) else _read_columns(path, table)
    label_set.notes.extend(notes)
    return label_set


def _names_tools_in_rows(table: Table) -> bool:
    """A project's only class may well be called `instrument`, so the cells decide."""
    found = roles(table.headings)
    if "tool" not in found or not found.keys() & {"start", "end"}:
        return False
    return any(cells[found["tool"].place].lower() not in _TAGS for _, cells in table.rows)


def _read_stretches(path: Path, table: Table, looked_for: Sequence[str]) -> LabelSet:
    found = roles(table.headings)
    tool = found["tool"]
    if any(class_key(heading) in ("present", "absent", "visible") for heading in table.headings):
        raise LabelError(
            f"{table.where} has a column for presence, but each row of such a table means present. "
            "Remove that column and the rows for absence, or give each tool a column of 1 and 0."
        )
    for where, cells in table.rows:
        _filled(cells, tool, where)
    classes, labels = merge_classes([*looked_for, *(cells[tool.place] for _, cells in table.rows)])
    label_set = LabelSet(path, NAME, classes, declares_classes=True)
    for video, rows in _by_video(table).items():
        names = [cells[tool.place] for _, cells in rows]
        spans = _spans(table, rows, [tags_for([name], PRESENT, labels) for name in names])
        first, last = min(span.start for span in spans), max(span.end for span in spans)
        spans.append(Span(first, last, tags_for([*looked_for, *names], ABSENT, labels), table.where))
        label_set.timed.append(Spans(video, table.where, spans, found["start"].in_frames))
    label_set.notes.append(
        f"{table.where}: from a video's first start to its last end, its tools count as absent outside their rows. "
        "Other times stay unknown, and so do tools without a row for that video unless --classes names them."
    )
    _note_unread(label_set, table, [found[role].place for role in ("video", "tool", "start", "end") if role in found])
    return label_set


def _read_columns(path: Path, table: Table) -> LabelSet:
    found, tools = roles(table.headings), _without_remarks(_tool_columns(table), table.rows)
    if not tools:
        raise LabelError(f"{table.where} has no column for tools. Give it a header of {_HEADER}.")
    classes, labels = merge_classes(tools.values())
    label_set = LabelSet(path, NAME, classes, declares_classes=True)

    def tags_of(row: Row) -> Tags:
        tags = [UNKNOWN] * len(classes)
        for column, tool in tools.items():  # present in either of a tool's columns
            tags[labels[tool]] = max(tags[labels[tool]], _tag(row.cells[column], tool, row.where))
        return np.array(tags, np.int8)

    for video, rows in _by_video(table).items():
        tags = [tags_of(row) for row in rows]
        if "frame" in found:
            label_set.videos.append(_by_frame(video, table, rows, tags, found["frame"]))
        elif found.keys() & {"start", "end"}:
            spans = _spans(table, rows, tags)
            label_set.timed.append(Spans(video, table.where, spans, found["start"].in_frames))
        elif "time" in found:
            times = np.ravel(read_times(rows, found["time"]))
            label_set.timed.append(Moments(video, table.where, times=times, tags=dict(enumerate(tags))))
        elif len(rows) > 1:
            raise LabelError(f"{rows[1].where}: {video} already has a row. Add a column of frame or time, or keep one.")
        else:
            label_set.timed.append(Spans(video, table.where, [Span(0, np.inf, tags[0], rows[0].where)]))
    if not found.keys() & {"frame", "start", "time"}:
        label_set.notes.append(f"{table.where}: it has no frames or times, so each row tags its whole video.")
    _note_unread(label_set, table, [*tools, *(column.place for column in found.values())])
    return label_set


def _by_video(table: Table) -> dict[str, list[Row]]:
    if (column := roles(table.headings).get("video")) is None:
        return {re.sub(r"(?i)(?<=.)[-_]tools?$", "", table.name): table.rows}
    names = video_names(_filled(cells, column, where) for where, cells in table.rows)
    spellings: dict[str, str] = {}
    videos = defaultdict(list)
    for row in table.rows:
        name = names[row.cells[column.place]]
        videos[spellings.setdefault(name.casefold(), name)].append(row)
    return videos


def _by_frame(video: str, table: Table, rows: Sequence[Row], tags: Sequence[Tags], column: Column) -> TaggedVideo:
    tagged: dict[int, Tags] = {}
    for (where, cells), row_tags in zip(rows, tags, strict=True):
        frame = frame_number(cells[column.place], where)
        if (tagged.setdefault(frame, row_tags) != row_tags).any():
            raise LabelError(f"{where}: frame {frame} already has a row that says otherwise. Remove one of the two.")
    return tagged_video(video, tagged, table.where)


def _spans(table: Table, rows: Sequence[Row], tags: Sequence[Tags]) -> list[Span]:
    found = roles(table.headings)
    if not found.keys() >= {"start", "end"} or found["start"].in_frames != found["end"].in_frames:
        raise LabelError(f"{table.where} needs a column of start and one of end, both times or both frames. Add them.")
    spans = []
    for row, (start, end), row_tags in zip(rows, read_times(rows, found["start"], found["end"]), tags, strict=True):
        if end < start:
            raise LabelError(f"{row.where}: the row ends at {end:g}, before it starts at {start:g}. Correct it.")
        spans.append(Span(start, end + found["end"].in_frames, row_tags, row.where))  # an end frame is the last one in
    return spans


def _tool_columns(table: Table) -> dict[int, str]:
    others = {column.place for role, column in roles(table.headings).items() if role != "tool"}
    return {place: heading for place, heading in enumerate(table.headings) if heading and place not in others}


def _without_remarks(columns: dict[int, str], rows: Sequence[Row]) -> dict[int, str]:
    """Drop the columns with text but no tag. If no column has a tag, the text is rather a fault to report."""
    values = {column: {cells[column].lower() for _, cells in rows} - {""} for column in columns}
    with_tags = {column for column in columns if values[column] & _TAGS.keys()}
    return {
        column: name for column, name in columns.items() if column in with_tags or not (with_tags and values[column])
    }


def _note_unread(label_set: LabelSet, table: Table, read_columns: Sequence[int]) -> None:
    label_set.notes.extend(
        f"{table.where}: column {place + 1}, {heading or 'with no heading'}, is not a tool's tags and was not read."
        for place, heading in enumerate(table.headings)
        if place not in read_columns
    )


def _filled(cells: Sequence[str], column: Column, where: str) -> str:
    if not (cell := cells[column.place]):
        raise LabelError(f"{where}: {column.heading} is blank. Fill it in on every row, without merged cells.")
    return cell


def _tag(cell: str, tool: str, where: str) -> int:
    if (tag := _TAGS.get(cell.lower())) is None:
        raise LabelError(f"{where}: {tool} is {cell[:40]!r}. Write 1 for present, 0 for absent, or nothing if unknown.")
    return tag


def write_tags(path: Path, classes: Sequence[str], videos: Iterable[tuple[str, TaggedVideo]]) -> None:
    """One row a frame, from each video with its operation. An unknown tag is a blank cell."""
    header: list[object] = ["video", "operation", "frame", *map(tables.as_text, classes)]
    rows = (
        [tables.as_text(each.video), tables.as_text(operation), frame, *("" if t == UNKNOWN else t for t in tags)]
        for operation, each in videos
        for frame, tags in zip(each.frames.tolist(), each.tags.tolist(), strict=True)
    )
    tables.write_table(path, chain([header], rows))
