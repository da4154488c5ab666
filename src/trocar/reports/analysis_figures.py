"""The drawings of an analysis. A class has one colour in all of them."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence

import numpy as np

from trocar.core.arrays import Floats
from trocar.core.words import clock
from trocar.metrics.activity import HEAT_CELL, Instrument, Interval, merge_intervals
from trocar.metrics.operation import Operation
from trocar.reports.svg import LINE, MUTED, PAPER, RULE, WIDTH, Drawing, text_width

type Colours = Mapping[str, str]

_COLOURS = ["#0b7a75", "#e8713c", "#3d6fd1", "#b8428f", "#c9a100", "#14232b", "#6bb34a", "#8a9aa3"]
_COLOURS += ["#8c564b", "#17becf", "#7b4fd1", "#d62728", "#f29bc3", "#9a9a2f", "#9ec3f0", "#f5bd7a"]
_NAMES, _MARGIN = 150, 24
_AXIS = WIDTH - _NAMES - _MARGIN
_COLUMNS, _GAP = 3, 12
_TICKS = (1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600)
_FINEST = 0.5
"""Pixels. A timeline joins what lies closer together than this, and draws nothing narrower."""


def class_colours(operations: Sequence[Operation]) -> Colours:
    names = sorted({each.name for operation in operations for each in operation.activity.instruments})
    return {name: _COLOURS[number % len(_COLOURS)] for number, name in enumerate(names)}


def timeline(operation: Operation, colours: Colours) -> Drawing:
    """A lane for each instrument."""
    drawing, length = Drawing(f"When each instrument was in view in {operation.name}"), operation.parts[-1].end
    for each in operation.activity.instruments:
        drawing.text(0, drawing.height, _title(each), _NAMES - 8)
        _lane(drawing, operation, [each], length, LINE, colours)
        drawing.height += LINE + 6
    for part in operation.parts[1:]:
        x = _NAMES + _AXIS * part.start / length
        drawing.line([(x, 0), (x, drawing.height)], MUTED, stroke_dasharray="3 3")
    _time_axis(drawing, length)
    return drawing


def timelines(operations: Sequence[Operation], colours: Colours) -> Drawing:
    """All operations on one clock, each with a lane for its left side above one for its right."""
    drawing, length = Drawing("The operations side by side"), max(each.parts[-1].end for each in operations)
    _legend(drawing, colours)
    for operation in operations:
        drawing.text(0, drawing.height + 3, operation.name, _NAMES - 22)
        for side in ("left", "right"):
            drawing.text(_NAMES - 14, drawing.height - 3, side[0].upper(), fill=MUTED)
            own = [each for each in operation.activity.instruments if each.side == side]
            _lane(drawing, operation, own, length, 11, colours)
            drawing.height += 12
        drawing.height += 10
    _time_axis(drawing, length)
    return drawing


def path_lengths(operations: Sequence[Operation], colours: Colours, unit: str) -> Drawing:
    """A bar for each operation, divided among its instruments."""
    drawing = Drawing("The path length of each operation")
    _legend(drawing, colours)
    totals = [sum(each.path_length for each in _moving(operation)) * operation.diagonal for operation in operations]
    scale = (_AXIS - 90) / (max(totals) or 1)
    for operation, total in zip(operations, totals, strict=True):
        drawing.text(0, drawing.height, operation.name, _NAMES - 8)
        x = float(_NAMES)
        for each in _moving(operation):
            length = each.path_length * operation.diagonal
            hint = f"{_title(each)}: {length:,.1f} {unit}"
            drawing.box(x, drawing.height, length * scale, LINE, colours[each.name], hint, stroke="white")
            x += length * scale
        drawing.text(x + 6, drawing.height, f"{total:,.1f} {unit}" if _moving(operation) else "–", fill=MUTED)
        drawing.height += LINE + 6
    return drawing


def paths(operation: Operation, colours: Colours) -> Drawing:
    drawing = Drawing(f"The path of each instrument in {operation.name}")
    for each, corner, scale in _panels(drawing, operation):
        opacity = min(0.9, max(0.15, 2 / math.sqrt(1 + each.path_length)))  # or a long path would be a blot
        for path in each.paths:
            points = corner + scale * np.vstack([path, path[-1:]]).clip(0, operation.extent)
            drawing.line(points.tolist(), colours[each.name], opacity=opacity, stroke_linecap="round")
    return drawing


def heat_maps(operation: Operation, colours: Colours) -> Drawing:
    drawing = Drawing(f"Where each instrument spent its time in {operation.name}")
    for each, corner, scale in _panels(drawing, operation):
        for cell in np.argwhere(each.heat):
            near, far = np.minimum([cell * HEAT_CELL, (cell + 1) * HEAT_CELL], operation.extent) * scale
            (x, y), (width, height) = (corner + near).tolist(), (far - near).tolist()
            opacity = round(math.sqrt(each.heat[*cell] / each.heat.max()), 2)
            drawing.box(x, y, width, height, colours[each.name], opacity=opacity, shape_rendering="crispEdges")
    return drawing


def _panels(drawing: Drawing, operation: Operation) -> Iterator[tuple[Instrument, Floats, float]]:
    """An empty field of view for each instrument, with its corner and its pixels to a diagonal."""
    width = (WIDTH - _GAP * (_COLUMNS - 1)) / _COLUMNS
    scale = width / max(operation.extent)
    across, down = (scale * side for side in operation.extent)
    for number, each in enumerate(_moving(operation)):
        row, column = divmod(number, _COLUMNS)
        x, y = column * (width + _GAP), row * (down + LINE + 2 + _GAP)
        drawing.text(x, y, _title(each), width)
        drawing.box(x + 0.5, y + LINE + 2, across - 1, down, PAPER, stroke=RULE)
        drawing.height = y + LINE + 3 + down
        yield each, np.array([x, y + LINE + 2]), scale


def _lane(
    drawing: Drawing, operation: Operation, own: Sequence[Instrument], length: float, height: int, colours: Colours
) -> None:
    """Grey where the operation counts, and in colour where an instrument is in view."""
    scale = _AXIS / length
    layers = [(operation.seen, RULE, ""), *((each.intervals, colours[each.name], each.name) for each in own)]
    for intervals, colour, name in layers:
        for start, end in _bridged(intervals, _FINEST / scale):
            hint = name and f"{name}: {clock(start)} to {clock(end)}"
            drawing.box(
                _NAMES + start * scale, drawing.height, max((end - start) * scale, _FINEST), height, colour, hint
            )


def _bridged(intervals: Iterable[Interval], gap: float) -> list[tuple[float, float]]:
    widened = merge_intervals(each._replace(end=each.end + gap) for each in intervals)
    return [(each.start, each.end - gap) for each in widened]


def _time_axis(drawing: Drawing, length: float) -> None:
    step = next((step for step in _TICKS if length / step <= 7), 3600 * math.ceil(length / 7 / 3600))
    for tick in range(0, int(length) + 1, step):
        x = _NAMES + _AXIS * tick / length
        drawing.line([(x, drawing.height - 3), (x, drawing.height + 1)], MUTED)
        drawing.text(x, drawing.height + 2, clock(tick, tenths=False), fill=MUTED, text_anchor="middle")
    drawing.height += LINE + 4


def _legend(drawing: Drawing, colours: Colours) -> None:
    x = 0.0
    for name, colour in colours.items():
        if x and x + 16 + text_width(name) > WIDTH:
            x, drawing.height = 0, drawing.height + LINE + 2
        drawing.box(x, drawing.height + 3, 11, 11, colour)
        x += 16 + drawing.text(x + 16, drawing.height, name, WIDTH - 16) + 16
    drawing.height += LINE + 12


def _moving(operation: Operation) -> list[Instrument]:
    return [each for each in operation.activity.instruments if each.paths]


def _title(instrument: Instrument) -> str:
    return f"{instrument.name}, {instrument.side}"
