"""From footage to a model's folder, by any recipe. `train` and `study` both come through here."""

import logging
import shutil
from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property, partial
from importlib.metadata import version
from pathlib import Path

from trocar.core.choices import DEFAULT_THRESHOLD
from trocar.core.errors import ProjectError
from trocar.core.keypoints import NO_KEYPOINTS, KeypointSchema
from trocar.core.labels import class_key
from trocar.core.progress import Progress
from trocar.core.words import counted
from trocar.project.effort import Effort
from trocar.project.frames import LabelledFrame, digest_of
from trocar.project.splits import Footage
from trocar.runtime.card import FORMAT_VERSION, ModelCard, SeenVideo, Training
from trocar.training.dataset import TrainingSet
from trocar.training.options import TrainOptions
from trocar.training.papers.families import train_faster_rcnn, train_teacher_in_stages
from trocar.training.papers.yolo import train_yolo
from trocar.training.pool import contradicted_frames, placed_keypoints, pool_by_video
from trocar.training.recipes.adapt import train_adapted
from trocar.training.recipes.default import train_default
from trocar.training.recipes.teacher import train_teacher_alone
from trocar.training.run import seeded_run
from trocar.training.starting_point import StartingPoint

logger = logging.getLogger(__name__)

_RECIPES = {
    "default": train_default,
    "accurate": train_default,
    "teacher": train_teacher_alone,
    "yolov8n": train_yolo,
    "faster-rcnn": train_faster_rcnn,
    "teacher-boxes": train_teacher_in_stages,
}
_NAMED_FRAMES = 5


@dataclass(frozen=True)
class Trainer:
    project: Path
    classes: list[str]
    parts: Sequence[Footage]
    options: TrainOptions
    start: StartingPoint | None = None
    """The model that `options.from_` names. Its classes that the project lacks are learned too."""

    def __post_init__(self) -> None:
        if not self.effort.boxes:
            raise ProjectError(
                "No training frame has a box, and tags alone cannot say where an instrument is.\n"
                "Choose frames with `trocar select --frames 100`, box them, and `trocar import` the labels."
            )

    @cached_property
    def effort(self) -> Effort:
        """Of the labels that the recipe reads."""
        return Effort.of(self.parts if self.options.traits.reads_tags else map(Footage.untagged, self.parts))

    @cached_property
    def pool(self) -> list[LabelledFrame]:
        """In the terms of the model to be: its classes and its points."""
        frames = [each for video in pool_by_video(self.parts, self.options.pool) for each in video]
        if self.start:
            frames = [replace(each, known=each.known.padded(len(self.start.classes))) for each in frames]
        if named := self.parts[0].labels.keypoints.names:
            renamed = (each.known.boxes.keypoints_renamed(named, self.keypoints.names) for each in frames)
            frames = [
                replace(each, known=replace(each.known, boxes=new)) for each, new in zip(frames, renamed, strict=True)
            ]
        return frames

    @cached_property
    def keypoints(self) -> KeypointSchema:
        """The points that the model will place: those that some box has, and those of the model that it starts from."""
        if not self.options.traits.places_keypoints:
            return NO_KEYPOINTS
        labelled = placed_keypoints(self.parts)
        return self.start.keypoints_with(labelled) if self.start else labelled

    @cached_property
    def digest(self) -> str:
        """Of everything that decides the first stage's weights. Trainers with one digest may share checkpoints."""
        options = [getattr(self.options.first_stage, field.name) for field in fields(TrainOptions)]
        return digest_of(self.pool, options, self.classes, self.keypoints, self.start and self.start.card)[:16]

    def run(self, checkpoints: Path, videos: list[SeenVideo], progress: Progress) -> Path:
        """Train, carrying on from any checkpoints in that folder. Returns the model's folder, which lies in it."""
        options, effort, traits = self.options, self.effort, self.options.traits
        classes = self.start.classes if self.start else self.classes
        recipe = partial(train_adapted, self.start) if self.start else _RECIPES[options.first_stage.recipe]
        data = TrainingSet(self.project, self.pool, len(classes), options.size, self.keypoints)
        frames = len(self.pool if traits.reads_tags or traits.pseudo_labels else data.boxed)
        with seeded_run(options.seed, progress, self.project, checkpoints) as run:
            logger.info("Learning from %s, %d boxed (%s).", counted(frames, "frame"), effort.boxed_frames, run.device)
            self._warn_of_unboxed()
            if traits.reads_tags:
                self._warn_of_wrong_tags()
            shutil.rmtree(run.out, ignore_errors=True)
            run.out.mkdir()
            trained = recipe(data, options, run)
        card = ModelCard(
            format_version=FORMAT_VERSION,
            trocar_version=version("trocar"),
            classes=classes,
            keypoints=self.keypoints.to_dict(classes),
            threshold=DEFAULT_THRESHOLD,
            architecture=trained.architecture,
            training=Training(
                recipe=options.recipe,
                seed=options.seed,
                steps=trained.steps,
                device=str(replace(run.device, bf16=False) if options.recipe == "yolov8n" else run.device),
                videos=videos,
                boxed_frames=effort.boxed_frames,
                tagged_frames=effort.tagged_frames,
                pool_frames=frames,
                annotation_minutes=effort.minutes,
                preset=trained.config.get("preset") if "preset" in traits.options else None,
                confidence=trained.confidence,
                config=trained.config,
                pretrained=not options.bare,
                adapted=self.start is not None,
            ),
            licence=trained.licence,
        )
        card.anonymous().write(run.out)
        return run.out

    def _warn_of_unboxed(self) -> None:
        boxed = {label for each in self.pool for label in each.known.boxes.objects.labels.tolist()}
        inherited = {class_key(name) for name in self.start.card.classes} if self.start else set()
        if unboxed := [
            name for n, name in enumerate(self.classes) if n not in boxed and class_key(name) not in inherited
        ]:
            logger.warning("No training frame has a box of %s, so expect little there.", ", ".join(unboxed))

    def _warn_of_wrong_tags(self) -> None:
        if frames := [frame for part in self.parts for frame in contradicted_frames(part)]:
            logger.warning(
                "The boxes contradict the tags on %s, such as %s. Training does without those tools' tags around "
                "them, so it pays to correct them.",
                counted(len(frames), "frame"),
                ", ".join(map(str, frames[:_NAMED_FRAMES])),
            )
