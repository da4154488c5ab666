"""`describe`: count a project's labels, and write the data report."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import reduce
from operator import add
from pathlib import Path
from statistics import median
from typing import get_args

import numpy as np

from trocar.core.arrays import Size
from trocar.core.choices import Split
from trocar.core.errors import ProjectError
from trocar.metrics.census import Census
from trocar.project.labels import class_names
from trocar.project.splits import Footage, footage
from trocar.project.store import Store
from trocar.reports.labels import LabelCounts, render
from trocar.reports.page import write_page


@dataclass(frozen=True)
class Description:
    counts: LabelCounts
    report: Path


def describe(store: Store, path: Path) -> Description:
    with store.surveying() as db:
        classes = class_names(db)
        parts = [(split, part) for split in get_args(Split) for part in footage(db, split)]
    if not classes or not parts:
        raise ProjectError("There are no labels to describe. Bring some in with `trocar import` or `trocar annotate`.")
    operations = _added(((part.video.operation, split), _census(part)) for split, part in parts)
    splits = _added((split, census) for (_, split), census in operations.items())
    counts = LabelCounts(classes, reduce(add, splits.values()), splits, operations)
    aspect = median(part.video.size.width / part.video.size.height for _, part in parts)
    return Description(counts, write_page(path, render(store.folder.name, counts, aspect)))


def _census(part: Footage) -> Census:
    labels = part.labels
    tagged = labels.tags(part.frames)
    known = tagged.copy()
    rows = np.flatnonzero(np.isin(part.frames, [*labels.boxes, *labels.confirmed]))
    for row, frame_labels in zip(rows, labels.frame_labels(part.frames[rows]), strict=True):
        known[row] = frame_labels.tags
    boxes = [boxes.resized(part.source.size(frame), Size(1, 1)) for frame, boxes in labels.boxes.items() if len(boxes)]
    return Census.of(tagged, known, boxes)


def _added[Key](censuses: Iterable[tuple[Key, Census]]) -> dict[Key, Census]:
    totals: dict[Key, Census] = {}
    for key, census in censuses:
        totals[key] = totals[key] + census if key in totals else census
    return totals
