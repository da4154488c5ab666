"""Draw the first table of docs/benchmarks.md as docs/label-efficiency.svg.

python benchmarks/label_efficiency.py
"""

from collections import defaultdict
from itertools import dropwhile, takewhile
from pathlib import Path

import numpy as np
from matplotlib import rc_context
from matplotlib.figure import Figure

from trocar.reports.plots import series_look

DOCS = Path(__file__).parents[1] / "docs"
PANELS = "Tags at 1 s a frame", "Tags by the footage watched, at 4×"
TICKS = 25, 50, 100, 200, 400


def read_series() -> dict[str, list[list[float]]]:
    """By method, rows of minutes, minutes by footage watched, and mAP50. A blank method is the one above."""
    lines = dropwhile(lambda line: not line.startswith("|"), (DOCS / "benchmarks.md").read_text("utf-8").splitlines())
    series, name = defaultdict(list), ""
    for line in list(takewhile(bool, lines))[2:]:
        method, _, *figures = (cell.strip(" *") for cell in line.split("|")[1:6])
        name = method or name
        series[name].append([float(figure) for figure in figures])
    return series


def main() -> None:
    figure, series = Figure(figsize=(9, 4.4), layout="constrained"), read_series()
    for column, axes in enumerate(figure.subplots(1, 2, sharex=True, sharey=True)):
        for number, (name, rows) in enumerate(series.items()):
            axes.plot(*np.array(rows).T[[column, 2]], "o-", color=series_look(number).colour, label=name)
        axes.set(title=PANELS[column], xscale="log", ylim=(0, 100), xlabel="Annotation minutes", ylabel="mAP50")
        axes.set_xticks(TICKS, map(str, TICKS))
        axes.minorticks_off()
        axes.label_outer()
        axes.grid(alpha=0.3)
        axes.spines[["top", "right"]].set_visible(False)
    figure.legend(*axes.get_legend_handles_labels(), loc="outside lower center", ncols=3, frameon=False)
    with rc_context({"svg.hashsalt": "trocar", "svg.fonttype": "none"}):
        figure.savefig(DOCS / "label-efficiency.svg", metadata={"Date": None})


if __name__ == "__main__":
    main()
