"""An analysis as one page, without pictures."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from trocar.core.words import clock, percent
from trocar.metrics import motion
from trocar.metrics.activity import TIP
from trocar.metrics.operation import Operation
from trocar.metrics.visits import LEAST_RATE
from trocar.reports import analysis_figures as figures
from trocar.reports.page import render_page
from trocar.reports.svg import Drawing
from trocar.reports.tables import MISSING, Cell, Row, Table, count_cell


class Context(NamedTuple):
    """What a reader must know about how the figures came to be."""

    origin: str
    """Whose tracks they are, such as `model 3, from score 0.4`."""
    unit: str
    from_pictures: bool
    """Whether the pictures gave the camera's motion, the black border and the shafts."""
    notes: Sequence[str] = ()


class Report:
    def __init__(self, operations: Sequence[Operation], context: Context) -> None:
        self._operations, self._context = operations, context
        colours = figures.class_colours(operations)
        self.overview: dict[str, Drawing] = {}
        """The drawings of all operations, by name."""
        if operations:
            self.overview["timelines"] = figures.timelines(operations, colours)
            self.overview["path-lengths"] = figures.path_lengths(operations, colours, context.unit)
        makers = {"timeline": figures.timeline, "paths": figures.paths, "heat-maps": figures.heat_maps}
        self.drawings = [
            {name: drawing for name, make in makers.items() if (drawing := make(operation, colours)).height}
            for operation in operations
        ]
        """Those of each operation."""

    def html(self) -> str:
        operations, unit = self._operations, self._context.unit
        instruments = [each for operation in operations for each in operation.activity.instruments]
        sparse = [each.name for each in operations if each.duration and not each.rate >= LEAST_RATE]
        notes = [f"Motion is not measured where frames are over {1 / LEAST_RATE:g} s apart: {', '.join(sparse)}."]
        return render_page(
            "analysis.html",
            title=operations[0].name if len(operations) == 1 else f"{len(operations):,} operations",
            kind="Analysis",
            context=self._context,
            notes=[*self._context.notes, *notes * bool(sparse)],
            summary=summary(operations),
            overview=self.overview,
            sections=zip(operations, [_instruments(each, unit) for each in operations], self.drawings, strict=True),
            marked=sorted({each.name for each in instruments if TIP in each.point}),
            estimated=sorted({each.name for each in instruments if each.point != TIP}),
            motion=motion,
            clock=clock,
        )


def summary(operations: Sequence[Operation]) -> Table:
    def row(operation: Operation) -> Row:
        activity, duration = operation.activity, operation.duration or math.nan
        shares = (_share(seconds / duration) for seconds in (operation.seconds_with_none, activity.seconds_with_two))
        cells = Cell(clock(operation.duration)), count_cell(activity.instrument_changes), *shares
        return Row([operation.name], [*cells, _figure(activity.bimanual_correlation, 2)])

    columns = "Duration", "Changes", "None in view, %", "Two in view, %", "Coordination"
    return Table("Operations", ["Operation"], columns, [*map(row, operations)])


def _instruments(operation: Operation, unit: str) -> Table:
    scale, digits = operation.diagonal, 2 if operation.diagonal == 1 else 0
    rows = [
        Row(
            [each.name, each.side],
            [
                Cell(clock(each.seconds_in_view)),
                _figure(each.path_length * scale, digits),
                _figure(each.mean_speed * scale, digits + 1),
                _share(each.idle_share),
                _figure(each.working_area * scale**2, 3 if digits else 0),
                _figure(each.log_dimensionless_jerk, 1),
                _figure(each.spectral_arc_length, 2),
            ],
        )
        for each in operation.activity.instruments
    ]
    columns = "In view", "Path", "Speed", "Idle, %", "Area", "Jerk", "SPARC"
    return Table(f"Instruments, with lengths in {unit}", ["Instrument", "Side"], columns, rows)


def _figure(value: float, digits: int) -> Cell:
    return MISSING if math.isnan(value) else Cell(f"{value:z,.{digits}f}")


def _share(value: float) -> Cell:
    return MISSING if math.isnan(value) else Cell(percent(value))
