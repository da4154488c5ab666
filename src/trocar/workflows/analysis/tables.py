"""An analysis as three tidy tables: a row is one observation, and a figure that was not measured is NaN."""

from __future__ import annotations  # or `inspect.signature` would fail on the types that load late

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from trocar.core.display import html_table
from trocar.core.words import counted
from trocar.formats.tables import as_text, write_table
from trocar.metrics.operation import Operation

if TYPE_CHECKING:
    from pandas import DataFrame

type Value = str | int | float

_INTERVALS = ("operation", "class", "side", "start", "end", "seconds", "video", "start_in_video")
_OPERATIONS = (
    *("operation", "videos", "duration", "seconds_left_out", "instrument_changes"),
    *("seconds_with_none", "seconds_with_two", "bimanual_correlation"),
)
_INSTRUMENTS = (
    *("operation", "class", "side", "seconds_in_view", "path_length", "mean_speed", "idle_share", "working_area"),
    *("log_dimensionless_jerk", "spectral_arc_length", "movements", "rate", "unit", "point"),
)


@dataclass(frozen=True)
class Rows:
    """A table. Iterating gives each row as a dictionary."""

    columns: Sequence[str]
    values: Sequence[Sequence[Value]]

    def __len__(self) -> int:
        return len(self.values)

    def __iter__(self) -> Iterator[dict[str, Value]]:
        return (dict(zip(self.columns, row, strict=True)) for row in self.values)

    def to_pandas(self) -> DataFrame:
        """It needs pandas, which Trocar does not install."""
        from pandas import DataFrame

        return DataFrame(self.values, columns=[*self.columns])

    def _repr_html_(self) -> str:
        return html_table(counted(len(self), "row"), self.columns, ([*map(_cell, row)] for row in self.values))

    def write(self, path: Path) -> None:
        write_table(path, [self.columns, *(map(_cell, row) for row in self.values)])


def intervals(operations: Sequence[Operation]) -> Rows:
    rows = []
    for operation in operations:
        own = sorted((each, tool.name, tool.side) for tool in operation.activity.instruments for each in tool.intervals)
        for each, name, side in own:
            video, offset, _ = next(part for part in reversed(operation.parts) if part.start <= each.start)
            rows.append((operation.name, name, side, each.start, each.end, each.seconds, video, each.start - offset))
    return Rows(_INTERVALS, rows)


def operation_rows(operations: Sequence[Operation]) -> Rows:
    rows = [
        (
            *(each.name, len(each.parts), each.duration, max(0.0, each.parts[-1].end - each.duration)),
            *(each.activity.instrument_changes, each.seconds_with_none, each.activity.seconds_with_two),
            each.activity.bimanual_correlation,
        )
        for each in operations
    ]
    return Rows(_OPERATIONS, rows)


def instruments(operations: Sequence[Operation], unit: str) -> Rows:
    rows = [
        (
            *(operation.name, each.name, each.side, each.seconds_in_view),
            *(each.path_length * operation.diagonal, each.mean_speed * operation.diagonal, each.idle_share),
            *(each.working_area * operation.diagonal**2, each.log_dimensionless_jerk, each.spectral_arc_length),
            *(each.movements, operation.rate, unit, each.point),
        )
        for operation in operations
        for each in operation.activity.instruments
    ]
    return Rows(_INSTRUMENTS, rows)


def _cell(value: Value) -> Value:
    if isinstance(value, str):
        return as_text(value)
    return value if isinstance(value, int) else "" if math.isnan(value) else f"{value:z.6f}".rstrip("0").rstrip(".")
