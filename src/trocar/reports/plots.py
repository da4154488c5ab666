"""Plots as SVG. They hold no names: the page captions them, so any script or markup in a name stays plain text."""

import io

import numpy as np
from matplotlib import rc_context
from matplotlib.figure import Figure

from trocar.metrics.scores import ClassScores

_ACCENT, _INK, _MUTED, _RULE = "#0b7a75", "#14232b", "#5d6d76", "#e2e8eb"  # as in report.css


def precision_recall(scores: ClassScores) -> bytes:
    """One class's curve at IoU 0.5, with a dot where the threshold puts the detector."""
    figure = Figure(figsize=(2.6, 2.2))
    axes = figure.add_axes((0.19, 0.2, 0.76, 0.76))
    recall, precision = np.linspace(0, 100, len(scores.curve)), 100 * scores.curve
    axes.fill_between(recall, precision, step="pre", color=_ACCENT, alpha=0.1, linewidth=0)
    axes.step(recall, precision, where="pre", color=_ACCENT, linewidth=1.5, clip_on=False)
    if scores.counts.recall:
        point = 100 * scores.counts.recall, 100 * scores.counts.precision
        axes.plot(*point, "o", color=_INK, markeredgecolor="white", markersize=7, clip_on=False)

    axes.set(xlim=(0, 100), ylim=(0, 100), xticks=(0, 50, 100), yticks=(0, 50, 100), axisbelow=True)
    axes.set_xlabel("Recall", color=_MUTED, fontsize=8, labelpad=2)
    axes.set_ylabel("Precision", color=_MUTED, fontsize=8, labelpad=0)
    axes.tick_params(length=0, pad=5, labelsize=8, labelcolor=_MUTED)
    axes.grid(color=_RULE, clip_on=False)
    axes.spines[:].set_visible(False)
    return _svg(figure)


def _svg(figure: Figure) -> bytes:
    """With no date and no random ids, so that equal scores give equal files."""
    buffer = io.BytesIO()
    with rc_context({"svg.hashsalt": "trocar"}):
        figure.savefig(buffer, format="svg", transparent=True, metadata={"Date": None})
    return buffer.getvalue()
