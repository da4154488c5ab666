"""`evaluate`: score a model, or another tool's detections, on held-out frames, and say why it fails."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np

from trocar.core.errors import TrocarError
from trocar.core.progress import Progress
from trocar.media.owned import refuse_foreign
from trocar.metrics.errors import Diagnosis, ErrorSplit
from trocar.metrics.keypoints import KeypointScores, score_keypoints
from trocar.metrics.presence import Presence, score_presence
from trocar.metrics.scores import Scores, score
from trocar.metrics.slices import Slice, slices
from trocar.metrics.stability import Stability
from trocar.metrics.tracking import Tracking, score_tracks
from trocar.project.models import Score, record_evaluation
from trocar.project.store import Store
from trocar.project.tallies import tallies
from trocar.reports.evaluation import Context, Finding, render
from trocar.reports.page import write_page
from trocar.reports.scores import error_section, keypoint_section, presence_section, slice_section, tracking_section
from trocar.reports.tables import Section
from trocar.workflows.evaluation.caveats import limits
from trocar.workflows.evaluation.detections import Predictions, Subject, detect_held_out, with_pictures_measured
from trocar.workflows.evaluation.error_list import errors_file, write_errors
from trocar.workflows.evaluation.findings import findings
from trocar.workflows.evaluation.measuring import boxed_videos
from trocar.workflows.evaluation.pictures import worst_frames


@dataclass(frozen=True)
class Evaluation:
    scores: Scores
    """On the boxed frames, of which there may be none."""
    presence: Presence
    tracking: Tracking | None
    errors: ErrorSplit
    slices: list[Slice]
    stability: list[Stability]
    """For each class of each densely boxed video."""
    advice: list[Finding]
    optimistic: bool
    """Some of the frames come from an operation that training drew on, or seem to."""
    caveats: list[str]
    qualifiers: list[str]
    """What must be said beside any of these figures, such as `not pretrained`."""
    report: Path
    keypoints: KeypointScores | None = None
    """Where both the labels and the detections have points."""

    def to_json(self) -> dict[str, Any]:
        keypoints = {"keypoints": self.keypoints.to_json()} if self.keypoints else {}
        return self.scores.to_json() | {
            **keypoints,
            "presence": self.presence.to_json(),
            "tracking": self.tracking and self.tracking.to_json(),
            "errors": asdict(self.errors) | {"file": str(errors_file(self.report))},
            "slices": [asdict(each) for each in self.slices],
            "stability": [asdict(curve) | {"mean_iou": curve.mean_iou} for curve in self.stability],
            "advice": [each._asdict() for each in self.advice],
            "qualifiers": self.qualifiers,
            "optimistic": self.optimistic,
            "caveats": self.caveats,
            "report": str(self.report),
        }


@dataclass(frozen=True)
class ReportOptions:
    path: Path
    threshold: float
    pictures: bool
    """Show the worst frames. They may show a patient, and reports get passed around."""
    caveats: Sequence[str] = ()

    def __post_init__(self) -> None:
        refuse_foreign(self.path, errors_file(self.path))  # now, and not after the work


def evaluate(store: Store, subject: Subject, options: ReportOptions, progress: Progress) -> Evaluation:
    found = detect_held_out(store, subject, options.threshold, progress)
    if isinstance(subject.source, Path):
        found = with_pictures_measured(store.folder, found, options.threshold, options.pictures, progress)
    result = conclude(store, found, options)
    if subject.number is not None:
        kept = Score(result.scores.map, result.scores.map50, result.presence.map, result.caveats, result.report)
        with store.writing() as db:
            record_evaluation(db, subject.number, kept)
    return result


def conclude(store: Store, found: Predictions, options: ReportOptions, more: Sequence[Section] = ()) -> Evaluation:
    """Score the detections and write the report, with `more` sections after the main figures."""
    classes, threshold = found.classes, options.threshold
    scored = {each: each.scored(boxes) for each, boxes in found.found.items()}
    boxed = {each: frame for each, frame in scored.items() if each.known.boxed.any()}
    frames, tags = [*boxed.values()], np.array([each.known.tags for each in scored]).reshape(len(scored), len(classes))
    scores, presence = score(frames, classes, threshold), score_presence([*scored.values()], tags, classes)
    caveats = [*options.caveats, *found.caveats, *limits(scores, presence)]
    try:
        tracking = _tracking(found)
    except TrocarError as error:
        tracking, caveats = None, [*caveats, str(error)]

    keypoints = score_keypoints(frames, found.keypoints, threshold) if found.keypoints.names else None

    diagnosis, shown = Diagnosis.of(frames), [frame.above(np.full(len(classes), threshold)) for frame in frames]
    errors = list(Diagnosis.of(shown).errors(shown))
    split = ErrorSplit.of(diagnosis, errors)
    blur, brightness = np.reshape([found.qualities.get(each, (np.nan, np.nan)) for each in boxed], (-1, 2)).T
    sides = np.array([max(each.video.size) for each in boxed])
    parts = slices(diagnosis, threshold, sides, {"blur": blur, "brightness": brightness})
    with store.surveying() as db:
        training = tallies(db)["train"]
    advice = findings(scores, presence, split, parts, training, found.card)

    write_errors(errors_file(options.path), errors, classes)
    sections = [
        *more,
        keypoint_section(keypoints),
        presence_section(presence),
        tracking_section(tracking),
        error_section(split, threshold, errors_file(options.path).name),
        slice_section(parts),
    ]
    pictures = (
        worst_frames({each: found.found[each] for each in boxed}, errors, classes, threshold)
        if options.pictures
        else []
    )
    context = Context(", ".join([found.title, *found.qualifiers]), found.facts, caveats, pictures, sections, advice)
    report = write_page(options.path, render(scores, context, found.stability, presence))
    return Evaluation(
        scores,
        presence,
        tracking,
        split,
        parts,
        found.stability,
        advice,
        found.optimistic,
        caveats,
        found.qualifiers,
        report,
        keypoints,
    )


def _tracking(found: Predictions) -> Tracking | None:
    videos = {
        frames[0].video.name: ([each.known.boxes for each in frames], [found.tracked[each] for each in frames])
        for frames in boxed_videos(each for each in found.found if each in found.tracked)
    }
    return score_tracks(videos) if videos else None
