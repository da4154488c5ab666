"""`audit`: rank the labels by plain checks, and by the out-of-fold detections of a quick teacher."""

import json
import logging
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

from trocar.core.boxes import Boxes
from trocar.core.choices import Split
from trocar.core.errors import ProjectError
from trocar.core.progress import Progress
from trocar.core.words import counted
from trocar.media.owned import refuse_foreign
from trocar.project.frames import LabelledFrame
from trocar.project.labels import class_names
from trocar.project.splits import Footage, footage
from trocar.project.store import Store
from trocar.reports.page import render_sections, write_page
from trocar.reports.tables import Cell, Row, Section, Table, count_cell
from trocar.training.options import TrainOptions
from trocar.workflows.audit.boxes import box_suspects, misspelt_classes
from trocar.workflows.audit.suspects import Suspect, list_file
from trocar.workflows.audit.tags import tag_suspects
from trocar.workflows.evaluation.detections import frames_to_score

logger = logging.getLogger(__name__)

FLATTERS = (
    "These are held-out labels. Correcting them towards a model flatters its score, so change only what is plainly "
    "wrong, and say so when you report the score."
)
_ENOUGH_FRAMES = 10  # with objects, for a teacher to learn from
_LEAST_SCORE = 0.1
_REPORTED = 200


@dataclass(frozen=True)
class Audit:
    suspects: list[Suspect]
    """Worst first."""
    caveats: list[str]
    report: Path


def audit(store: Store, split: Split, training: TrainOptions, report: Path, progress: Progress) -> Audit:
    refuse_foreign(report, listed := list_file(store.folder, split))
    with store.surveying() as db:
        classes, train = class_names(db), list(footage(db, "train"))
        parts = train if split == "train" else list(footage(db, split))
    if not (frames := frames_to_score(parts)):
        side = "training" if split == "train" else "held-out"
        raise ProjectError(f"No {side} frame has boxes or tags, so there is nothing to audit.")

    caveats, found = [FLATTERS] * (split == "test"), {}
    if sum(bool(boxes.objects) for part in train for boxes in part.labels.boxes.values()) >= _ENOUGH_FRAMES:
        from trocar.workflows.audit.predictions import predictions

        found = predictions(store.folder, classes, train, frames, split, training, progress)
        if len(found) < len(frames):
            caveats.append(f"A model looked at {len(found):,} of the {len(frames):,} labelled frames, evenly spaced.")
    else:
        caveats.append(f"Only the plain checks ran. A model needs boxes on {_ENOUGH_FRAMES} training frames.")
    for caveat in caveats:
        logger.warning("%s", caveat)

    suspects = (each for each in _suspects(parts, frames, found, classes) if each.score >= _LEAST_SCORE)
    ranked = sorted(suspects, key=lambda each: -each.score)
    write_page(listed, json.dumps([each.to_json() for each in ranked]))
    lead = f"{counted(len(ranked), 'label')} to look at, on {counted(len(frames), 'labelled frame')}."
    write_page(report, render_sections("Audit", "Labels that may be wrong", lead, caveats, _sections(ranked)))
    return Audit(ranked, caveats, report)


def _suspects(
    parts: Sequence[Footage], frames: Sequence[LabelledFrame], found: dict[LabelledFrame, Boxes], classes: list[str]
) -> Iterator[Suspect]:
    yield from misspelt_classes(frames, classes)
    labels = {part.video: part.labels for part in parts}
    for video, group in groupby(frames, lambda each: each.video):
        its_frames = list(group)
        yield from tag_suspects(its_frames, labels[video], found, classes)
        for each in its_frames:
            yield from box_suspects(each, found.get(each), classes)


def suspect_table(suspects: Sequence[Suspect]) -> Table:
    rows = [
        Row([each.video, str(each.frame), each.kind, each.reason], [Cell(f"{each.score:.2f}")]) for each in suspects
    ]
    return Table("Worst first", ["Video", "Frame", "Kind", "Why"], ["Score"], rows)


def _sections(suspects: Sequence[Suspect]) -> list[Section]:
    kinds = [Row([kind], [count_cell(count)]) for kind, count in Counter(each.kind for each in suspects).most_common()]
    tables = [Table("By kind", ["Kind"], ["Labels"], kinds), suspect_table(suspects[:_REPORTED])]
    explanation = (
        f"The score only orders the list, of which up to {_REPORTED} rows are shown. The model is often the one that "
        "is wrong, so work from the top, and stop when most labels turn out to be right."
    )
    return [Section("Suspects", explanation, tables * bool(suspects))]
