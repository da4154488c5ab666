"""A study's trials, summed up: means with their spread, and paired differences."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from statistics import fmean, stdev
from typing import Literal, NamedTuple

from trocar.metrics.trials import Trial

Measure = Literal["map", "map50", "precision", "recall", "minutes"]


class Method(NamedTuple):
    strategy: str
    recipe: str


type Grid = dict[Method, dict[str, list[Trial]]]
"""Trials by method and budget."""


@dataclass(frozen=True)
class Spread:
    mean: float
    sd: float | None
    """The sample standard deviation, which one value does not have."""
    n: int
    positive: int
    """How many of the values are above 0."""


def spread(values: Iterable[float | None]) -> Spread | None:
    """Over the values that were measured, if any was."""
    measured = [value for value in values if value is not None]
    if not measured:
        return None
    sd = stdev(measured) if len(measured) > 1 else None
    return Spread(fmean(measured), sd, len(measured), sum(value > 0 for value in measured))


def arrange(trials: Sequence[Trial]) -> Grid:
    """Every method has every budget, in the order in which they first occur, so a cell may be empty."""
    budgets = dict.fromkeys(trial.budget for trial in trials)
    grid: Grid = {}
    for trial in trials:
        row = grid.setdefault(Method(trial.strategy, trial.recipe), {budget: [] for budget in budgets})
        row[trial.budget].append(trial)
    return grid


def average(trials: Iterable[Trial], measure: Measure) -> Spread | None:
    return spread(getattr(trial, measure) for trial in trials)


def paired_difference(trials: Sequence[Trial], baseline: Sequence[Trial], measure: Measure) -> Spread | None:
    """Trials minus the baseline's of the same fold and seed. A side that ran with one seed stands for every seed."""
    by_fold_alone = any(len({trial.seed for trial in side}) == 1 for side in (trials, baseline))
    pairs = (
        (getattr(ours, measure), getattr(theirs, measure))
        for ours in trials
        for theirs in baseline
        if ours.fold == theirs.fold and (by_fold_alone or ours.seed == theirs.seed)
    )
    return spread(ours - theirs for ours, theirs in pairs if ours is not None and theirs is not None)


def recipe_contrasts(methods: Sequence[Method]) -> list[tuple[Method, Method]]:
    """Each method and its baselines: the first recipe of its strategy, and the one before it."""
    contrasts: list[tuple[Method, Method]] = []
    for position, method in enumerate(methods):
        earlier = [other for other in methods[:position] if other.strategy == method.strategy]
        contrasts += [(method, baseline) for baseline in dict.fromkeys(earlier[:1] + earlier[-1:])]
    return contrasts


def strategy_contrasts(methods: Sequence[Method]) -> list[tuple[Method, Method]]:
    """Each method and its baselines: every earlier strategy with its recipe."""
    return [
        (method, baseline)
        for position, method in enumerate(methods)
        for baseline in methods[:position]
        if baseline.recipe == method.recipe
    ]
