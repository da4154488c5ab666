"""`evaluate`: score a model, or another tool's detections, on held-out frames."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import asdict, dataclass, replace
from itertools import groupby, islice
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from trocar.core.arrays import Picture
from trocar.core.boxes import Boxes
from trocar.core.detector import SCORING_FLOOR, Detector
from trocar.core.errors import MediaError, ProjectError
from trocar.core.frames import FrameId
from trocar.core.labels import class_key
from trocar.core.progress import Progress, silent
from trocar.core.words import counted
from trocar.formats.coco import read_predictions
from trocar.media.overlay import draw_boxes
from trocar.media.writing import encode_jpeg
from trocar.metrics.scores import Scores, score
from trocar.metrics.stability import Stability, StabilityMeter, is_dense
from trocar.project.frames import LabelledFrame, boxed_by_split, decode
from trocar.project.labels import class_names
from trocar.project.naming import picture_name
from trocar.project.store import Store
from trocar.reports.evaluation import Context, render
from trocar.reports.page import write_page
from trocar.runtime.card import ModelCard
from trocar.runtime.preprocess import input_size, resize
from trocar.workflows.evaluation.caveats import limits
from trocar.workflows.evaluation.leakage import Checked, refuse_leakage
from trocar.workflows.inference.detect import detect_stream

_WORST_FRAMES = 6
_PICTURE_SIZE = 512


@dataclass(frozen=True)
class Evaluation:
    scores: Scores
    optimistic: bool
    """Some of the frames come from a held-out block of an operation that training drew on."""
    caveats: list[str]
    report: Path
    stability: list[Stability]
    """For each class of each densely boxed video."""
    qualifiers: list[str]
    """What must be said beside any of these figures, such as `not pretrained`."""

    def to_json(self) -> dict[str, Any]:
        return self.scores.to_json() | {
            "stability": [asdict(curve) | {"mean_iou": curve.mean_iou} for curve in self.stability],
            "qualifiers": self.qualifiers,
            "optimistic": self.optimistic,
            "caveats": self.caveats,
            "report": str(self.report),
        }


class _Subject(NamedTuple):
    """What made the detections."""

    title: str
    facts: dict[str, str]
    qualifiers: list[str]
    checked: Checked


@dataclass(frozen=True)
class ReportOptions:
    path: Path
    threshold: float
    pictures: bool
    """Show the worst frames. They may show a patient, and reports get passed around."""
    caveats: Sequence[str] = ()


def evaluate_model(
    store: Store, title: str, detector: Detector, card: ModelCard, options: ReportOptions, progress: Progress
) -> Evaluation:
    classes, _, held_out = _boxed_frames(store)
    unseen = [each for each in held_out if not card.has_seen(each.video.operation, each.video.content_hash, each.frame)]
    if len(unseen) < len(held_out):
        seen = ", ".join(dict.fromkeys(each.video.operation for each in {*held_out} - {*unseen}))
        cause = f"{title} trained on frames of {seen} that are now held out"
        if not unseen:
            raise ProjectError(f"{cause}, so a score on them would mean nothing. Run `trocar train` again.")
        options = replace(options, caveats=[*options.caveats, f"{cause}; those are left out."])

    theirs, ours = ([class_key(name) for name in names] for names in (detector.classes, classes))
    pictures = progress(decode(unseen), "Detecting on held-out frames", len(unseen))
    detected = detect_stream(detector, pictures, SCORING_FLOOR)
    renamed = ((each, picture, boxes.renamed(theirs, ours)) for each, picture, boxes in detected)
    found, stability = with_stability(renamed, _dense_videos(unseen), classes, options.threshold)
    training = card.training
    facts = {
        "Recipe": ", ".join(
            [training.recipe, *training.qualifiers, f"{card.architecture.long_side} px", f"seed {training.seed}"]
        ),
        "Trained on": counted(len({video.operation for video in training.videos}), "operation"),
        "Labels": f"{training.boxed_frames:,} boxed and {training.tagged_frames:,} tagged frames",
        "Annotation": f"{training.annotation_minutes:.0f} minutes",
    }
    subject = _Subject(title, facts, training.qualifiers, refuse_leakage(store, progress, training.videos))
    return _conclude(subject, classes, found, stability, options)


def evaluate_predictions(store: Store, file: Path, options: ReportOptions) -> Evaluation:
    """Numeric ids in the file are those of `export labels`, which lists the training frames first."""
    classes, training_frames, held_out = _boxed_frames(store)
    names = [None] * training_frames + [picture_name(each.video.name, each.frame) for each in held_out]
    found = dict(zip(held_out, read_predictions(file, names, classes)[training_frames:], strict=True))
    unchecked = "Another tool made these detections, so Trocar cannot check that it never trained on these operations."
    caveats = [*options.caveats, unchecked]
    dense = _dense_videos(held_out)
    pictures = decode([each for each in held_out if each.video.name in dense])
    detected = ((each, picture, found[each]) for each, picture in pictures)
    try:
        _, stability = with_stability(detected, dense, classes, options.threshold)
    except MediaError as error:  # the scores need no pictures
        stability = []
        caveats.append(f"Stability was not measured. {error}")
    return _conclude(
        _Subject(file.name, {}, [], refuse_leakage(store, silent)),
        classes,
        found,
        stability,
        replace(options, caveats=caveats),
    )


def _boxed_frames(store: Store) -> tuple[list[str], int, list[LabelledFrame]]:
    """The classes, the number of boxed training frames, and the boxed held-out frames."""
    with store.surveying() as db:
        classes, boxed = class_names(db), boxed_by_split(db)
    if "test" not in boxed:
        raise ProjectError(
            "No held-out frame has boxes, so there is nothing to score on.\n"
            "Set an operation aside with `trocar hold-out NAME`, and box what `trocar select --test` queues."
        )
    return classes, len(boxed.get("train", [])), boxed["test"]


def _dense_videos(boxed: Sequence[LabelledFrame]) -> set[str]:
    videos = groupby(boxed, lambda each: each.video.name)
    return {video for video, examples in videos if is_dense([each.time for each in examples])}


def with_stability(
    detected: Iterable[tuple[LabelledFrame, Picture, Boxes]],
    dense: Collection[str],
    classes: Sequence[str],
    threshold: float,
) -> tuple[dict[LabelledFrame, Boxes], list[Stability]]:
    """Collect the detections, and measure the dense videos' stability while their pictures are at hand."""
    found, stability = {}, []
    for video, frames in groupby(detected, lambda frame: frame[0].video.name):
        meter = StabilityMeter(video, classes, threshold)
        for example, picture, boxes in frames:
            found[example] = boxes
            if video in dense:
                meter.add(example.scored(boxes), picture)
        stability += meter.result()
    return found, stability


def _conclude(
    subject: _Subject,
    classes: Sequence[str],
    found: dict[LabelledFrame, Boxes],
    stability: list[Stability],
    options: ReportOptions,
) -> Evaluation:
    by_id = {FrameId(each.video.name, each.frame): each for each in found}
    scores = score([each.scored(boxes) for each, boxes in found.items()], classes, options.threshold)

    caveats = [*options.caveats, *subject.checked.caveats, *limits(scores)]
    pictures = [
        (
            f"{key}: {counts.false} false, {counts.missed} missed. The truth is above, the detections below.",
            _truth_above_detections(by_id[key], found[by_id[key]], classes, options.threshold),
        )
        for key, counts in islice(scores.worst_frames.items(), _WORST_FRAMES if options.pictures else 0)
    ]
    context = Context(", ".join([subject.title, *subject.qualifiers]), subject.facts, caveats, pictures)
    report = write_page(options.path, render(scores, context, stability))
    return Evaluation(scores, subject.checked.optimistic, caveats, report, stability, subject.qualifiers)


def _truth_above_detections(example: LabelledFrame, found: Boxes, classes: Sequence[str], threshold: float) -> bytes:
    size = example.source.size(example.frame)
    shown = input_size(size, _PICTURE_SIZE, 2)
    picture = resize(example.source.picture(example.frame), shown)
    truth = draw_boxes(picture, example.known.boxes.resized(size, shown), classes, show_scores=False)
    detections = draw_boxes(picture, found[found.scores >= threshold].resized(size, shown), classes)
    return encode_jpeg(np.vstack([truth, detections]))
