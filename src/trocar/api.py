"""The Python API. Every command of the command line is one call here.

Torch takes seconds to import, and FFmpeg and OpenCV more than `status` can spare, so methods import what they need.
"""

from __future__ import annotations  # or `inspect.signature` would fail on the types that load late

import logging
from collections.abc import Callable, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from threading import Event
from typing import TYPE_CHECKING, overload

from trocar.core.choices import (
    DEFAULT_FPS,
    DEFAULT_RATE,
    DEFAULT_THRESHOLD,
    AnyPath,
    Eye,
    LabelFormat,
    ModelFormat,
    Recipe,
    Strategy,
)
from trocar.core.detector import Detector, checked_score
from trocar.core.display import html_text
from trocar.core.errors import TrocarError
from trocar.core.progress import Progress, silent
from trocar.core.signatures import taking
from trocar.core.words import counted
from trocar.project.models import ModelEntry
from trocar.project.queue import QueuedFrame
from trocar.project.store import Store
from trocar.project.videos import Video
from trocar.training.options import TrainOptions
from trocar.workflows.arguments import Names, Paths, as_name, as_names, as_path, as_paths, flattened
from trocar.workflows.inference.choosing import AnyModel, ModelChoice, choose_model
from trocar.workflows.labels.labels import Labels
from trocar.workflows.status.advice import Advice
from trocar.workflows.status.display import status_html
from trocar.workflows.status.status import Status, status
from trocar.workflows.upkeep.classes import Classes
from trocar.workflows.upkeep.imports import Imports
from trocar.workflows.upkeep.snapshots import Snapshots
from trocar.workflows.upkeep.videos import Videos
from trocar.workflows.videos.hold_out import hold_out_block, move_operations

if TYPE_CHECKING:
    from trocar.workflows.analysis.analyze import Analysis
    from trocar.workflows.audit.audit import Audit
    from trocar.workflows.describe.describe import Description
    from trocar.workflows.evaluation.compare import Comparison
    from trocar.workflows.evaluation.evaluate import Evaluation
    from trocar.workflows.export.labels import Exported
    from trocar.workflows.export.video import ExportedVideo
    from trocar.workflows.importing.import_labels import Imported
    from trocar.workflows.inference.detect import Predictor
    from trocar.workflows.inference.frames import DetectedFrame, FrameStream
    from trocar.workflows.inference.loading import SavedModel
    from trocar.workflows.inference.outputs import Detected
    from trocar.workflows.study.cross_validation import CrossValidation
    from trocar.workflows.study.learning_curve import LearningCurve
    from trocar.workflows.study.sweep import Study
    from trocar.workflows.videos.add import Added

logger = logging.getLogger(__name__)


class Project:
    """A folder with videos' whereabouts, their labels and the models trained on them. `add` creates it.

    A mistake raises `TrocarError` and changes nothing. Messages go to the `trocar` logger.
    Boxes and tags are under `labels`, and upkeep is under `videos`, `classes`, `imports` and `snapshots`.
    """

    def __init__(self, folder: AnyPath = ".", progress: Progress = silent) -> None:
        self._store, self._progress = Store(as_path(folder)), progress
        self.videos, self.classes = Videos(self._store), Classes(self._store)
        self.imports, self.snapshots = Imports(self._store), Snapshots(self._store)
        self.labels = Labels(self._store)

    def __repr__(self) -> str:
        return f"Project({str(self.folder)!r})"

    def _repr_html_(self) -> str:
        return html_text(repr(self), "code") + status_html(status(self._store))

    @property
    def folder(self) -> Path:
        return self._store.folder

    def add(
        self,
        *paths: Paths,
        operation: str | None = None,
        test: bool = False,
        fps: float | None = None,
        eye: Eye | None = None,
    ) -> Added:
        """Register videos and image folders in place. Each is its own operation unless `operation` names one.

        `fps` is the clock of image sequences, also of those that the project has. New ones get 25 without it.
        `eye` cuts stereo video to one half of each frame.
        """
        from trocar.workflows.videos.add import add

        return add(self._store, as_paths(paths), operation, test, fps, eye)

    def hold_out(self, *operations: Names, undo: bool = False) -> list[str]:
        """Keep whole operations out of training and selection, or with `undo` give them back. Returns their names."""
        return move_operations(self._store, flattened(operations), "train" if undo else "test")

    def hold_out_block(self, video: str | Video, start: float = 0, end: float | None = None) -> range:
        """Hold out part of a video, in seconds, for a project with one operation. Returns the frames."""
        return hold_out_block(self._store, as_name(video), start, end)

    def import_labels(
        self,
        *paths: Paths,
        format: str | None = None,  # noqa: A002
        classes: Sequence[str] | None = None,
        video: str | None = None,
        empty: bool | None = None,
        fps: float | None = None,
        dry_run: bool = False,
        overwrite: bool = False,
        sheet: AnyPath | None = None,
    ) -> Imported:
        """Read boxes or tags from files and folders, all or nothing.

        `classes` names them where the format does not, and `video` says which video the labels are of. `empty` says
        whether listed frames without boxes are empty, and `fps` at what rate tags count frames.
        A person's own labels stay unless `overwrite` is set.
        `sheet` is a JPEG file to fill with a sample of the labelled frames, also if the import is refused.
        """
        from trocar.workflows.importing.import_labels import import_labels

        jpeg = None if sheet is None else as_path(sheet)
        return import_labels(
            self._store,
            as_paths(paths),
            format,
            classes,
            video=video,
            empty=empty,
            fps=fps,
            dry_run=dry_run,
            overwrite=overwrite,
            sheet=jpeg,
        )

    def status(self) -> Status:
        """It warns of videos that are gone or have changed."""
        self._store.refuse_loss()
        now = status(self._store)
        problems = self.videos.problems() if now.videos else {}
        for name, problem in problems.items():
            logger.warning("%s: %s", name, problem)
        lost = f"The files of {counted(len(problems), 'video')} are gone or changed."
        return replace(now, next=Advice("relink", "trocar relink FOLDER", lost)) if problems else now

    def describe(self, report: AnyPath | None = None) -> Description:
        """Write an HTML report on the labels: class counts, co-occurrence, and where each class appears."""
        from trocar.workflows.describe.describe import describe

        return describe(self._store, as_path(report) if report else self.folder / "reports" / "labels.html")

    def select(
        self,
        *,
        frames: int | None = None,
        fraction: float | None = None,
        minutes: float | None = None,
        strategy: Strategy = "auto",
        test: bool = False,
        seed: int = 0,
        operation: str | Sequence[str] = (),
        class_name: str | None = None,
    ) -> list[QueuedFrame]:
        """Replace the queue with unboxed training frames, or with `test` the held-out queue with held-out ones.

        `operation` keeps to those operations, and leaves the queue of the others as it is.
        `class_name` keeps to the frames that show one class, by their tags or else by the quick teacher.
        """
        from trocar.workflows.selection.by_class import select_class
        from trocar.workflows.selection.select import Budget, select

        budget, operations = Budget(frames, fraction, minutes), as_names(operation) or ()
        if class_name is not None:
            if test or strategy != "auto" or operations:
                raise TrocarError(
                    "--class chooses training frames itself. Leave out --test, --strategy and --operation."
                )
            return select_class(self._store, budget, class_name, seed, self._progress)
        return select(self._store, budget, strategy, "test" if test else "train", seed, self._progress, operations)

    @taking(TrainOptions)
    def train(self, options: TrainOptions) -> ModelEntry:
        """Learn from boxes, tags and unlabelled frames. After an interruption, the same call carries on."""
        from trocar.workflows.train.train import train

        return train(self._store, options, self._progress)

    def model(self, model: ModelChoice = None) -> SavedModel:
        return load_model(choose_model(self._store, model).folder)

    def evaluate(
        self,
        model: ModelChoice = None,
        *,
        predictions: AnyPath | None = None,
        threshold: float = DEFAULT_THRESHOLD,
        report: AnyPath | None = None,
        pictures: bool = False,
        note: str | None = None,
    ) -> Evaluation:
        """Score a model, or a file of detections, on held-out frames and write an HTML report.

        `pictures` adds the worst frames, which may show a patient. `note` is shown above the scores.
        """
        if model is not None and predictions is not None:
            raise TrocarError("Give a model or a file of predictions, not both.")
        from trocar.workflows.evaluation.detections import Subject
        from trocar.workflows.evaluation.evaluate import ReportOptions, evaluate

        subject = Subject.of_model(self._store, model) if predictions is None else Subject.of_file(as_path(predictions))
        path = self._report(report, f"{subject.stem}{'-pictures' * pictures}")
        options = ReportOptions(path, checked_score(threshold), pictures, [note] if note else [])
        return evaluate(self._store, subject, options, self._progress)

    def compare(self, a: AnyModel, b: AnyModel, *, report: AnyPath | None = None) -> Comparison:
        """Score two detectors on the same held-out frames. Each is a model's number or folder, or a results file."""
        from trocar.workflows.evaluation.compare import compare
        from trocar.workflows.evaluation.detections import Subject

        first, second = Subject.of(self._store, a), Subject.of(self._store, b)
        path = self._report(report, f"{first.stem}-against-{second.stem}")
        return compare(self._store, first, second, path, self._progress)

    def cross_validate(
        self,
        folds: int,
        *,
        recipe: Recipe | None = None,
        seed: int = 0,
        size: int | None = None,
        steps: int | None = None,
        threshold: float = DEFAULT_THRESHOLD,
        report: AnyPath | None = None,
        pictures: bool = False,
    ) -> CrossValidation:
        """Score each training operation by a model that never saw it: the quick teacher, or a `recipe`. It resumes."""
        if folds < 2:
            raise TrocarError(f"Cross-validation takes 2 or more folds, not {folds}.")
        from trocar.workflows.evaluation.evaluate import ReportOptions

        training = TrainOptions(recipe or "default", seed, size, steps)
        path = self._report(report, f"{folds}-folds{f'-{recipe}' if recipe else ''}{'-pictures' * pictures}")
        options = ReportOptions(path, checked_score(threshold), pictures)
        from trocar.workflows.study.cross_validation import cross_validate

        return cross_validate(self._store, folds, training, recipe is None, options, self._progress)

    def audit(
        self,
        *,
        test: bool = False,
        seed: int = 0,
        size: int | None = None,
        steps: int | None = None,
        report: AnyPath | None = None,
    ) -> Audit:
        """Rank the training labels, or with `test` the held-out ones, by how likely they are to be wrong."""
        from trocar.workflows.audit.audit import audit

        training, path = (
            TrainOptions(seed=seed, size=size, steps=steps),
            self._report(report, "audit" + "-held-out" * test),
        )
        return audit(self._store, "test" if test else "train", training, path, self._progress)

    def learning_curve(
        self, *, seed: int = 0, size: int | None = None, steps: int | None = None, report: AnyPath | None = None
    ) -> LearningCurve:
        """Fit the quick teacher on shares of the labels, and say where the next half hour of labelling should go."""
        training = TrainOptions(seed=seed, size=size, steps=steps)
        from trocar.workflows.study.learning_curve import learning_curve

        return learning_curve(self._store, training, self._report(report, "learning-curve"), self._progress)

    def study(
        self,
        file: AnyPath,
        data: AnyPath | None = None,
        *,
        out: AnyPath | None = None,
        pictures: bool = False,
    ) -> Study:
        """Simulate annotation on a fully labelled set: the folder `data`, or else this project. It resumes.

        `pictures` adds the recipes' detections side by side, which may show a patient.
        """
        from trocar.workflows.study.design import Design

        design = Design.read(as_path(file))  # before torch, so that a typo is reported at once
        from trocar.workflows.study.sweep import run_study

        folder = as_path(out) if out else self.folder / "reports" / as_path(file).stem
        return run_study(self._store, design, as_path(data) if data else None, folder, pictures, self._progress)

    @overload
    def detect(
        self,
        *inputs: Paths | Names,
        out: None = None,
        model: ModelChoice = None,
        min_score: float | None = None,
        track: bool = False,
        rescore: bool = True,
        every_frame: bool = False,
        fps: float = DEFAULT_FPS,
    ) -> FrameStream: ...
    @overload
    def detect(
        self,
        *inputs: Paths | Names,
        out: AnyPath,
        model: ModelChoice = None,
        min_score: float | None = None,
        track: bool = False,
        rescore: bool = True,
        every_frame: bool = False,
        fps: float = DEFAULT_FPS,
        caption: str = "",
    ) -> Detected: ...
    def detect(
        self,
        *inputs: Paths | Names,
        out: AnyPath | None = None,
        model: ModelChoice = None,
        min_score: float | None = None,
        track: bool = False,
        rescore: bool = True,
        every_frame: bool = False,
        fps: float = DEFAULT_FPS,
        caption: str = "",
    ) -> Detected | FrameStream:
        """Detect in videos, pictures and folders, or in the project's videos and operations by name.

        Without `out`, it returns the frames to loop over. The suffix of `out` picks CSV, COCO JSON, MOT, CVAT XML or
        an overlay MP4. `track` follows and steadies the boxes, and writes a usage timeline beside `out`.
        Unless `rescore` is off, the seconds around a frame help to decide its classes. Unless `every_frame` is on, a
        video's boxes are interpolated over a few frames where little changes.
        """
        from trocar.media.live import is_live
        from trocar.workflows.inference.detect import detect
        from trocar.workflows.inference.streaming import stream

        given = flattened(inputs)
        if out is not None and any(map(is_live, given)):
            raise TrocarError("`detect` writes files from recordings. For a camera or a stream, call `detect_live`.")
        predictor = _predictor(self.model(model), min_score, track, rescore, every_frame)
        if out is None:
            return stream(self._store, predictor, given, fps, self._progress)
        return detect(self._store, predictor, given, as_path(out), fps, caption, self._progress)

    def detect_live(
        self,
        address: str,
        on_frame: Callable[[DetectedFrame], object],
        *,
        out: AnyPath | None = None,
        model: ModelChoice = None,
        min_score: float | None = None,
        track: bool = False,
        stop: Event | None = None,
    ) -> Detected | None:
        """Pass `watch`'s frames to `on_frame` until the stream ends or `stop` is set. `out` is as for `detect`."""
        from trocar.workflows.inference import live

        predictor, file = _predictor(self.model(model), min_score, track), None if out is None else as_path(out)
        return live.detect_live(self._store, predictor, address, on_frame, file, stop or Event())

    def analyze(
        self,
        *inputs: Paths | Names,
        out: AnyPath | None = None,
        model: ModelChoice = None,
        min_score: float | None = None,
        tracks: AnyPath | None = None,
        classes: Sequence[str] | None = None,
        operation: str | None = None,
        diagonal_mm: float | None = None,
        rate: float = DEFAULT_RATE,
        fps: float = DEFAULT_FPS,
        note: str | None = None,
    ) -> Analysis:
        """Tell which instrument was in use when, and how it moved, in tables and a report in the folder `out`.

        The inputs are as for `detect`, and by default the whole project. `tracks` is the CSV file of `detect` with
        tracking, in place of a model. `note` is shown above the figures. The same call again does only what is left.
        """
        if tracks is not None and (model is not None or min_score is not None):
            raise TrocarError("A file of tracks takes the place of a model and its least score. Give one or the other.")
        from trocar.workflows.analysis.analyze import AnalysisOptions, analyze
        from trocar.workflows.analysis.observations import AnalysisPredictor

        options = AnalysisOptions(rate, fps, as_names(classes), operation, diagonal_mm, note)
        origin = AnalysisPredictor.of(self.model(model), min_score) if tracks is None else as_path(tracks)
        folder = self.folder / "reports" / "analysis" if out is None else as_path(out)
        return analyze(self._store, flattened(inputs), origin, folder, options, self._progress)

    def export_labels(
        self,
        folder: AnyPath,
        format: LabelFormat = "coco",  # noqa: A002
        *,
        pseudo_labels: bool = False,
        model: ModelChoice = None,
    ) -> Exported:
        """Write the labels and their pictures to a new folder. `pseudo_labels` adds a model's, on unboxed frames."""
        from trocar.workflows.export.labels import export_labels

        if model is not None and not pseudo_labels:
            raise TrocarError("A model is used only for pseudo-labels. Add --pseudo-labels, or leave --model out.")
        detector = choose_model(self._store, model).in_present_terms(self._store) if pseudo_labels else None
        return export_labels(self._store, as_path(folder), self._progress, format, detector)

    def export_model(self, folder: AnyPath, format: ModelFormat = "onnx", *, model: ModelChoice = None) -> Path:  # noqa: A002
        """Write a model for deployment to a new folder, once its boxes have been checked against the original's."""
        from trocar.workflows.export.model import export_model

        chosen = choose_model(self._store, model)
        return export_model(self._store, chosen.folder, as_path(folder), format, self._progress)

    def export_queue(self, folder: AnyPath) -> Exported:
        """Write the queued frames to a new folder, named so that their labels find their way back."""
        from trocar.workflows.export.labels import export_queue

        return export_queue(self._store, as_path(folder), self._progress)

    def export_video(self, name: str | Video, out: AnyPath) -> ExportedVideo:
        """Write a video as MP4, with its masks and out-of-body stretches black, and no sound or metadata.

        Only what was marked is hidden.
        """
        from trocar.workflows.export.video import export_video

        return export_video(self._store, as_name(name), as_path(out), self._progress)

    def _report(self, given: AnyPath | None, stem: str) -> Path:
        return as_path(given) if given else self.folder / "reports" / f"{stem}.html"


def load_model(folder: AnyPath) -> SavedModel:
    """Open a model's folder. It needs neither its project nor a network."""
    from trocar.workflows.inference import loading

    return loading.load_model(as_path(folder))


def watch(
    source: AnyPath, model: Detector | AnyPath, *, min_score: float | None = None, track: bool = False
) -> FrameStream:
    """Detect in a video or a folder, or on a camera (`camera:0`) or a stream (`rtsp://...`).

    A recording gives every frame. Of live input, each turn of the loop gets the newest.
    """
    from trocar.workflows.inference.streaming import stream

    detector = load_model(model) if isinstance(model, str | PathLike) else model
    return stream(None, _predictor(detector, min_score, track), flattened([source]))


def download_weights(folder: AnyPath, *backbones: str) -> list[Path]:
    """Fill a folder with the pretrained weights, for `TROCAR_WEIGHTS` on a machine with no network."""
    from trocar.models.backbones import copy_weights

    return copy_weights(as_path(folder), backbones)


def _predictor(
    detector: Detector, min_score: float | None, track: bool, rescore: bool = True, every_frame: bool = False
) -> Predictor:
    from trocar.workflows.inference.detect import Predictor

    return Predictor(detector, min_score, track, rescore, every_frame)
