"""The small plots that a report has one of for each class. Matplotlib would add most of a second to `evaluate`."""

from collections.abc import Sequence

import numpy as np

from trocar.core.arrays import Floats
from trocar.metrics.scores import ClassScores
from trocar.reports.svg import ACCENT, INK, LINE, MUTED, RULE, Drawing

_WIDTH, _HEIGHT = 196, 168
_LEFT, _TOP, _RIGHT, _BOTTOM = 48, 8, 182, 126
_TICKS = np.array([0, 0.5, 1])


def precision_recall(scores: ClassScores) -> bytes:
    """At IoU 0.5, with a dot where the threshold puts the detector."""
    drawing = _axes("Recall", "Precision", x_end=100)
    recalls = np.linspace(0, 1, len(scores.curve))
    steps = _placed(recalls.repeat(2)[:-1], scores.curve.repeat(2)[1:])
    drawing.area([(_LEFT, _BOTTOM), *steps, (_RIGHT, _BOTTOM)], ACCENT, opacity=0.1)
    drawing.line(steps, ACCENT, stroke_width=2)
    if scores.counts.recall and scores.counts.precision:
        [(x, y)] = _placed([scores.counts.recall], [scores.counts.precision])
        drawing.dot(x, y, 4.5, INK, stroke="white")
    return drawing.file().encode()


def class_curve(minutes: Sequence[float], ap50: Sequence[float]) -> bytes:
    """The learning curve."""
    end = 2 * int(max(minutes) // 2 + 1)  # so that the middle tick is a whole number too
    drawing, points = _axes("Minutes of boxing", "AP50", end), _placed(np.divide(minutes, end), ap50)
    drawing.line(points, ACCENT, stroke_width=2)
    for x, y in points:
        drawing.dot(x, y, 3.5, ACCENT)
    return drawing.file().encode()


def _placed(x: Floats | Sequence[float], y: Floats | Sequence[float]) -> Floats:
    """From shares of the axes to pixels."""
    return np.column_stack([np.interp(x, (0, 1), (_LEFT, _RIGHT)), np.interp(y, (0, 1), (_BOTTOM, _TOP))])


def _axes(x_label: str, y_label: str, x_end: int) -> Drawing:
    drawing = Drawing(f"{y_label} against {x_label.lower()}", _WIDTH)
    drawing.height = _HEIGHT
    for tick, (x, y) in zip(_TICKS, _placed(_TICKS, _TICKS), strict=True):
        drawing.line([(_LEFT, y), (_RIGHT, y)], RULE)
        drawing.line([(x, _TOP), (x, _BOTTOM)], RULE)
        drawing.text(x, _BOTTOM + 4, f"{tick * x_end:g}", fill=MUTED, text_anchor="middle")
        drawing.text(_LEFT - 6, y - LINE / 2, f"{100 * tick:g}", fill=MUTED, text_anchor="end")
    drawing.text((_LEFT + _RIGHT) / 2, _BOTTOM + 4 + LINE, x_label, fill=MUTED, text_anchor="middle")
    drawing.text(-(_TOP + _BOTTOM) / 2, 2, y_label, fill=MUTED, text_anchor="middle", transform="rotate(-90)")
    return drawing
