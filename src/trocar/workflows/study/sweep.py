"""Run every trial of a study that has not been run yet, and report on all of them."""

import hashlib
import logging
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from itertools import product
from pathlib import Path

import numpy as np
from filelock import FileLock, Timeout
from pydantic import TypeAdapter, ValidationError

from trocar.core.boxes import Boxes
from trocar.core.errors import ProjectError
from trocar.core.parallel import is_distributed, parallel_map
from trocar.core.progress import Progress, silent
from trocar.core.words import counted, percent
from trocar.media.atomic import replacing
from trocar.media.overlay import draw_boxes
from trocar.media.owned import clear_work_folders, refuse_foreign, remove_work_folders, work_folder
from trocar.media.writing import encode_jpeg
from trocar.metrics.trials import Trial
from trocar.project.redaction import Redaction
from trocar.project.store import Store
from trocar.reports.study import Comparison, write_study
from trocar.runtime.preprocess import input_size, resize
from trocar.training.papers.yolo_process import starting_point
from trocar.workflows.study.design import Arm, Design
from trocar.workflows.study.folds import divide, gather
from trocar.workflows.study.trial import Cell, Record, boxed_frames, run_trial, shown_frames, titled

logger = logging.getLogger(__name__)

_RECORD = TypeAdapter(Record)
_PICTURE_SIZE = 384
_UNFINISHED = "unfinished-trials"


@dataclass(frozen=True)
class Study:
    trials: list[Trial]
    report: Path
    """Its folder also has `results.csv` and `tables.md`."""
    caveats: Sequence[str] = ()


def run_study(
    project: Store, design: Design, data: Path | None, out: Path, pictures: bool, progress: Progress
) -> Study:
    """Each finished trial is saved at once. An interrupted or failed study still reports on those."""
    out = out.absolute()
    refuse_foreign(out / "results.csv", out / "tables.md", out / "report.html")
    for arm in design.recipes:
        if arm.recipe == "yolov8n":  # missing weights should not come to light hours later
            starting_point(arm.weights, arm.bare)
    store = gather(data, design.data, out) if data else project
    cells = list(_cells(store, design, progress))
    out.mkdir(parents=True, exist_ok=True)
    try:
        with FileLock(out / ".study.lock", blocking=False):
            try:
                _run(cells, design.recipes, out, progress)
            finally:
                study = _report(project, cells, design, out, pictures)
    except Timeout as error:
        raise ProjectError(f"Another study is running in {out}. Wait for it, or choose another --out.") from error
    return study


def _cells(store: Store, design: Design, progress: Progress = silent) -> Iterator[Cell]:
    """A strategy sees the tags only if every recipe pays for them."""
    tags = all(arm.tags and arm.traits.reads_tags for arm in design.recipes)
    divisions = divide(store, design, progress)
    for division, sampler, allowance in product(divisions, design.strategies, design.budgets.each()):
        for seed in sampler.seeds or design.seeds:
            yield Cell(store.folder, division, sampler, allowance, seed, tags, design.stability)


def _run(cells: Sequence[Cell], arms: Sequence[Arm], out: Path, progress: Progress) -> None:
    left = [cell for cell in cells if not all(_saved(_file(out, cell, arm)) for arm in arms)]
    work = partial(_run_cell, arms, out, silent if is_distributed() else progress)
    for done, _ in enumerate(parallel_map(work, left, gpu=True), 1 + len(cells) - len(left)):
        logger.info("%d of %s done.", done * len(arms), counted(len(cells) * len(arms), "trial"))
    clear_work_folders(out / _UNFINISHED)


def _run_cell(arms: Sequence[Arm], out: Path, progress: Progress, cell: Cell) -> None:
    scratch, chosen = work_folder(out / _UNFINISHED / cell.digest), cell.choose(progress)
    for arm in arms:
        if not _saved(file := _file(out, cell, arm)):
            logger.info("Trial: %s, %s", arm.title, cell)
            record = run_trial(cell, chosen, arm, scratch, progress)
            with replacing(file) as written:
                written.write_bytes(_RECORD.dump_json(record))
            logger.info("mAP50 %s, mAP %s", percent(record.trial.map50), percent(record.trial.map))
    remove_work_folders(scratch)


def _file(out: Path, cell: Cell, arm: Arm) -> Path:
    recipe = hashlib.sha256(f"{arm.recipe} {replace(arm, name=None).options}".encode()).hexdigest()
    return out / "trials" / f"{cell.digest}-{recipe[:8]}.json"


def _saved(file: Path) -> Record | None:
    """A trial whose file is damaged is run again."""
    with suppress(FileNotFoundError, ValidationError):
        return _RECORD.validate_json(file.read_bytes())
    return None


def _report(project: Store, cells: Sequence[Cell], design: Design, out: Path, pictures: bool) -> Study:
    records = [
        (cell, arm, record) for cell, arm in product(cells, design.recipes) if (record := _saved(_file(out, cell, arm)))
    ]
    trials = [titled(record, arm) for _, arm, record in records]
    if not trials:
        return Study(trials, out)
    caveats = list(dict.fromkeys(caveat for cell in cells for caveat in cell.division.caveats))
    for caveat in caveats:
        logger.warning("%s", caveat)
    notes = [*caveats, *design.notes, *(f"{arm.title}: {arm.options}" for arm in design.recipes if arm.options)]
    if len(trials) < (planned := len(cells) * len(design.recipes)):
        notes.append(f"The study is unfinished: {len(trials)} of its {planned} trials have run.")
    first = [(arm, record) for cell, arm, record in records if cell is records[0][0]]
    comparison = _side_by_side(project, records[0][0], first) if pictures else None
    return Study(trials, write_study(out, design.title, trials, notes=notes, comparison=comparison), caveats)


def _side_by_side(project: Store, cell: Cell, records: Sequence[tuple[Arm, Record]]) -> Comparison:
    """The truth, and what each recipe found on the same frames. A data folder may hold the project's own videos."""
    rows, classes = [], cell.division.classes
    for place, example in enumerate(shown_frames(boxed_frames(cell.division.test))):
        size = example.source.size(example.frame)
        if (redaction := Redaction.of(project, size, example.source)).hides(example.frame):
            continue
        shown = input_size(size, _PICTURE_SIZE, 2)
        picture = resize(redaction.picture(example.frame, example.source.picture(example.frame)), shown)
        drawn = [draw_boxes(picture, example.known.boxes.resized(size, shown), classes, show_scores=False)]
        for _, record in records:
            table = np.reshape(record.shown[place], (-1, 6))
            drawn.append(draw_boxes(picture, Boxes.of(table[:, :4], *table.T[4:]).resized(size, shown), classes))
        caption = f"{example.video.name} frame {example.frame}; {cell}"
        rows.append((caption, [encode_jpeg(each) for each in drawn]))
    return Comparison(["Truth", *(titled(record, arm).recipe for arm, record in records)], rows)
