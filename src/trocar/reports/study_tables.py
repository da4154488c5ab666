"""A study's figures, as tables to read and as rows for a spreadsheet."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from statistics import fmean

from trocar.formats.tables import as_text
from trocar.metrics.stability import PERCENTILES
from trocar.metrics.summary import (
    Grid,
    Measure,
    Method,
    Spread,
    average,
    paired_difference,
    recipe_contrasts,
    strategy_contrasts,
)
from trocar.metrics.trials import Trial
from trocar.reports.stability import EXPLANATION, lipschitz_tables
from trocar.reports.tables import MISSING, Cell, Row, Section, Table

HEADLINES: dict[Measure, str] = {"map": "mAP", "map50": "mAP50"}
_MEASURES: dict[Measure, str] = {
    **HEADLINES,
    "precision": "Precision",
    "recall": "Recall",
    "minutes": "Annotation minutes",
}
_KEYS = ("strategy", "budget", "recipe", "fold", "seed")
_FIGURES = ("boxed_frames", "boxes", "tagged_frames", "minutes", "map", "map50", "precision", "recall")


def score_sections(grid: Grid) -> list[Section]:
    """Some have no tables: a study of one recipe has no differences between recipes."""
    methods = list(grid)
    paired = (
        "In points, as the mean ± standard deviation over pairs of trials with the same fold and seed, and how many "
        "pairs were above zero. A side that ran with one seed is paired on fold alone, with each run of the other, so "
        "its own variation is not in the spread."
    )
    return [
        Section(
            "Scores",
            "Percentages, as the mean ± sample standard deviation over n trials of different folds and seeds. "
            "A dash was not run or could not be measured.",
            [_averages(grid, measure) for measure in _MEASURES if grid],
        ),
        Section(
            "Differences between recipes", paired, _differences(grid, recipe_contrasts(methods), "strategy", "recipe")
        ),
        Section(
            "Differences between strategies",
            paired,
            _differences(grid, strategy_contrasts(methods), "recipe", "strategy"),
        ),
    ]


def stability_section(grid: Grid) -> Section:
    groups = defaultdict(list)
    for method, row in grid.items():
        for budget, trials in row.items():
            for curve in (curve for trial in trials for curve in trial.stability):
                groups[curve.class_name, *method, budget].append(curve)
    by_class = sorted(groups.items(), key=lambda group: group[0][0])
    return Section(
        "Stability",
        f"On the training videos’ frames whose boxes stayed hidden, averaged over videos and trials. {EXPLANATION}",
        lipschitz_tables(("Class", "Strategy", "Recipe", "Budget"), by_class),
    )


def result_rows(trials: Sequence[Trial]) -> Iterator[Sequence[object]]:
    classes = dict.fromkeys(name for trial in trials for name in trial.ap50)
    yield *_KEYS, *_FIGURES, *(f"ap50_{name}" for name in classes)
    for trial in trials:
        yield *_keys(trial), *(getattr(trial, figure) for figure in _FIGURES), *map(trial.ap50.get, classes)


def stability_rows(trials: Sequence[Trial]) -> Iterator[Sequence[object]]:
    slope_columns = ("pairing", "distance", "pairs", "duplicates", "jumps")
    yield *_KEYS, "video", "class", "frames", "mean_iou", *slope_columns, *(f"k{rank}" for rank in PERCENTILES)
    for trial in trials:
        for curve in trial.stability:
            start = (*_keys(trial), as_text(curve.video), as_text(curve.class_name), len(curve.frames), curve.mean_iou)
            for k in curve.lipschitz:
                yield *start, *(getattr(k, column) for column in slope_columns), *map(k.percentiles.get, PERCENTILES)


def _keys(trial: Trial) -> Sequence[object]:
    return *map(as_text, (trial.strategy, trial.budget, trial.recipe, trial.fold)), trial.seed


def _averages(grid: Grid, measure: Measure) -> Table:
    scale = 1 if measure == "minutes" else 100
    rows = [
        Row(method, _cells([average(trials, measure) for trials in row.values()], scale))
        for method, row in grid.items()
    ]
    return Table(_MEASURES[measure], ("Strategy", "Recipe"), _columns(grid), rows).condensed()


def _differences(grid: Grid, contrasts: Sequence[tuple[Method, Method]], fixed: str, varied: str) -> list[Table]:
    def row(ours: Method, theirs: Method, measure: Measure) -> Row:
        spreads = [paired_difference(trials, grid[theirs][budget], measure) for budget, trials in grid[ours].items()]
        return Row(
            (getattr(ours, fixed), f"{getattr(ours, varied)} minus {getattr(theirs, varied)}"),
            _cells(spreads, 100, signed=True),
        )

    names = (fixed.capitalize(), varied.capitalize())
    return [
        Table(f"Difference in {title}", names, _columns(grid), [row(*pair, measure) for pair in contrasts]).condensed()
        for measure, title in HEADLINES.items()
        if contrasts
    ]


def _columns(grid: Grid) -> list[str]:
    budgets = list(next(iter(grid.values())))
    return budgets + ["Mean"] * (len(budgets) > 1)


def _cells(spreads: Sequence[Spread | None], scale: int, signed: bool = False) -> list[Cell]:
    """One a budget, then their mean. A row with a gap has none, as it could not be compared with the other rows'."""
    number = "{:+z.1f}" if signed else "{:,.1f}"

    def cell(each: Spread) -> Cell:
        sd = "" if each.sd is None else f"{scale * each.sd:.1f}"
        detail = f"{each.positive} of {each.n} up" if signed else f"n = {each.n}"
        return Cell(number.format(scale * each.mean), sd, detail)

    means = [scale * each.mean for each in spreads if each]
    mean = Cell(number.format(fmean(means))) if len(means) == len(spreads) else MISSING
    return [cell(each) if each else MISSING for each in spreads] + [mean] * (len(spreads) > 1)
