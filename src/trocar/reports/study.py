"""A study's results as files: CSV for analysis, Markdown for a paper, and one HTML page to read."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from trocar.formats.tables import write_table
from trocar.media.owned import discard
from trocar.metrics.stability import Stability
from trocar.metrics.summary import Grid, Measure, arrange, average
from trocar.metrics.trials import Trial
from trocar.reports.page import render_page, write_page
from trocar.reports.plots import Point, iou_curve, learning_curves, series_look
from trocar.reports.study_tables import (
    HEADLINES,
    result_rows,
    score_sections,
    stability_rows,
    stability_section,
)
from trocar.reports.tables import Section, markdown_text

_PLOTTED_CURVES = 4
"""Of all videos and classes, IoU is plotted for those with the most frames."""


@dataclass(frozen=True)
class Comparison:
    """The recipes' detections side by side. The pictures may show a patient."""

    recipes: Sequence[str]
    rows: Sequence[tuple[str, Sequence[bytes]]]
    """A caption, and one JPEG for each recipe."""


class _Panels(NamedTuple):
    """One class's IoU along one video, with a row a budget and a column a strategy."""

    title: str
    strategies: list[str]
    rows: dict[str, list[bytes | None]]


def write_study(
    folder: Path,
    title: str,
    trials: Sequence[Trial],
    *,
    notes: Sequence[str] = (),
    comparison: Comparison | None = None,
) -> Path:
    """Write `results.csv`, `stability.csv` if there is any, `tables.md`, and `report.html`, which is returned."""
    grid = arrange(trials)
    scores, stability = score_sections(grid), stability_section(grid)
    write_table(folder / "results.csv", result_rows(trials))
    if stability.tables:
        write_table(folder / "stability.csv", stability_rows(trials))
    else:
        discard(folder / "stability.csv")  # an earlier run's would pass for this one's
    write_page(folder / "tables.md", "\n\n".join(_markdown(title, notes, [*scores, stability])) + "\n")
    page = render_page(
        "study.html",
        title=title,
        trials=trials,
        notes=notes,
        legend={method: series_look(number) for number, method in enumerate(grid)},
        plots=dict(_plots(grid)),
        scores=scores,
        stability=stability,
        panels=list(_iou_panels(trials)),
        plotted_curves=_PLOTTED_CURVES,
        comparison=comparison,
    )
    return write_page(folder / "report.html", page)


def _markdown(title: str, notes: Sequence[str], sections: Sequence[Section]) -> Iterator[str]:
    yield f"# {markdown_text(title)}"
    yield from map(markdown_text, notes)
    for section in sections:
        if section.tables:
            yield from (f"## {section.title}", section.explanation, *(table.markdown() for table in section.tables))


def _plots(grid: Grid) -> Iterator[tuple[str, bytes]]:
    for measure, title in HEADLINES.items():
        series = [_points(list(row.values()), measure) for row in grid.values()]
        if sum(map(len, series)) > 1:
            yield f"{title} against budget", learning_curves(series, budgets=list(next(iter(grid.values()))))
            yield f"{title} against annotation minutes", learning_curves(series)


def _points(cells: Sequence[Sequence[Trial]], measure: Measure) -> list[Point]:
    return [
        Point(budget, minutes.mean, score.mean, score.sd or 0)
        for budget, trials in enumerate(cells)
        if (score := average(trials, measure)) and (minutes := average(trials, "minutes"))
    ]


def _iou_panels(trials: Sequence[Trial]) -> Iterator[_Panels]:
    lengths: Counter[tuple[str, str]] = Counter()
    for trial in trials:
        lengths.update({(curve.video, curve.class_name): len(curve.frames) for curve in trial.stability})
    for (video, name), _ in lengths.most_common(_PLOTTED_CURVES):
        for recipe in dict.fromkeys(trial.recipe for trial in trials):
            curves: dict[tuple[str, str], Stability] = {}
            for trial in trials:
                for curve in trial.stability:
                    if (trial.recipe, curve.video, curve.class_name) == (recipe, video, name):
                        curves.setdefault((trial.budget, trial.strategy), curve)
            if curves:
                yield _panels(f"{name} in {video}, by {recipe}", curves)


def _panels(title: str, curves: dict[tuple[str, str], Stability]) -> _Panels:
    budgets, strategies = (list(dict.fromkeys(names)) for names in zip(*curves, strict=True))
    span = min(curve.frames[0] for curve in curves.values()), max(curve.frames[-1] for curve in curves.values())
    width = 5.6 / max(len(strategies), 2)  # inches, so that its type prints at full size
    plots = {key: iou_curve(curve, width, span) for key, curve in curves.items()}
    return _Panels(title, strategies, {row: [plots.get((row, column)) for column in strategies] for row in budgets})
