"""From footage to a model's folder, by any recipe. `train` and `study` both come through here."""

import hashlib
import json
import logging
from collections.abc import Sequence
from dataclasses import astuple, dataclass, replace
from functools import cached_property
from importlib.metadata import version
from pathlib import Path

import numpy as np
import torch

from trocar.core.choices import DEFAULT_THRESHOLD
from trocar.core.errors import ProjectError
from trocar.core.progress import Progress
from trocar.core.words import counted
from trocar.models.device import Device
from trocar.project.effort import Effort
from trocar.project.frames import LabelledFrame
from trocar.project.splits import Footage
from trocar.runtime.card import FORMAT_VERSION, ModelCard, SeenVideo, Training
from trocar.training.loop import Run
from trocar.training.options import TrainOptions
from trocar.training.papers.families import FasterRcnnFamily, TeacherFamily
from trocar.training.papers.five_stages import train_in_stages
from trocar.training.pool import contradicted_frames, pool_by_video
from trocar.training.recipes.default import train_default
from trocar.training.task import Outcome, Task

logger = logging.getLogger(__name__)

_NAMED_FRAMES = 5


@dataclass(frozen=True)
class Trainer:
    project: Path
    classes: list[str]
    parts: Sequence[Footage]
    settings: TrainOptions

    def __post_init__(self) -> None:
        if not self.effort.boxes:
            raise ProjectError(
                "No training frame has a box, and tags alone cannot say where an instrument is.\n"
                "Choose frames with `trocar select --frames 100`, box them, and `trocar import` the labels."
            )

    @cached_property
    def effort(self) -> Effort:
        """Of the labels that the recipe reads."""
        return Effort.of(self.parts if self.settings.reads_tags else map(Footage.untagged, self.parts))

    @cached_property
    def pool(self) -> list[LabelledFrame]:
        return [each for video in pool_by_video(self.parts, self.settings.pool) for each in video]

    @cached_property
    def digest(self) -> str:
        """Of everything that decides the first stage's weights. Learnings with one digest may share checkpoints."""
        digest = hashlib.sha256(repr((version("trocar"), self.settings.first_stage, self.classes)).encode())
        for each in self.pool:
            record = (each.pictures_key, each.frame, astuple(each.known))
            digest.update(json.dumps(record, default=np.ndarray.tolist).encode())
        return digest.hexdigest()[:16]

    def run(self, checkpoints: Path, out: Path, videos: list[SeenVideo], progress: Progress) -> ModelCard:
        """Train, carrying on from any checkpoints, and fill the new folder `out`."""
        settings, effort, device = self.settings, self.effort, Device.best()
        out.mkdir(parents=True)
        run = Run(device, settings.seed, checkpoints, progress)
        task = Task(self.project, self.pool, len(self.classes), settings, run, out)
        frames = len(self.pool if settings.reads_tags or settings.labels_the_pool else task.boxed)
        logger.info("Learning from %s, %d of them boxed (%s).", counted(frames, "frame"), effort.boxed_frames, device)
        self._warn_of_unboxed()
        if settings.reads_tags:
            self._warn_of_wrong_tags()
        with torch.random.fork_rng(devices=[]):
            torch.manual_seed(settings.seed)
            outcome = _follow_recipe(task)
        card = ModelCard(
            format_version=FORMAT_VERSION,
            trocar_version=version("trocar"),
            classes=self.classes,
            threshold=DEFAULT_THRESHOLD,
            architecture=outcome.architecture,
            training=Training(
                recipe=settings.recipe,
                seed=settings.seed,
                steps=outcome.steps,
                device=str(replace(device, bf16=False) if settings.recipe == "yolov8n" else device),
                videos=videos,
                boxed_frames=effort.boxed_frames,
                tagged_frames=effort.tagged_frames,
                pool_frames=frames,
                annotation_minutes=effort.minutes,
                preset=task.preset if settings.has_presets else None,
                pretrained=not settings.bare,
            ),
            licence=outcome.licence,
        )
        card.write(out)
        return card

    def _warn_of_unboxed(self) -> None:
        boxed = {label for each in self.pool for label in each.known.boxes.objects.labels.tolist()}
        if unboxed := [name for label, name in enumerate(self.classes) if label not in boxed]:
            logger.warning("No training frame has a box of %s, so expect little there.", ", ".join(unboxed))

    def _warn_of_wrong_tags(self) -> None:
        if frames := [frame for part in self.parts for frame in contradicted_frames(part)]:
            logger.warning(
                "The boxes contradict the tags on %s, such as %s. Training does without those tools' tags around "
                "them, so it pays to correct them.",
                counted(len(frames), "frame"),
                ", ".join(map(str, frames[:_NAMED_FRAMES])),
            )


def _follow_recipe(task: Task) -> Outcome:
    match task.settings.first_stage.recipe:
        case "yolov8n":
            from trocar.training.papers.yolo import train_yolo

            return train_yolo(task)
        case "faster-rcnn":
            return train_in_stages(task, FasterRcnnFamily(task))
        case "teacher-boxes":
            return train_in_stages(task, TeacherFamily(task))
        case _:
            return train_default(task)
