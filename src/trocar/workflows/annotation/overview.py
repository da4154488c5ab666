"""Where a project stands, and which way of working is worth the next minutes."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from trocar.core.boxes import Boxes
from trocar.core.cost import whole_seconds
from trocar.core.frames import FrameId
from trocar.core.tags import PRESENT
from trocar.core.words import counted
from trocar.project.effort import Effort
from trocar.project.labels import class_names, label_states
from trocar.project.models import list_models
from trocar.project.notes import noted
from trocar.project.people import minutes_by_annotator
from trocar.project.queue import read_entries
from trocar.project.refits import RefitScore, learning_curve
from trocar.project.splits import Footage
from trocar.project.store import Transaction
from trocar.project.tallies import tallies
from trocar.workflows.annotation.library import Library
from trocar.workflows.annotation.messages import Prediction
from trocar.workflows.annotation.verifying import open_crops
from trocar.workflows.status.status import ENOUGH_TO_TRAIN, operations_to_hold_out

_BOXES_PER_CLASS = 10
_HELD_OUT_FRAMES = 20
_TAGGED_SECONDS_PER_BOXED_FRAME = 5
_CROPS_WORTH_A_VISIT = 30


@dataclass(frozen=True)
class ClassCounts:
    name: str
    boxes: int
    held_out_boxes: int
    tagged_seconds: int
    """In which it is tagged present."""
    verdicts: int


@dataclass(frozen=True)
class NextStep:
    action: Literal["hold-out", "box", "box-held-out", "tag", "verify"]
    reason: str


@dataclass(frozen=True)
class Overview:
    classes: list[ClassCounts]
    train: Effort
    test: Effort
    minutes_by_annotator: dict[str, float]
    passed_frames: int
    curve: list[RefitScore]
    models: dict[int, float | None]
    """By number, the held-out mAP50."""
    to_hold_out: list[str]
    """Proposed operations, while nothing is held out."""
    next: NextStep


def overview(library: Library, guesses: Mapping[FrameId, Prediction]) -> Overview:
    with library.store.surveying() as db:
        names, train, test = class_names(db), library.footage(db, "train"), library.footage(db, "test")
        people, curve = minutes_by_annotator(db), learning_curve(db)
        models = {model.number: model.map50 for model in list_models(db)}
        passed = sum(entry.state == "passed" for entry in read_entries(db, "train") + read_entries(db, "test"))
        by_split = tallies(db)
        filmed, tagged, *present = _total_seconds(db, train, len(names))
    classes = _class_counts(names, train, test, present)
    taught, truth = Effort.sum(by_split["train"].values()), Effort.sum(by_split["test"].values())
    to_hold_out = [] if test else operations_to_hold_out(part.video for part in train)
    rarest = min(classes, key=lambda each: each.boxes, default=None)

    if to_hold_out:
        step = NextStep("hold-out", "A fair score needs operations that training never sees.")
    elif taught.boxed_frames < ENOUGH_TO_TRAIN:
        step = NextStep("box", f"Box {counted(ENOUGH_TO_TRAIN, 'frame')} or so, and the model can start to help.")
    elif test and truth.boxed_frames < _HELD_OUT_FRAMES:
        step = NextStep("box-held-out", f"A score needs {_HELD_OUT_FRAMES} or more boxed frames that are held out.")
    elif tagged < min(filmed / 2, _TAGGED_SECONDS_PER_BOXED_FRAME * taught.boxed_frames):
        step = NextStep("tag", "Tags teach the model which instrument is which, for far less time than boxes.")
    elif (crops := len(open_crops(train, guesses))) >= _CROPS_WORTH_A_VISIT:
        step = NextStep("verify", f"The model has drawn {counted(crops, 'box')} that need only a glance each.")
    elif rarest and rarest.boxes < _BOXES_PER_CLASS:
        step = NextStep("box", f"{rarest.name} has only {counted(rarest.boxes, 'box')}.")
    else:
        step = NextStep("box", "The queue starts with the frames that the model doubts most.")
    return Overview(classes, taught, truth, people, passed, curve, models, to_hold_out, step)


def _class_counts(
    names: Sequence[str], train: Sequence[Footage], test: Sequence[Footage], seconds: Sequence[int]
) -> list[ClassCounts]:
    def count(frames: Iterable[Boxes]) -> list[int]:
        counts: list[int] = np.bincount(Boxes.join([*frames]).objects.labels, minlength=len(names)).tolist()
        return counts

    boxes, held_out = (count(each for part in side for each in part.labels.boxes.values()) for side in (train, test))
    verdicts = count(each for p in train for each in [*p.labels.confirmed.values(), *p.labels.rejected.values()])
    return [ClassCounts(*row) for row in zip(names, boxes, held_out, seconds, verdicts, strict=True)]


def _total_seconds(db: Transaction, train: Sequence[Footage], classes: int) -> list[int]:
    """Of footage, of tagged footage, and then of each class's presence."""

    def count(part: Footage) -> list[int]:
        seconds, present = whole_seconds(part.times), part.labels.tags(part.frames) == PRESENT
        chosen = [seconds, seconds[part.labels.is_tagged(part.frames)], *(seconds[rows] for rows in present.T)]
        return [len(np.unique(each)) for each in chosen]

    states = label_states(db)
    by_video = noted(db.folder, "tagged-seconds-1", {part: states[part.video] for part in train}, count)
    return [sum(seconds[column] for seconds in by_video.values()) for column in range(2 + classes)]
