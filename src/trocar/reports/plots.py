"""Plots as SVG. They hold no names: the page captions them, so any script or markup in a name stays plain text."""

import io
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from trocar.core.arrays import Floats
from trocar.metrics.stability import Stability
from trocar.reports.svg import ACCENT, INK, MUTED, RULE

_COLOURS = (ACCENT, "#e8713c", "#3d6fd1", "#b8428f", "#c9a100", INK, "#6bb34a", "#8a9aa3")
_LINES = ("solid", "dashed", "dotted")
_DOTTED_FRAMES = 300


class Look(NamedTuple):
    """How a series is drawn, in words that both matplotlib and CSS know."""

    colour: str
    line: str


class Point(NamedTuple):
    budget: int
    """Its position among the budgets."""
    minutes: float
    score: float
    sd: float


def series_look(number: int) -> Look:
    lap, position = divmod(number, len(_COLOURS))
    return Look(_COLOURS[position], _LINES[lap % len(_LINES)])


def learning_curves(series: Sequence[Sequence[Point]], budgets: Sequence[str] = ()) -> bytes:
    """Scores with their spread against the budgets, evenly spaced, or without them against annotation minutes."""
    figure = Figure(figsize=(5, 3.1))
    axes = figure.add_axes((0.11, 0.16, 0.86, 0.8))
    for number, points in enumerate(series):
        aside = 0.12 * ((number + 0.5) / len(series) - 0.5)  # so that error bars do not hide each other
        rows = [(p.budget + aside if budgets else p.minutes, 100 * p.score, 100 * p.sd) for p in points]
        colour, line = series_look(number)
        x, y, sd = np.reshape(sorted(rows), (-1, 3)).T
        axes.vlines(x, y - sd, y + sd, color=colour, linewidth=1, alpha=0.6)
        axes.plot(x, y, color=colour, linestyle=line, linewidth=1.5, marker="o", markersize=4)
    if budgets:
        axes.set_xticks(range(len(budgets)), [budget.replace(" ", "\n") for budget in budgets], parse_math=False)
        axes.set_xlim(-0.3, len(budgets) - 0.7)
    axes.yaxis.set_major_formatter("{x:g}%")
    _dress(axes, "" if budgets else "Minutes", "")
    return _svg(figure)


def iou_curve(curve: Stability, width: float, span: tuple[int, int] | None = None) -> bytes:
    """IoU against the frame's number. `width` is in inches, and `span` lets several curves share an axis."""
    figure = Figure(figsize=(width, 1.4))
    axes = figure.add_axes((0.5 / width, 0.31, 1 - 0.65 / width, 0.62))
    gaps = np.diff(curve.frames)
    breaks = np.flatnonzero(gaps > 4 * np.median(gaps)) + 1 if len(gaps) else gaps  # a line would invent values there
    frames, ious = (np.insert(np.array(values, float), breaks, np.nan) for values in (curve.frames, curve.ious))
    gap = np.isnan(np.pad(frames, 1, constant_values=np.nan))
    dots = (gap[:-2] & gap[2:]) | (len(frames) <= _DOTTED_FRAMES)  # a lone frame has no line to show it
    axes.plot(frames, ious, "o-", color=ACCENT, linewidth=1, markevery=dots, markersize=1.8, clip_on=False)
    first, last = span or (curve.frames[0], curve.frames[-1])
    axes.set(xlim=(first, max(last, first + 1)), ylim=(0, 1), yticks=(0, 0.5, 1))
    axes.locator_params("x", integer=True, nbins=min(5, round(width)))
    axes.ticklabel_format(axis="x", style="plain", useOffset=False)
    _dress(axes, "Frame", "IoU")
    return _svg(figure)


def heat_picture(heat: Floats, aspect: float) -> bytes:
    figure = Figure(figsize=(3, 3 / aspect), dpi=64)
    axes = figure.add_axes((0, 0, 1, 1))
    axes.imshow(heat, cmap="magma", vmin=0, aspect="auto", interpolation="bilinear")
    axes.set_axis_off()
    return _svg(figure)


def _dress(axes: Axes, x_label: str, y_label: str) -> None:
    axes.set_xlabel(x_label, color=MUTED, fontsize=9, labelpad=2)
    axes.set_ylabel(y_label, color=MUTED, fontsize=9, labelpad=1)
    axes.tick_params(length=0, pad=5, labelsize=9, labelcolor=MUTED)
    axes.set_axisbelow(True)
    axes.grid(color=RULE, clip_on=False)
    axes.spines[:].set_visible(False)


def _svg(figure: Figure) -> bytes:
    """With no date and no random ids, so that equal scores give equal files."""
    buffer = io.BytesIO()
    with rc_context({"svg.hashsalt": "trocar"}):
        figure.savefig(buffer, format="svg", transparent=True, metadata={"Date": None})
    return buffer.getvalue()
