"""`analyze`: from videos, and a model or its tracks, to tables and a report."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from pathlib import Path

from trocar.core.choices import AnyPath
from trocar.core.display import html_table
from trocar.core.errors import MediaError, OutputError, TrocarError
from trocar.core.labels import class_key
from trocar.core.progress import Progress
from trocar.core.words import counted
from trocar.formats.files import write_text
from trocar.formats.tracks_csv import read_tracks
from trocar.media.atomic import PREFIX
from trocar.media.owned import discard, refuse_foreign
from trocar.metrics.operation import Operation
from trocar.project.naming import file_stem, operation_name
from trocar.project.store import Store
from trocar.reports.analysis import Context, Report, summary
from trocar.reports.page import write_page
from trocar.reports.tables import Table
from trocar.workflows.analysis import tables
from trocar.workflows.analysis.given import share_out
from trocar.workflows.analysis.observations import AnalysisPredictor, observe
from trocar.workflows.analysis.tables import Rows
from trocar.workflows.analysis.videos import find_videos

_TABLES, _REPORT, _FIGURES = ("intervals.csv", "operations.csv", "instruments.csv"), "report.html", "figures"
_CACHE = f"{PREFIX}analysis"


@dataclass(frozen=True)
class Analysis:
    intervals: Rows
    operations: Rows
    instruments: Rows
    summary: Table
    """The operations, worded for a reader."""
    report: Path
    failures: list[MediaError]
    """One bad file does not stop the other operations."""

    def _repr_html_(self) -> str:
        header, *rows = self.summary.lines()
        return html_table(f"Report: {self.report}", header, rows)


@dataclass(frozen=True)
class AnalysisOptions:
    rate: float
    fps: float
    classes: Sequence[str] | None = None
    operation: str | None = None
    diagonal_mm: float | None = None
    note: str | None = None

    def __post_init__(self) -> None:
        if not self.rate >= 1:
            raise TrocarError(f"A rate is at least 1 frame a second, not {self.rate:g}. Give a higher one.")
        if self.diagonal_mm is not None and not 0 < self.diagonal_mm < 1e6:
            raise TrocarError(f"The picture's diagonal cannot be {self.diagonal_mm:g} mm. Give a length such as 120.")


def analyze(
    store: Store,
    inputs: Sequence[AnyPath],
    tracks: AnalysisPredictor | Path,
    out: Path,
    options: AnalysisOptions,
    progress: Progress,
) -> Analysis:
    """`tracks` is a detector to find them with, or a table of them."""
    if out.is_file():
        raise OutputError(f"{out} is a file. Give a folder.")
    refuse_foreign(*(out / name for name in (*_TABLES, _REPORT)))
    joined = None if options.operation is None else operation_name(options.operation)
    chosen, failures = find_videos(store, inputs, joined, options.fps)
    if isinstance(tracks, Path):
        classes, keypoints, table = read_tracks(tracks)
        shares = share_out(tracks, table, [each.source for each in chosen])
        chosen = [replace(each, given=share) for each, share in zip(chosen, shares, strict=True)]
        predictor, threshold, origin = None, 0.0, f"the tracks in {tracks.name}"
    else:
        predictor, threshold, origin = tracks, tracks.threshold, tracks.origin
        classes, keypoints = tuple(tracks.detector.classes), tracks.detector.keypoints
    wanted, operations = _labels(classes, options.classes), []
    looked = observe([each.jobs(options.rate) for each in chosen], predictor, out / _CACHE, progress)
    for name, parts in groupby(zip(chosen, looked, strict=True), lambda pair: pair[0].operation):
        videos, known_failures = [], len(failures)
        for each, observations in parts:
            if isinstance(observations, MediaError):
                failures.append(observations)
            else:
                videos.append(each.tracked(observations, classes, keypoints, threshold, wanted, options.rate))
        if len(failures) == known_failures:  # the figures of half an operation would pass for the whole one's
            operations.append(Operation.of(name, videos, options.diagonal_mm or 1))
    if not operations:
        raise MediaError("\n".join(map(str, failures)))
    notes = [options.note] if options.note else []
    if failures:
        notes.append(f"{counted(len(failures), 'input')} could not be read, so some operations are missing.")
    return _write(out, operations, Context(origin, "mm" if options.diagonal_mm else "diagonals", True, notes), failures)


def _labels(classes: Sequence[str], names: Sequence[str] | None) -> Collection[int]:
    labels = {class_key(name): label for label, name in enumerate(classes)}
    if unknown := [name for name in names or () if class_key(name) not in labels]:
        raise TrocarError(f"No class is called {unknown[0]}. Choose from: {', '.join(classes)}.")
    return {labels[class_key(name)] for name in names or classes}


def _write(out: Path, operations: Sequence[Operation], context: Context, failures: list[MediaError]) -> Analysis:
    report = Report(operations, context)
    figures = {out / _FIGURES / f"{name}.svg": drawing for name, drawing in report.overview.items()}
    for number, (operation, drawings) in enumerate(zip(operations, report.drawings, strict=True), 1):
        stem = f"{number:02}-{file_stem(operation.name)}"
        figures |= {out / _FIGURES / f"{stem}-{name}.svg": drawing for name, drawing in drawings.items()}
    refuse_foreign(*figures)
    rows = tables.intervals(operations), tables.operation_rows(operations), tables.instruments(operations, context.unit)
    for name, table in zip(_TABLES, rows, strict=True):
        table.write(out / name)
    for path, drawing in figures.items():
        write_text(path, drawing.file())
    for stale in set((out / _FIGURES).glob("*.svg")) - set(figures):
        discard(stale)
    return Analysis(*rows, summary(operations), write_page(out / _REPORT, report.html()), failures)
