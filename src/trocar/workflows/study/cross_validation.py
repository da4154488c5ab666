"""`evaluate --folds`: every training operation scored by a model that never saw it."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np

from trocar.core.boxes import Boxes
from trocar.core.errors import ProjectError
from trocar.core.progress import Progress
from trocar.core.words import counted
from trocar.formats.coco import CocoPicture, write_coco
from trocar.media.owned import refuse_foreign
from trocar.metrics.errors import Diagnosis
from trocar.metrics.presence import score_presence
from trocar.metrics.scores import score
from trocar.metrics.summary import Spread, spread
from trocar.metrics.thresholds import Threshold, best_thresholds
from trocar.project.frames import LabelledFrame, thinned
from trocar.project.naming import picture_name
from trocar.project.store import Store
from trocar.reports.scores import fold_section, threshold_section
from trocar.reports.tables import Section
from trocar.training.options import TrainOptions
from trocar.workflows.evaluation.detections import Predictions, frames_to_score, with_pictures_measured
from trocar.workflows.evaluation.evaluate import Evaluation, ReportOptions, conclude
from trocar.workflows.study.folds import Division, folds_by_operation, untaught
from trocar.workflows.study.out_of_fold import MOST_FRAMES, Fit, run_fits


@dataclass(frozen=True)
class CrossValidation:
    evaluation: Evaluation
    """Of all folds' detections together."""
    folds: dict[str, dict[str, float | None]]
    """By the operations that it scored, each fold's `map50`, `map` and `presence_map`."""
    spreads: dict[str, Spread | None]
    thresholds: dict[str, Threshold]
    detections: Path
    sections: list[Section]

    def to_json(self) -> dict[str, Any]:
        return self.evaluation.to_json() | {
            "folds": [{"name": name, **figures} for name, figures in self.folds.items()],
            "mean": {name: each and each.mean for name, each in self.spreads.items()},
            "spread": {name: each and each.sd for name, each in self.spreads.items()},
            "thresholds": {name: asdict(each) for name, each in self.thresholds.items()},
            "detections": str(self.detections),
        }


def cross_validate(
    store: Store, count: int, training: TrainOptions, quick: bool, options: ReportOptions, progress: Progress
) -> CrossValidation:
    """Held-out operations take no part, so the thresholds may be used on them."""
    refuse_foreign(file := options.path.parent / f"{options.path.stem}-detections.json")
    divisions = folds_by_operation(store, count, progress)
    if len(divisions) < count:
        raise ProjectError(f"Only {len(divisions)} training operations have boxes. Give --folds {len(divisions)}.")
    classes = divisions[0].classes
    fits = [Fit(store.folder, classes, each.train, asked(each, count), training, quick) for each in divisions]
    by_fold = run_fits(fits, progress)
    found = {each: boxes for fold in by_fold for each, boxes in fold.items()}

    folds = {each.name: _figures(fold, classes) for each, fold in zip(divisions, by_fold, strict=True)}
    spreads = {name: spread(fold[name] for fold in folds.values()) for name in next(iter(folds.values()))}
    diagnosis = Diagnosis.of([each.scored(boxes) for each, boxes in found.items()])
    thresholds = best_thresholds(diagnosis, classes, options.threshold)
    model = "quick teacher" if quick else f"{training.recipe} recipe"
    sections = [fold_section(folds, spreads), threshold_section(thresholds, options.threshold, model)]

    pictures = (
        CocoPicture(picture_name(each.video.name, each.frame), each.source.size(each.frame), boxes)
        for each, boxes in found.items()
    )
    write_coco(file, classes, pictures, f"Out-of-fold detections of the {model}", scores=True)
    optimism = list(dict.fromkeys(caveat for each in divisions for caveat in each.caveats))
    stand_in = "The quick teacher stands in for a full model, whose scores and thresholds differ. See --recipe."
    title = f"Cross-validation in {counted(count, 'fold')}"
    caveats = [*optimism, *[stand_in] * quick, *untaught(divisions)]
    detections = Predictions(title, classes, found, bool(optimism), caveats, [model])
    measured = with_pictures_measured(store.folder, detections, options.threshold, True, progress)
    evaluation = conclude(store, measured, options, sections)
    return CrossValidation(evaluation, folds, spreads, thresholds, file, sections)


def asked(division: Division, folds: int) -> list[LabelledFrame]:
    """A fold's share of the frames to predict, of which boxed ones come first."""
    frames, most = frames_to_score(division.test), MOST_FRAMES // folds
    boxed = thinned([each for each in frames if each.known.boxed.any()], most)
    kept = {*boxed, *thinned([each for each in frames if not each.known.boxed.any()], (most - len(boxed)) // 4)}
    return [each for each in frames if each in kept]


def _figures(found: dict[LabelledFrame, Boxes], classes: Sequence[str]) -> dict[str, float | None]:
    frames, tags = [each.scored(boxes) for each, boxes in found.items()], np.array([each.known.tags for each in found])
    scores = score(frames, classes, threshold=1, resamples=0)
    presence = score_presence(frames, tags.reshape(len(frames), len(classes)), classes, resamples=0)
    return {"map50": scores.map50, "map": scores.map, "presence_map": presence.map}
