"""`compare`: two detectors on the same held-out frames, and whether their difference is more than chance."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np

from trocar.core.choices import DEFAULT_THRESHOLD
from trocar.core.errors import ProjectError
from trocar.core.progress import Progress
from trocar.core.words import counted, percent
from trocar.media.owned import refuse_foreign
from trocar.metrics.bootstrap import MIN_UNITS
from trocar.metrics.comparison import Difference, Differences, compare_boxes, compare_presence
from trocar.project.store import Store
from trocar.reports.page import render_sections, write_page
from trocar.reports.tables import MISSING, Cell, Row, Section, Table, percent_cell
from trocar.workflows.evaluation.detections import Subject, detect_held_out


@dataclass(frozen=True)
class Comparison:
    a: str
    b: str
    frames: int
    boxes: Differences | None
    """None where no frame is boxed."""
    presence: Differences
    optimistic: bool
    caveats: list[str]
    report: Path

    @property
    def decisive(self) -> Differences:
        return self.boxes or self.presence

    @property
    def verdict(self) -> str:
        """`a`, `b` or `cannot tell`, by mAP50 or, without boxes, by presence mAP."""
        return self.decisive.verdict

    @property
    def conclusion(self) -> str:
        decisive, figure = self.decisive, "mAP50" if self.boxes else "presence mAP"
        if not (main := next(iter(decisive.overall.values()), None)) or not main.interval:
            return f"Cannot tell. That takes labels in {MIN_UNITS} or more held-out operations, or minutes of video."
        gap = f"by {percent(abs(main.difference))} points of {figure}"
        if self.verdict == "cannot tell":
            why = "chance" if main.interval.low <= 0 <= main.interval.high else "the choice of operations"
            return f"Cannot tell. They differ {gap}, which {why} may explain."
        where = " on these operations" * (decisive.unit == "time block")
        return f"{self.verdict.upper()}, {self.b if self.verdict == 'b' else self.a}, is better{where}, {gap}."

    def sections(self) -> list[Section]:
        def section(title: str, differences: Differences, names: Mapping[str, str]) -> Section:
            overall = {names[key]: each for key, each in differences.overall.items()}
            parts = {"Figure": overall, "Class": differences.per_class, "Operation": differences.per_operation}
            columns = [f"A: {self.a}", f"B: {self.b}", "B minus A", "95% interval"]
            return Section(
                title,
                f"Classes and operations give {next(iter(names.values()))}. The intervals are jackknifed over "
                f"{counted(differences.units, differences.unit)}, and an operation's over its own minutes. Among many "
                "rows, one in twenty leaves out zero by chance.",
                [
                    Table(f"By {name.lower()}", [name], columns, [*map(_row, rows.items())])
                    for name, rows in parts.items()
                ],
            )

        boxes = [section("Boxes", self.boxes, {"map50": "mAP50", "map": "mAP"})] if self.boxes else []
        return [*boxes, section("Presence", self.presence, {"map": "Presence mAP"})]

    def to_json(self) -> dict[str, Any]:
        return asdict(self) | {"verdict": self.verdict, "conclusion": self.conclusion, "report": str(self.report)}


def compare(store: Store, first: Subject, second: Subject, report: Path, progress: Progress) -> Comparison:
    refuse_foreign(report)
    sides = a, b = [detect_held_out(store, subject, DEFAULT_THRESHOLD, progress) for subject in (first, second)]
    by_key = {(each.video, each.frame): boxes for each, boxes in b.found.items()}
    pairs = {
        each: (boxes, by_key[key]) for each, boxes in a.found.items() if (key := (each.video, each.frame)) in by_key
    }
    if not pairs:
        raise ProjectError(f"{a.title} and {b.title} can be scored on no frame in common. Hold out another operation.")
    ours, theirs = ([each.scored(pair[side]) for each, pair in pairs.items()] for side in (0, 1))
    boxed = [[frame for frame in side if frame.boxed.any()] for side in (ours, theirs)]
    result = Comparison(
        a=", ".join([a.title, *a.qualifiers]),
        b=", ".join([b.title, *b.qualifiers]),
        frames=len(pairs),
        boxes=compare_boxes(boxed[0], boxed[1], a.classes) if boxed[0] else None,
        presence=compare_presence(ours, theirs, np.array([each.known.tags for each in pairs]), a.classes),
        optimistic=a.optimistic or b.optimistic,
        caveats=list(dict.fromkeys(caveat for side in sides for caveat in side.caveats)),
        report=report,
    )
    if result.decisive.unit == "time block" and result.decisive.units >= MIN_UNITS:
        result.caveats.append("The intervals are over blocks of time, so they say nothing of how patients differ.")
    lead = f"{result.conclusion} Both were scored on the same {counted(len(pairs), 'held-out frame')}."
    title = f"{result.a} against {result.b}"
    write_page(report, render_sections("Comparison", title, lead, result.caveats, result.sections()))
    return result


def _row(named: tuple[str, Difference]) -> Row:
    name, each = named
    interval = Cell(" to ".join(f"{100 * end:+.1f}" for end in each.interval)) if each.interval else MISSING
    return Row([name], [percent_cell(each.a), percent_cell(each.b), Cell(f"{100 * each.difference:+.1f}"), interval])
