"""Detections on labelled frames by models that did not learn from those frames.

Cross-validation, the thresholds, the audit and the learning curve all rest on them. Each fit's detections are cached,
so an interrupted run carries on with the next fit.
"""

import logging
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path

import numpy as np

from trocar.core.arrays import Floats
from trocar.core.boxes import Boxes
from trocar.core.parallel import is_distributed, parallel_map
from trocar.core.progress import Progress, silent
from trocar.core.words import counted
from trocar.media.owned import remove_work_folders, work_folder
from trocar.project.cache import CachedArray
from trocar.project.frames import LabelledFrame, digest_of, thinned
from trocar.project.splits import Footage
from trocar.project.store import CACHE_FOLDER
from trocar.runtime.card import ModelCard
from trocar.training.config import QUICK
from trocar.training.dataset import TrainingSet
from trocar.training.features import teacher_detections
from trocar.training.options import TrainOptions
from trocar.training.pool import pool_by_video
from trocar.training.recipes.teacher import quick_teacher
from trocar.training.trainer import Trainer
from trocar.workflows.study.trial import detect_frames

logger = logging.getLogger(__name__)

QUICK_STEPS = 400
MOST_FRAMES = 5000
"""That are predicted in all. Each costs about a megabyte of cached features."""

_TAGGED_FRAMES = 500
_SECONDS_A_FRAME, _SECONDS_A_STEP, _SECONDS_A_RECIPE = 0.2, 0.08, 1000  # on two CPU cores


@dataclass(frozen=True, eq=False)
class Fit:
    """One model to train and ask."""

    project: Path
    classes: list[str]
    train: Sequence[Footage]
    asked: Sequence[LabelledFrame]
    options: TrainOptions
    quick: bool = True
    """The quick teacher, with the seed, size and steps of `options`, in place of its recipe."""

    @cached_property
    def frames(self) -> list[LabelledFrame]:
        """Those that the quick teacher learns from."""
        pool = [each for video in pool_by_video(self.train, _TAGGED_FRAMES) for each in video]
        return thinned([each for each in pool if each.known.is_tagged], MOST_FRAMES)

    @cached_property
    def result(self) -> CachedArray:
        model = QUICK if self.quick else self._trainer.digest
        asked = [(each.pictures_key, each.frame) for each in self.asked]
        digest = digest_of(self.frames, self.options, model, len(self.classes), asked)
        return CachedArray.at(self.project, "out-of-fold", digest)

    @property
    def steps(self) -> int:
        return self.options.steps or QUICK_STEPS

    @cached_property
    def _trainer(self) -> Trainer:
        return Trainer(self.project, self.classes, self.train, self.options)

    def detect(self, progress: Progress) -> Iterator[tuple[LabelledFrame, Boxes]]:
        if not self.quick:
            folder = work_folder(self.project / CACHE_FOLDER / "folds" / self.result.file.stem)
            model = self._trainer.run(folder, [], progress)
            yield from detect_frames(self.project, model, ModelCard.read(model), self.asked, progress)
            remove_work_folders(folder)
            return
        data = TrainingSet(self.project, self.frames, len(self.classes), self.options.size)
        teacher, _ = quick_teacher(data, self.steps, self.options.seed, progress, MOST_FRAMES)
        yield from teacher_detections(self.project, teacher, self.asked, progress)


def run_fits(fits: Sequence[Fit], progress: Progress) -> list[dict[LabelledFrame, Boxes]]:
    """Each fit's detections on the frames that it was asked about, but for any that cannot be read."""
    if left := [fit for fit in fits if not fit.result.exists()]:
        logger.info("%s. After an interruption, the same command carries on.", _estimate(left))
    work = partial(_table, silent if is_distributed() else progress)
    for done, (fit, table) in enumerate(zip(left, parallel_map(work, left, gpu=True), strict=True), 1):
        fit.result.save(table)
        logger.info("%d of %s done.", done, counted(len(left), "fit"))
    return [dict(_from_table(fit.result.load(), fit.asked)) for fit in fits]


def without(part: Footage, frames: Sequence[int]) -> Footage:
    rows = ~np.isin(part.frames, frames)
    return replace(part, frames=part.frames[rows], times=part.times[rows], labels=part.labels.only(part.frames[rows]))


def _estimate(fits: Sequence[Fit]) -> str:
    frames = {(each.video, each.frame) for fit in fits if fit.quick for each in (*fit.frames, *fit.asked)}
    seconds = sum(fit.steps * _SECONDS_A_STEP if fit.quick else _SECONDS_A_RECIPE for fit in fits)
    features = f", and {_minutes(len(frames) * _SECONDS_A_FRAME)} more if no features are cached yet" * bool(frames)
    return f"{counted(len(fits), 'fit')} to do: about {_minutes(seconds)} on two CPU cores{features}"


def _minutes(seconds: float) -> str:
    return counted(math.ceil(seconds / 60), "minute")


def _table(progress: Progress, fit: Fit) -> Floats:
    """Rows of a frame's place among those asked, a box, its label and its score. A row of NaN begins each frame."""
    place_of, rows = {each: place for place, each in enumerate(fit.asked)}, [np.empty((0, 7))]
    for each, boxes in fit.detect(progress):
        found = np.vstack([np.full(6, np.nan), np.column_stack([boxes.xyxy, boxes.labels, boxes.scores])])
        rows.append(np.insert(found, 0, place_of[each], axis=1))
    return np.concatenate(rows).astype(np.float32)


def _from_table(table: Floats, asked: Sequence[LabelledFrame]) -> Iterator[tuple[LabelledFrame, Boxes]]:
    for rows in np.split(table, np.flatnonzero(np.isnan(table[:, 1])))[1:]:
        yield asked[int(rows[0, 0])], Boxes.of(rows[1:, 1:5], rows[1:, 5], rows[1:, 6])
