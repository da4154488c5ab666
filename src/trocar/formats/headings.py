"""What the columns of a table of tags are for, and the times in them."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from trocar.core.errors import LabelError
from trocar.formats.tables import Row, Table
from trocar.formats.values import whole_number, with_point

_SECONDS_IN = {
    **dict.fromkeys(("", "s", "sec", "secs", "second", "seconds", "mmss", "hmmss", "hhmmss"), 1.0),
    **dict.fromkeys(("ms", "msec", "milliseconds"), 0.001),
    **dict.fromkeys(("m", "min", "mins", "minute", "minutes"), 60.0),
    **dict.fromkeys(("h", "hr", "hour", "hours", "hhmm"), 3600.0),
}
_UNIT = rf"(?:in)?(?P<unit>frames?|{'|'.join(_SECONDS_IN)})"
_ROLES = {
    "video": r"(video|clip|recording)(file)?(name|id)?|file(name)?",
    "operation": r"operation|split",
    "tool": r"(tool|instrument|class|label)s?(name)?",
    "frame": r"frame(id|index|number|no|nr)?",
    "start": rf"(time|frame)?(start|begin|from)(time)?{_UNIT}",
    "end": rf"(time|frame)?(end|stop|to|until)(time)?{_UNIT}",
    "time": rf"(time(stamp)?|seconds){_UNIT}",
}
_DECIMAL = r"(?:\d{1,12}(?:\.\d*)?|\.\d+)(?:e[-+]?\d{1,2})?"
_CLOCK = re.compile(r"(?:(\d{1,4}):(?=[0-5]?\d:))?(\d{1,6}):([0-5]?\d(?:\.\d+)?)")
_AMOUNT = re.compile(rf"({_DECIMAL}) ?([a-z]*) ?")
_UNIT_CELL = re.compile(rf"{_UNIT}|no|nr|n|number|index|id|name|text|count|units?|01|10|bool(ean)?|yesno|yn|present")
_TOTAL_CELL = re.compile(
    r"(grand )?(totals?|sum|summe|gesamt|count|mean|average)( (of )?(frames|rows|time|duration))?\W*", re.IGNORECASE
)
_THOUSANDS = re.compile(r"[1-9]\d{0,2},\d{3}")


class Column(NamedTuple):
    place: int
    heading: str
    unit: str

    @property
    def in_frames(self) -> bool:
        return self.unit.startswith("frame")


def roles(headings: Sequence[str]) -> dict[str, Column]:
    """The first column for each purpose, however it is spelt: `Start`, `start_time` or `Start (ms)`."""
    found: dict[str, Column] = {}
    for place, heading in enumerate(headings):
        letters = re.sub(r"[\W_]+", "", heading.casefold())
        if place and letters in ("clip", "file"):  # instruments too, unless they lead the table
            continue
        for role, pattern in _ROLES.items():
            if match := re.fullmatch(pattern, letters):
                unit = "frame" if letters.startswith("frame") else match.groupdict().get("unit", "")
                found.setdefault(role, Column(place, heading, unit))
    return found


def without_margins(table: Table) -> tuple[Table, list[str]]:
    """The table without a row of units below its header or rows of totals at its foot, and a note on each.

    The units join the headings of times, so that `ms` under `Start` reads as `Start (ms)`.
    """
    headings, rows, notes = list(table.headings), list(table.rows), []
    if len(rows) > 1 and _are_units(units := [*rows[0].cells, *[""] * len(headings)]):
        for role, column in roles(headings).items():
            if role in ("start", "end", "time") and role in roles(
                [joined := f"{column.heading} ({units[column.place]})"]
            ):
                headings[column.place] = joined
        notes.append(f"{rows.pop(0).where}: read as the columns' units.")
    while len(rows) > 1 and _are_totals(rows[-1].cells):
        notes.append(f"{rows.pop().where}: skipped, as a row of totals.")
    return table._replace(headings=headings, rows=rows), notes


def _are_units(cells: Sequence[str]) -> bool:
    """Such as `s`, `[ms]` or `0/1`. A row of data has a frame, a time or a video's name."""
    units = [re.sub(r"[\W_]+", "", cell.casefold()) for cell in cells]
    has_number = any(re.fullmatch(r"[\d.,:]*\d", cell) for cell in cells)
    return not has_number and all(
        _UNIT_CELL.fullmatch(unit) or re.fullmatch(r"[(\[].*[)\]]", cell)
        for unit, cell in zip(units, cells, strict=True)
    )


def _are_totals(cells: Sequence[str]) -> bool:
    return bool(_TOTAL_CELL.fullmatch(next(filter(None, cells))))


def read_times(rows: Sequence[Row], *columns: Column) -> list[list[float]]:
    """Each row's values in these columns: seconds, or frame numbers where a heading says so."""
    decimal_comma = _has_decimal_comma(cells[column.place] for _, cells in rows for column in columns)
    return [[_value(cells[column.place], column, where, decimal_comma) for column in columns] for where, cells in rows]


def frame_number(cell: str, where: str) -> int:
    if _THOUSANDS.fullmatch(cell.replace(".", ",")):  # 1.000 would pass for 1
        raise LabelError(f"{where}: the frame is {cell!r}. Write it in digits alone, with no mark for thousands.")
    return whole_number(cell, "the frame", where)


def _has_decimal_comma(cells: Iterable[str]) -> bool:
    return any(re.fullmatch(r"[\d:]*,\d+", cell) and not _THOUSANDS.fullmatch(cell) for cell in cells)


def _value(cell: str, column: Column, where: str, decimal_comma: bool) -> float:
    if column.in_frames:
        return frame_number(cell, where)
    problem = f"{where}: {column.heading} is {cell[:40]!r}"
    if _THOUSANDS.fullmatch(cell) and not decimal_comma:
        raise LabelError(f"{problem}, where the comma could mark decimals or thousands. Write a point, or nothing.")
    if decimal_comma and "." in cell and _THOUSANDS.fullmatch(cell.replace(".", ",")):
        raise LabelError(f"{problem}, and other times have a decimal comma. Write it with no mark for thousands.")
    text = " ".join(with_point(unicodedata.normalize("NFKC", cell)).lower().split())
    if clock := _CLOCK.fullmatch(text):
        hours, minutes, seconds = (float(part or 0) for part in clock.groups())
        scale = 60 if _SECONDS_IN[column.unit] == 3600 and clock[1] is None else 1
        return (3600 * hours + 60 * minutes + seconds) * scale
    amounts = _AMOUNT.findall(text)
    units = [unit for _, unit in amounts]
    if amounts and not _AMOUNT.sub("", text) and set(units) <= _SECONDS_IN.keys() and (all(units) or len(units) == 1):
        return sum(float(amount) * _SECONDS_IN[unit or column.unit] for amount, unit in amounts)
    raise LabelError(f"{problem}. Write the time since the video began, such as 83.5, 1:23.5 or 0:01:23.5.")
