"""Where a project stands, and which way of working is worth the next minutes."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from trocar.core.boxes import Boxes
from trocar.core.choices import Split
from trocar.project.effort import Effort, Tally
from trocar.project.labels import class_names
from trocar.project.people import minutes_by_annotator
from trocar.project.refits import RefitScore, learning_curve
from trocar.project.splits import Footage
from trocar.project.tallies import tallies
from trocar.project.videos import Video, list_videos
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
        names, train = class_names(db), library.footage(db, "train")
        people, curve = minutes_by_annotator(db), learning_curve(db)
        by_split = tallies(db)
        caveats = optimism(list_videos(db), [*by_split["train"]], [*by_split["test"]])
        caveats += [assistant.unscored] if assistant.unscored else []
        steps = advise(db, by_split, crops=len(open_crops(train, assistant.predictions(db))))
    classes = _class_counts(names, train, by_split)
    taught, truth = Effort.sum(by_split["train"].values()), Effort.sum(by_split["test"].values())
    step = next((each for each in steps if each.action not in _NOT_IN_THE_STUDIO), steps[0])
    return Overview(classes, taught, truth, people, curve, caveats, step)


def _class_counts(
    names: Sequence[str], train: Sequence[Footage], by_split: Mapping[Split, Mapping[Video, Tally]]
) -> list[ClassCounts]:
    judged = [each for part in train for each in (*part.labels.confirmed.values(), *part.labels.rejected.values())]
    verdicts = Counter(Boxes.join(judged).labels.tolist())
    return [
        ClassCounts(
            name,
            boxes=sum(each.class_boxes[label] for each in by_split["train"].values()),
            held_out_boxes=sum(each.class_boxes[label] for each in by_split["test"].values()),
            tagged_seconds=sum(each.class_seconds[label] for each in by_split["train"].values()),
            verdicts=verdicts[label],
        )
        for label, name in enumerate(names)
    ]
