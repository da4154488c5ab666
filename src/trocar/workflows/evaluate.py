"""`evaluate`: score a model, or another tool's detections, on held-out frames."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path

import numpy as np

from trocar.core.boxes import Boxes
from trocar.core.detector import SCORING_FLOOR, Detector
from trocar.core.errors import ProjectError
from trocar.core.frames import FrameId
from trocar.core.labels import class_key
from trocar.core.progress import Progress
from trocar.core.words import counted
from trocar.formats.coco import read_predictions
from trocar.media.atomic import replacing
from trocar.media.overlay import draw_boxes
from trocar.media.writing import encode_jpeg
from trocar.metrics.scores import ScoredFrame, Scores, score
from trocar.project.labels import class_names
from trocar.project.store import Store
from trocar.reports.evaluation import Context, render
from trocar.runtime.card import ModelCard
from trocar.runtime.preprocess import input_size, resize
from trocar.workflows.detect import detect_stream
from trocar.workflows.examples import Example, boxed_examples, decode
from trocar.workflows.naming import picture_name

_WORST_FRAMES = 6
_PICTURE_SIZE = 512


@dataclass(frozen=True)
class Evaluation:
    scores: Scores
    optimistic: bool
    """Some of the frames come from a held-out block of an operation that training drew on."""
    caveats: list[str]
    report: Path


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
    found = {each: boxes.renamed(theirs, ours) for each, _, boxes in detect_stream(detector, pictures, SCORING_FLOOR)}
    training = card.training
    facts = {
        "Recipe": f"{training.recipe}, {card.architecture.long_side} px, seed {training.seed}",
        "Trained on": counted(len({video.operation for video in training.videos}), "operation"),
        "Labels": f"{training.boxed_frames:,} boxed and {training.tagged_frames:,} tagged frames",
        "Annotation": f"{training.annotation_minutes:.0f} minutes",
    }
    return _conclude(title, facts, classes, found, options, {video.operation for video in training.videos})


def evaluate_predictions(store: Store, file: Path, options: ReportOptions) -> Evaluation:
    """Numeric ids in the file are those of `export labels`, which lists the training frames first."""
    classes, training_frames, held_out = _boxed_frames(store)
    names = [None] * training_frames + [picture_name(each.video.name, each.frame) for each in held_out]
    found = dict(zip(held_out, read_predictions(file, names, classes)[training_frames:], strict=True))
    unchecked = "Another tool made these detections, so Trocar cannot check that it never trained on these operations."
    return _conclude(file.name, {}, classes, found, replace(options, caveats=[*options.caveats, unchecked]), ())


def _boxed_frames(store: Store) -> tuple[list[str], int, list[Example]]:
    """The classes, the number of boxed training frames, and the boxed held-out frames."""
    with store.reading() as db:
        classes, boxed = class_names(db), boxed_examples(db)
    if "test" not in boxed:
        raise ProjectError(
            "No held-out frame has boxes, so there is nothing to score on.\n"
            "Set an operation aside with `trocar hold-out NAME`, and box what `trocar select --test` queues."
        )
    return classes, len(boxed.get("train", [])), boxed["test"]


def _conclude(
    title: str,
    facts: dict[str, str],
    classes: Sequence[str],
    found: dict[Example, Boxes],
    options: ReportOptions,
    trained_on: Collection[str],
) -> Evaluation:
    by_id = {FrameId(each.video.name, each.frame): each for each in found}
    frames = [
        ScoredFrame(key, each.video.operation, each.time, each.known.boxes, each.known.boxed, found[each])
        for key, each in by_id.items()
    ]
    scores = score(frames, classes, options.threshold)

    caveats = list(options.caveats)
    shared = (
        each.video.operation for each in found if each.video.split == "train" or each.video.operation in trained_on
    )
    if blocks := ", ".join(dict.fromkeys(shared)):
        caveats.append(
            f"This score is optimistic: its frames from {blocks} are a block of time in an operation that training "
            "also drew on. Expect less on a new patient."
        )
    pictures = [
        (
            f"{key}: {counts.false} false, {counts.missed} missed. The truth is above, the detections below.",
            _truth_above_detections(by_id[key], found[by_id[key]], classes, options.threshold),
        )
        for key, counts in islice(scores.worst_frames.items(), _WORST_FRAMES if options.pictures else 0)
    ]
    with replacing(options.path) as scratch:
        scratch.write_text(render(scores, Context(title, facts, caveats, pictures)), encoding="utf-8")
    return Evaluation(scores, bool(blocks), caveats, options.path)


def _truth_above_detections(example: Example, found: Boxes, classes: Sequence[str], threshold: float) -> bytes:
    size = example.source.size(example.frame)
    shown = input_size(size, _PICTURE_SIZE, 2)
    picture = resize(example.source.picture(example.frame), shown)
    truth = draw_boxes(picture, example.known.boxes.resized(size, shown), classes, show_scores=False)
    detections = draw_boxes(picture, found[found.scores >= threshold].resized(size, shown), classes)
    return encode_jpeg(np.vstack([truth, detections]))
