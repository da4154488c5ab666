"""The labelled footage of a study, divided into what may be trained on and what is scored."""

import hashlib
import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from pathlib import Path

from trocar.core.errors import ProjectError
from trocar.core.progress import Progress, silent
from trocar.project.labels import class_names
from trocar.project.splits import Footage, footage
from trocar.project.store import Store
from trocar.workflows.evaluation.leakage import check_split
from trocar.workflows.importing.import_labels import import_labels
from trocar.workflows.study.design import Budgets, Data, Design, Fold, FrameRange
from trocar.workflows.videos.add import add
from trocar.workflows.videos.grouping import likely_operations

logger = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False)
class Division:
    """One fold's footage, with all of its labels."""

    name: str
    classes: list[str]
    train: list[Footage]
    test: list[Footage]
    caveats: Sequence[str] = ()
    """What weakens a score on it."""


def gather(folder: Path, data: Data, out: Path) -> Store:
    """A project of the study's own on a data folder, which stays untouched."""
    if not folder.is_dir():
        raise ProjectError(f"{folder} is not a folder. Give the folder that holds the data set.")
    store = Store(out / f"data-{hashlib.sha256(repr((folder.resolve(), data)).encode()).hexdigest()[:8]}")
    if data.videos:
        for failure in add(store, _paths(folder, data.videos), None, False, data.fps).failures:
            raise failure
    for note in import_labels(store, _paths(folder, data.labels), data.format, data.classes).notes:
        logger.warning("%s", note)
    return store


def divide(store: Store, design: Design, progress: Progress = silent) -> list[Division]:
    """Whatever a fold asks for, footage that the project holds out is never trained on."""
    with store.surveying() as db:
        classes, train, test = class_names(db), list(footage(db, "train")), list(footage(db, "test"))
    for pattern in design.frames:
        _expect("video", pattern, [part.video.name for part in train + test])
    train, test = ([cut for part in side if len((cut := _cut(part, design.frames)).frames)] for side in (train, test))
    divisions = [_division(fold, classes, train, test) for fold in design.folds]
    divisions = divisions or [Division("held out", classes, train, test)]
    for division in divisions:
        _check(division, design.budgets)
    return [_checked(store, division, progress) for division in divisions]


def folds_by_operation(store: Store, count: int, progress: Progress) -> list[Division]:
    """The training operations that have boxes, dealt into `count` folds of about as many frames, or one to a fold.

    Videos that look like parts of one operation stay together. Operations without boxes are trained on in every fold.
    """
    with store.surveying() as db:
        classes, parts = class_names(db), {part.video: part for part in footage(db, "train")}
    groups = [[parts[video] for video in group] for group in likely_operations(list(parts))]
    sizes = [sum(bool(boxes.objects) for part in group for boxes in part.labels.boxes.values()) for group in groups]
    if (boxed := len(sizes) - sizes.count(0)) < 2:
        raise ProjectError("This takes boxes in two or more training operations. Box frames of another.")
    loads = [0] * min(count, boxed)
    fold_of: dict[Footage, int] = {}
    for size, group in sorted(zip(sizes, groups, strict=True), key=lambda pair: -pair[0])[:boxed]:
        loads[fold := loads.index(min(loads))] += size
        fold_of |= dict.fromkeys(group, fold)
    divisions = []
    for fold in range(len(loads)):
        train, test = (
            [part for part in parts.values() if (fold_of.get(part) == fold) == side] for side in (False, True)
        )
        divisions.append(
            Division(", ".join(dict.fromkeys(part.video.operation for part in test)), classes, train, test)
        )
    return [_checked(store, division, progress) for division in divisions]


def untaught(divisions: Sequence[Division]) -> list[str]:
    """A caveat, if there are classes that a fold is scored on but has no box of to learn from."""

    def labels(parts: Sequence[Footage]) -> set[int]:
        return {n for part in parts for boxes in part.labels.boxes.values() for n in boxes.objects.labels.tolist()}

    alone = sorted(each.classes[n] for each in divisions for n in labels(each.test) - labels(each.train))
    caveat = f"Only one fold has boxes of {', '.join(alone)}. Its model had none to learn from, which lowers the means."
    return [caveat] * bool(alone)


def _checked(store: Store, division: Division, progress: Progress) -> Division:
    """With its caveats, if it passes the leakage check."""
    return replace(division, caveats=check_split(store, division.train, division.test, progress).caveats)


def _check(division: Division, budgets: Budgets) -> None:
    for side, parts in (("train", division.train), ("test", division.test)):
        if not any(part.labels.boxes for part in parts):
            raise ProjectError(
                f"The fold '{division.name}' has no boxed frames to {side} on. "
                'Name the operations to test on in the study\'s file, as in `folds = [{test = ["case07"]}]`.'
            )
    boxed = [part for part in division.train if part.labels.boxes]
    for unit, amounts, there in (
        ("sequences", budgets.sequences, len({part.video.operation for part in boxed})),
        ("frames", budgets.frames, sum(len(part.labels.boxes) for part in boxed)),
    ):
        if (most := max(amounts, default=0)) > there:
            raise ProjectError(f"A budget asks for {most} {unit}, but the fold '{division.name}' has only {there}.")


def _division(fold: Fold, classes: list[str], train: Sequence[Footage], test: Sequence[Footage]) -> Division:
    for pattern in (*fold.test, *fold.train):
        _expect("operation", pattern, [part.video.operation for part in (*train, *test)])
    tested = [part for part in (*train, *test) if _matches(part, fold.test)]
    trained = [part for part in train if _matches(part, fold.train) and not _matches(part, fold.test)]
    name = ", ".join(dict.fromkeys(part.video.operation for part in tested))
    return Division(name if fold.train == ["*"] else f"{', '.join(fold.train)} to {name}", classes, trained, tested)


def _matches(part: Footage, patterns: Sequence[str]) -> bool:
    return any(fnmatchcase(part.video.operation, pattern) for pattern in patterns)


def _cut(part: Footage, spans: Mapping[str, FrameRange]) -> Footage:
    for pattern, span in spans.items():
        if fnmatchcase(part.video.name, pattern):
            frames = part.frames
            rows = (span.start <= frames) & (frames < span.stop) & ((frames - span.start) % span.step == 0)
            part = replace(part, frames=frames[rows], times=part.times[rows], labels=part.labels.only(frames[rows]))
    return part


def _expect(kind: str, pattern: str, names: Sequence[str]) -> None:
    if not any(fnmatchcase(name, pattern) for name in names):
        raise ProjectError(f"No {kind} matches '{pattern}' of the study. There are {', '.join(dict.fromkeys(names))}.")


def _paths(folder: Path, patterns: Sequence[str]) -> list[Path]:
    paths = []
    for pattern in patterns:
        if Path(pattern).anchor:
            raise ProjectError(f"The study's path {pattern} must lie within the data folder. Make it relative.")
        if not (found := sorted(folder.glob(pattern)) if Path(pattern).parts else [folder]):
            raise ProjectError(f"Nothing in {folder} matches '{pattern}' of the study. Is it the right folder?")
        paths += found
    return paths
