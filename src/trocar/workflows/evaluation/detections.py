"""What a model or another tool finds on the held-out frames. No detections are given before the leakage check."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import count, groupby
from os import PathLike
from pathlib import Path
from typing import NamedTuple

import numpy as np

from trocar.core.arrays import Floats
from trocar.core.boxes import Boxes
from trocar.core.cost import whole_seconds
from trocar.core.detector import SCORING_FLOOR
from trocar.core.errors import LabelError, MediaError, ProjectError
from trocar.core.keypoints import NO_KEYPOINTS, KeypointSchema
from trocar.core.labels import class_key
from trocar.core.progress import Progress
from trocar.core.tags import UNKNOWN
from trocar.core.words import counted
from trocar.formats.coco_ids import ProjectIds
from trocar.formats.keypoints import in_schema
from trocar.formats.predictions import ScoredPicture, read_predictions
from trocar.metrics.stability import Stability
from trocar.metrics.tracking import has_tracks
from trocar.project.frames import LabelledFrame, decode, labelled_frames
from trocar.project.ids import project_ids
from trocar.project.labels import class_names
from trocar.project.naming import picture_name
from trocar.project.point_names import read_schema
from trocar.project.splits import Footage, footage
from trocar.project.store import Store
from trocar.runtime.card import CARD_FILE, ModelCard
from trocar.runtime.model import Model
from trocar.runtime.offline_tracking import track_recording
from trocar.runtime.rescoring import Sighting, rescore
from trocar.workflows.arguments import as_path
from trocar.workflows.evaluation.caveats import of_a_file
from trocar.workflows.evaluation.leakage import check_split
from trocar.workflows.evaluation.measuring import PictureMeter, boxed_videos
from trocar.workflows.inference.choosing import AnyModel, ModelChoice, choose_model
from trocar.workflows.inference.detect import detect_stream

_MOST_TAGGED_FRAMES = 1000  # of one video; beyond this, one a second is scored, as in Cholec80


class Subject(NamedTuple):
    """What is scored: a model, or a file of another tool's results."""

    title: str
    stem: str
    """For the names of its reports."""
    source: Model | Path
    number: int | None = None
    """A model's in the project."""

    @classmethod
    def of(cls, store: Store, given: AnyModel) -> Subject:
        if isinstance(given, str | PathLike) and not (as_path(given) / CARD_FILE).exists():
            return cls.of_file(as_path(given))
        return cls.of_model(store, given)

    @classmethod
    def of_model(cls, store: Store, model: ModelChoice) -> Subject:
        folder, number = chosen = choose_model(store, model)
        return cls(f"Model {number or folder.name}", f"model-{folder.name}", chosen.in_present_terms(store), number)

    @classmethod
    def of_file(cls, file: Path) -> Subject:
        return cls(file.name, file.stem, file)


@dataclass(frozen=True)
class Predictions:
    title: str
    classes: list[str]
    found: dict[LabelledFrame, Boxes]
    """In order of video and frame, down to the scoring floor."""
    optimistic: bool
    caveats: list[str]
    qualifiers: list[str] = field(default_factory=list)
    facts: dict[str, str] = field(default_factory=dict)
    tracked: dict[LabelledFrame, Boxes] = field(default_factory=dict)
    """On the boxed frames of the videos whose truth has tracks."""
    qualities: dict[LabelledFrame, Floats] = field(default_factory=dict)
    """Blur and brightness."""
    stability: list[Stability] = field(default_factory=list)
    keypoints: KeypointSchema = NO_KEYPOINTS
    """The project's, if `found` has points."""
    card: ModelCard | None = None
    """If they are one model's."""


def detect_held_out(store: Store, subject: Subject, threshold: float, progress: Progress) -> Predictions:
    with store.surveying() as db:
        classes, train, test = class_names(db), list(footage(db, "train")), list(footage(db, "test"))
        ids, keypoints = project_ids(db), read_schema(db)
    source, frames = subject.source, frames_to_score(test)
    if not frames:
        check_split(store, train, test, progress)  # so that nobody labels a split that will be refused
        raise ProjectError(
            "No held-out frame has boxes or tags, so there is nothing to score on.\n"
            "Set an operation aside with `trocar hold-out NAME`. Tag it, or box what `trocar select --test` queues."
        )
    if isinstance(source, Model):
        frames, left_out = _unseen_by(source.card, subject.title, frames)
        seen = [each.content_hash for each in source.card.training.videos]
        checked = check_split(store, train, test, progress, seen, scored={each.video for each in frames})
        caveats, keypoints = [*left_out, *checked.caveats], keypoints if source.keypoints.names else NO_KEYPOINTS
        blank = Predictions(subject.title, classes, {}, checked.optimistic, caveats, keypoints=keypoints)
        return _by_model(blank, source, frames, threshold, progress)

    found = _read(source, frames, classes, keypoints, ids, others=sum(len(part.labels.boxes) for part in train))
    checked = check_split(store, train, test, progress, scored={each.video for each in found})
    caveats = [*checked.caveats, *of_a_file(source, [*found.values()], left_out=len(frames) - len(found))]
    tracked = {
        each: found[each]
        for video in _tracked_videos(frames)
        if has_tracks([found[each] for each in video])
        for each in video
    }
    if not any(boxes.keypoints[..., 2].any() for boxes in found.values()):
        keypoints = NO_KEYPOINTS
    return Predictions(subject.title, classes, found, checked.optimistic, caveats, tracked=tracked, keypoints=keypoints)


def frames_to_score(parts: Sequence[Footage]) -> list[LabelledFrame]:
    """The boxed frames and the tagged ones."""

    def of(part: Footage) -> list[LabelledFrame]:
        rows = np.flatnonzero((part.labels.tags(part.frames) != UNKNOWN).any(axis=1))
        if len(rows) > _MOST_TAGGED_FRAMES:
            rows = rows[np.unique(whole_seconds(part.times[rows]), return_index=True)[1]]
        return labelled_frames(part, np.union1d(part.frames[rows], np.array([*part.labels.boxes], np.int64)))

    return [each for part in parts for each in of(part)]


def _unseen_by(card: ModelCard, title: str, frames: list[LabelledFrame]) -> tuple[list[LabelledFrame], list[str]]:
    """The frames that a model may be scored on, and a caveat if those are not all."""
    unseen = [each for each in frames if not card.has_seen(each.video.operation, each.video.content_hash, each.frame)]
    if len(unseen) == len(frames):
        return frames, []
    seen = ", ".join(sorted({each.video.operation for each in {*frames} - {*unseen}}))
    cause = f"{title} trained on frames of {seen} that are now held out"
    if not unseen:
        raise ProjectError(f"{cause}, so a score on them would mean nothing. Run `trocar train` again.")
    return unseen, [f"{cause}; those are left out."]


def _by_model(
    blank: Predictions, model: Model, unseen: Sequence[LabelledFrame], threshold: float, progress: Progress
) -> Predictions:
    """The boxes are rescored and tracked as by `detect`, with the scored frames as their context."""
    theirs, ours = ([class_key(name) for name in names] for names in (model.classes, blank.classes))
    meter, raw, found = PictureMeter(unseen, blank.classes, threshold), {}, {}
    to_track = _tracked_videos(unseen)
    kept = {each for video in to_track for each in video}

    def sightings() -> Iterator[tuple[LabelledFrame, Sighting]]:
        pictures = progress(decode(unseen), "Detecting on held-out frames", len(unseen))
        for each, picture, boxes in detect_stream(model, pictures, SCORING_FLOOR):
            meter.add(each, picture, boxes.renamed(theirs, ours))
            if each in kept:
                raw[each] = boxes
            yield each, Sighting.of(each.time, picture, boxes)

    for _, video in groupby(sightings(), lambda pair: pair[0].video):
        for each, boxes in rescore(video, len(theirs), SCORING_FLOOR):
            best = boxes if each.known.boxed.any() else _best_of_each_class(boxes)
            found[each] = in_schema(best.renamed(theirs, ours), model.keypoints, blank.keypoints)
    tracked = {
        each: boxes.clipped(each.source.size(each.frame))
        for frames in to_track
        for each, boxes in track_recording(((e, e.time, raw[e]) for e in frames if e in raw), threshold, count(1))
    }
    card, training = model.card, model.card.training
    recipe = [training.recipe, *training.qualifiers, f"{card.architecture.long_side} px", f"seed {training.seed}"]
    facts = {
        "Recipe": ", ".join(recipe),
        "Trained on": counted(len({video.content_hash for video in training.videos}), "video"),
        "Labels": f"{training.boxed_frames:,} boxed and {training.tagged_frames:,} tagged frames",
        "Annotation": f"{training.annotation_minutes:.0f} minutes",
    }
    measured = replace(blank, found=found, tracked=tracked, qualities=meter.qualities, stability=meter.stability())
    return replace(measured, qualifiers=training.qualifiers, facts=facts, card=card)


def _best_of_each_class(ranked: Boxes) -> Boxes:
    """All that presence needs, of frames that may run to millions."""
    return ranked[np.unique(ranked.labels, return_index=True)[1]]


def _read(
    file: Path,
    frames: Sequence[LabelledFrame],
    classes: list[str],
    keypoints: KeypointSchema,
    ids: ProjectIds,
    others: int,
) -> dict[LabelledFrame, Boxes]:
    """Frames that have only tags are scored if the file covers them. It may cover as many `others` as an export has."""
    boxed = [each for each in frames if each.known.boxed.any()]
    tagged = [each for each in frames if not each.known.boxed.any()]

    def read(some: Sequence[LabelledFrame]) -> dict[LabelledFrame, Boxes]:
        pictures = [ScoredPicture(picture_name(e.video.name, e.frame), e.source.file(e.frame), e.frame) for e in some]
        unscored = [None] * (others + len(frames) - len(some))
        found = read_predictions(file, [*pictures, *unscored], classes, ids, keypoints)
        return dict(zip(some, found, strict=False))

    with suppress(LabelError):
        if tagged and boxed and any(read(tagged).values()):
            return read(frames)
    return read(boxed or tagged)


def _tracked_videos(frames: Iterable[LabelledFrame]) -> list[list[LabelledFrame]]:
    return [video for video in boxed_videos(frames) if has_tracks([each.known.boxes for each in video])]


def with_pictures_measured(
    project: Path, detections: Predictions, threshold: float, seek: bool, progress: Progress
) -> Predictions:
    """For detections that were made without the pictures. The scores need none, so lost files cost only a caveat.

    Scattered frames of a video file take longer to decode than to score, so they are passed over unless `seek` is set.
    """
    meter = PictureMeter(detections.found, detections.classes, threshold)
    found = {
        each: boxes
        for each, boxes in detections.found.items()
        if seek or each.video.kind != "video" or each.video in meter.dense
    }
    try:
        meter.read(project, found, progress)
    except MediaError as error:
        return replace(detections, caveats=[*detections.caveats, f"Stability and blur were not measured. {error}"])
    return replace(detections, qualities=meter.qualities, stability=meter.stability())
