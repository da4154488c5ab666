"""Stability in words and tables, for an evaluation and a study alike."""

from collections.abc import Sequence

from trocar.metrics.stability import PAIRED_FRAMES, PERCENTILES, Distance, Lipschitz, Pairing, Stability
from trocar.metrics.summary import spread
from trocar.reports.tables import MISSING, Cell, Row, Table

type Group = tuple[Sequence[str], Sequence[Stability]]
"""The names of a row, and the curves that it averages."""

EXPLANATION = (
    "K50 to K99 are percentiles of how much a class’s IoU changes between two frames, divided by their distance. "
    "Lower is steadier, but a detector that finds nothing is steady too, so read them with the mean IoU."
)
_PAIRINGS: dict[Pairing, str] = {
    "consecutive": "Consecutive frames",
    "all": f"All pairs of up to {PAIRED_FRAMES:,} frames",
}
_DISTANCES: dict[Distance, str] = {"seconds": "distance in seconds", "pixels": "distance in pixel RMS"}


def lipschitz_tables(names: Sequence[str], groups: Sequence[Group]) -> list[Table]:
    """The sampling paper's Table 1 for each pairing and distance."""
    return [_table(names, groups, pairing, distance) for pairing in _PAIRINGS for distance in _DISTANCES if groups]


def video_tables(curves: Sequence[Stability]) -> list[Table]:
    return lipschitz_tables(("Video", "Class"), [((curve.video, curve.class_name), [curve]) for curve in curves])


def _table(names: Sequence[str], groups: Sequence[Group], pairing: Pairing, distance: Distance) -> Table:
    rows = []
    for row_names, curves in groups:
        slopes = [k for curve in curves for k in curve.lipschitz if (k.pairing, k.distance) == (pairing, distance)]
        percentiles = [_cell([k.percentiles.get(rank) for k in slopes]) for rank in PERCENTILES]
        rows.append(Row(row_names, [_cell([curve.mean_iou for curve in curves]), *percentiles, _pairs(slopes)]))
    columns = ["Mean IoU", *(f"K{rank}" for rank in PERCENTILES), "Pairs"]
    return Table(f"{_PAIRINGS[pairing]}, {_DISTANCES[distance]}", names, columns, rows).condensed()


def _cell(values: Sequence[float | None]) -> Cell:
    if (found := spread(values)) is None:
        return MISSING
    return Cell(f"{found.mean:.3f}", "" if found.sd is None else f"{found.sd:.3f}")


def _pairs(slopes: Sequence[Lipschitz]) -> Cell:
    duplicates, jumps = sum(k.duplicates for k in slopes), sum(k.jumps for k in slopes)
    details = [f"{len(slopes)} curves"] * (len(slopes) > 1)
    details += [f"{duplicates:,} more at no distance, {jumps:,} with a jump"] * (duplicates > 0)
    return Cell(f"{sum(k.pairs for k in slopes):,}", detail="; ".join(details))
