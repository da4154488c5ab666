"""Where a project stands, and which way of working is worth the next minutes."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from trocar.core.boxes import Boxes
from trocar.project.effort import Effort
from trocar.project.labels import class_names
from trocar.project.people import minutes_by_annotator
from trocar.project.refits import RefitScore, learning_curve
from trocar.project.splits import Footage
from trocar.project.tallies import tallies
from trocar.project.videos import list_videos
from trocar.workflows.annotation.assistant import Assistant
from trocar.workflows.annotation.library import Library
from trocar.workflows.annotation.verifying import open_crops
from trocar.workflows.evaluation.caveats import optimism
from trocar.workflows.status.advice import Advice, advise

_NOT_IN_THE_STUDIO = ("add", "relink", "group", "detect")


@dataclass(frozen=True)
class ClassCounts:
    name: str
    boxes: int
    held_out_boxes: int
    tagged_seconds: int
    """In which it is tagged present."""
    verdicts: int


@dataclass(frozen=True)
class Overview:
    classes: list[ClassCounts]
    train: Effort
    test: Effort
    minutes_by_annotator: dict[str, float]
    curve: list[RefitScore]
    caveats: list[str]
    """What weakens the curve, or why it has stopped."""
    next: Advice


def overview(library: Library, assistant: Assistant) -> Overview:
    with library.store.surveying() as db:
        names, train, test = class_names(db), library.footage(db, "train"), library.footage(db, "test")
        people, curve = minutes_by_annotator(db), learning_curve(db)
        by_split = tallies(db)
        caveats = optimism(list_videos(db), [*by_split["train"]], [*by_split["test"]])
        caveats += [assistant.unscored] if assistant.unscored else []
        steps = advise(db, by_split, crops=len(open_crops(train, assistant.predictions(db))))
    present = [sum(each.class_seconds[label] for each in by_split["train"].values()) for label in range(len(names))]
    classes = _class_counts(names, train, test, present)
    taught, truth = Effort.sum(by_split["train"].values()), Effort.sum(by_split["test"].values())
    step = next((each for each in steps if each.action not in _NOT_IN_THE_STUDIO), steps[0])
    return Overview(classes, taught, truth, people, curve, caveats, step)


def _class_counts(
    names: Sequence[str], train: Sequence[Footage], test: Sequence[Footage], seconds: Sequence[int]
) -> list[ClassCounts]:
    def count(frames: Iterable[Boxes]) -> list[int]:
        counts: list[int] = np.bincount(Boxes.join([*frames]).objects.labels, minlength=len(names)).tolist()
        return counts

    boxes, held_out = (count(each for part in side for each in part.labels.boxes.values()) for side in (train, test))
    verdicts = count(each for p in train for each in [*p.labels.confirmed.values(), *p.labels.rejected.values()])
    return [ClassCounts(*row) for row in zip(names, boxes, held_out, seconds, verdicts, strict=True)]
