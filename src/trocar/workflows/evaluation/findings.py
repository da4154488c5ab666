"""Advice that follows from an evaluation's figures. Its commands draw on training operations only."""

import shlex
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from trocar.core.words import counted, percent
from trocar.metrics.errors import ErrorSplit, Kind
from trocar.metrics.presence import Presence
from trocar.metrics.scores import ClassScores, Scores
from trocar.metrics.slices import Slice
from trocar.project.effort import Tally
from trocar.project.videos import Video
from trocar.reports.evaluation import Finding
from trocar.runtime.card import ModelCard
from trocar.workflows.videos.grouping import likely_operations

_ENOUGH_OBJECTS = 10  # to say anything of a class, slice or operation
_OFTEN = 0.15
_MUCH_WORSE = 0.2
_MOSTLY_MISSED = 0.35
_COSTLY = 0.02
_BETTER_F1 = 0.1
_MOST_OF_A_KIND = 2
_FOLDS = 3

_MORE_BOXES, _AUDIT = "trocar select --frames 50", "trocar audit"
_REMEDIES: dict[Kind, tuple[str, str]] = {
    "wrong class": ("Tags teach which instrument is which, for far less time than boxes.", "trocar annotate"),
    "loose box": ("Only boxes teach where an instrument ends, and only if all follow one rule.", _MORE_BOXES),
    "wrong class and loose box": ("More boxes teach both.", _MORE_BOXES),
    "duplicate": ("A model learns that from instruments that are boxed twice.", _AUDIT),
    "background": ("Box frames that mislead it, and check that no instrument was left without a box.", _MORE_BOXES),
    "miss": ("An instrument that training shows without a box is learned as background.", _AUDIT),
}
_SLICES = {
    ("object size", "small"): ("small objects", "Box frames with an instrument far from the lens.", _MORE_BOXES),
    ("object size", "large"): ("large objects", "Box frames with an instrument near the lens.", _MORE_BOXES),
    ("blur", "blurred"): ("objects on blurred frames", "Do not skip such frames when boxing.", _MORE_BOXES),
    ("brightness", "dark"): ("objects on dark frames", "Do not skip such frames when boxing.", _MORE_BOXES),
    ("tools in view", "3 or more"): ("objects on busy frames", "Check that such frames have all their boxes.", _AUDIT),
}


def findings(
    scores: Scores,
    presence: Presence,
    errors: ErrorSplit,
    slices: Sequence[Slice],
    training: Mapping[Video, Tally],
    card: ModelCard | None,
) -> list[Finding]:
    """`card` is that of the model that was scored. Without one, nothing is said of how to train or deploy it."""
    boxes = {name: sum(each.class_boxes[n] for each in training.values()) for n, name in enumerate(scores.per_class)}
    if not scores.frames:
        return list(_of_presence(presence, boxes))
    return [
        *_of_errors(errors),
        *_of_classes(scores, boxes),
        *_of_slices(scores, slices, card),
        *_of_operations(scores),
        *(_of_threshold(scores, training, card) if card else ()),
    ]


def _of_threshold(scores: Scores, training: Mapping[Video, Tally], card: ModelCard) -> Iterator[Finding]:
    """It does not say which score would be better, since that would be tuned on the frames that are scored."""

    def is_ill_served(result: ClassScores) -> bool:
        recalls, counts = np.linspace(0, 1, len(result.curve))[1:], result.counts
        best = np.max(2 * result.curve[1:] * recalls / (result.curve[1:] + recalls))
        return bool(best - 2 * counts.true / (counts.true + counts.false + counts.objects) >= _BETTER_F1)

    large = {name: each for name, each in scores.per_class.items() if each.counts.objects >= _ENOUGH_OBJECTS}
    if not (names := ", ".join(name for name, each in large.items() if is_ill_served(each))):
        return
    boxed = sum(any(training[video].boxes for video in videos) for videos in likely_operations([*training]))
    text = f"A threshold of {scores.threshold:g} does not suit {names}. Cross-validation suggests one for each class"
    if boxed > 1:
        command = f"trocar evaluate --folds {min(boxed, _FOLDS)} --recipe {card.training.recipe}"
        yield Finding(f"{text}, from training operations alone.", command)
    else:
        yield Finding(f"{text}, once two training operations have boxes.", _MORE_BOXES)


def _more_of(name: str) -> str:
    return f"trocar select --frames 20 --class {shlex.quote(name)}"


def _of_errors(errors: ErrorSplit) -> Iterator[Finding]:
    kind, lost = max(errors.lost_ap.items(), key=lambda pair: pair[1])
    if lost >= _COSTLY:
        remedy, command = _REMEDIES[kind]
        yield Finding(f"The costliest error is “{kind}”, at {percent(lost)} points of mAP50. {remedy}", command)


def _of_classes(scores: Scores, boxes: Mapping[str, int]) -> Iterator[Finding]:
    """The classes that are most often taken for another, and then those that are most often not found at all."""
    names, confused, missed = list(scores.per_class), [], []
    for label, name in enumerate(names):
        if (objects := (row := scores.confusion[label]).sum()) >= _ENOUGH_OBJECTS:
            confused += [
                (row[n] / objects, name, f"is taken for {other}") for n, other in enumerate(names) if n != label
            ]
            missed.append((row[-1] / objects, name, "is not found"))
    for candidates, least in ((confused, _OFTEN), (missed, _MOSTLY_MISSED)):
        for share, name, what in sorted(candidates, reverse=True)[:_MOST_OF_A_KIND]:
            if share >= least:
                training = f"Training has {counted(boxes[name], 'box')} of it."
                yield Finding(f"{name} {what} in {share:.0%} of cases. {training}", _more_of(name))


def _of_slices(scores: Scores, slices: Sequence[Slice], card: ModelCard | None) -> Iterator[Finding]:
    overall = scores.recall or 0
    for each in slices:
        known, recall = _SLICES.get((each.by, each.name)), each.recall or 0
        if known and each.objects >= _ENOUGH_OBJECTS and recall <= overall - _OFTEN:
            what, remedy, command = known
            if card and each.name == "small":
                side = card.architecture.long_side
                remedy = f"An input larger than {side} px shows them better."
                command = f"trocar train --recipe {card.training.recipe} --size {side * 3 // 2}"
            yield Finding(f"It finds {recall:.0%} of {what}, against {overall:.0%} of all. {remedy}", command)


def _of_operations(scores: Scores) -> Iterator[Finding]:
    large = (each for each in scores.per_operation.items() if each[1].counts.objects >= _ENOUGH_OBJECTS)
    if ranked := sorted((each.map50 or 0, name) for name, each in large):
        (low, worst), (high, best) = ranked[0], ranked[-1]
        if high - low >= _MUCH_WORSE:
            gap = f"mAP50 is {percent(low)} on {worst} and {percent(high)} on {best}."
            yield Finding(
                f"{gap} Where operations differ that much, training needs more of them.", "trocar add VIDEO..."
            )


def _of_presence(presence: Presence, boxes: Mapping[str, int]) -> Iterator[Finding]:
    measured = sorted((each.ap, name) for name, each in presence.per_class.items() if each.ap is not None)
    for ap, name in measured[:_MOST_OF_A_KIND]:
        if ap <= measured[-1][0] - _MUCH_WORSE:
            text = f"{name} has a presence AP of only {percent(ap)}. Training has {counted(boxes[name], 'box')} of it."
            yield Finding(text, _more_of(name))
    yield Finding("Boxes on held-out frames would show why it fails.", "trocar select --test --frames 50")
