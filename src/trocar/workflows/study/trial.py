"""One trial: pay for some labels, train on them, and score the model on what it never saw."""

import hashlib
import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import astuple, dataclass, replace
from functools import cached_property
from importlib.metadata import version
from itertools import groupby
from pathlib import Path

import numpy as np

from trocar.core.arrays import Ints
from trocar.core.boxes import Boxes
from trocar.core.detector import SCORING_FLOOR
from trocar.core.progress import Progress
from trocar.metrics.scores import score
from trocar.metrics.stability import Stability, StabilityMeter
from trocar.metrics.trials import Trial
from trocar.models.device import Device
from trocar.models.teacher import Teacher
from trocar.models.weights import load_network
from trocar.project.frames import LabelledFrame, decode, labelled_frames
from trocar.project.splits import Footage
from trocar.runtime.card import ModelCard
from trocar.training.features import teacher_detections
from trocar.training.trainer import Trainer
from trocar.workflows.inference.detect import detect_stream
from trocar.workflows.inference.loading import load_model
from trocar.workflows.study.annotator import frames_to_box, minutes_spent, reveal
from trocar.workflows.study.design import Allowance, Arm, Sampler
from trocar.workflows.study.folds import Division

_SHOWN_FRAMES = 6


@dataclass(frozen=True)
class Record:
    trial: Trial
    qualifiers: list[str]
    shown: list[list[list[float]]]
    """On each of `shown_frames`, rows of `x1, y1, x2, y2, label, score`."""


@dataclass(frozen=True, eq=False)
class Cell:
    """One choice of frames, which all recipes share."""

    project: Path
    division: Division
    sampler: Sampler
    allowance: Allowance
    seed: int
    tags: bool
    """Whether the strategy may look at them."""
    stability: bool

    @cached_property
    def digest(self) -> str:
        """Of everything but the recipe that decides a trial's figures."""
        division = self.division
        facts = (version("trocar"), division.name, division.classes, self.allowance, self.seed, self.tags)
        digest = hashlib.sha256(
            repr((facts, self.sampler.strategy, self.sampler.rounds, self.stability, len(division.train))).encode()
        )
        for part in (*division.train, *division.test):
            labels = part.labels
            boxes = [(frame, astuple(each), labels.covered[frame]) for frame, each in labels.boxes.items()]
            record = (part.pictures_key, part.frames, boxes, repr(labels.intervals))
            digest.update(json.dumps(record, default=np.ndarray.tolist).encode())
        return digest.hexdigest()[:16]

    def __str__(self) -> str:
        return f"{self.sampler.strategy}, {self.allowance}, seed {self.seed}, fold {self.division.name}"

    def choose(self, progress: Progress) -> list[Ints]:
        """The frames to box, for each training video."""
        return frames_to_box(
            self.project, self.division.train, self.sampler, self.allowance, self.tags, self.seed, progress
        )


def run_trial(cell: Cell, chosen: Sequence[Ints], arm: Arm, scratch: Path, progress: Progress) -> Record:
    """Recipes that are given the same `scratch` share the stages that they have in common."""
    division = cell.division
    parts = [reveal(part, frames, arm.tags) for part, frames in zip(division.train, chosen, strict=True)]
    trainer = Trainer(cell.project, division.classes, parts, replace(arm, seed=cell.seed))
    (checkpoints := scratch / trainer.digest).mkdir(parents=True, exist_ok=True)
    card = ModelCard.read(model := trainer.run(checkpoints, [], progress))

    tested = boxed_frames(division.test)
    left_out = boxed_frames(division.train, chosen) if cell.stability else []
    found = dict(detect_frames(cell.project, model, card, [*tested, *left_out], progress))
    scores = score(
        [each.scored(found[each]) for each in tested if each in found], card.classes, card.threshold, resamples=0
    )
    trial = Trial(
        strategy=cell.sampler.strategy,
        budget=str(cell.allowance),
        recipe=arm.title,
        fold=division.name,
        seed=cell.seed,
        boxed_frames=trainer.effort.boxed_frames,
        boxes=trainer.effort.boxes,
        tagged_frames=trainer.effort.tagged_frames,
        minutes=minutes_spent(parts, arm.traits.reads_tags),
        map=scores.map,
        map50=scores.map50,
        precision=scores.precision,
        recall=scores.recall,
        ap50={name: each.ap50 for name, each in scores.per_class.items()},
        stability=list(_stability(left_out, found, card)),
    )
    shown = [found.get(each, Boxes.of()) for each in shown_frames(tested)]
    tables = [np.column_stack([each.xyxy, each.labels, each.scores])[each.scores >= card.threshold] for each in shown]
    return Record(trial, card.training.qualifiers, [table.tolist() for table in tables])


def _stability(
    frames: Sequence[LabelledFrame], found: Mapping[LabelledFrame, Boxes], card: ModelCard
) -> Iterator[Stability]:
    for video, pictures in groupby(decode(frames), lambda pair: pair[0].video.name):
        meter = StabilityMeter(video, card.classes, card.threshold)
        for each, picture in pictures:
            meter.add(each.scored(found[each]), picture)
        yield from meter.result()


def titled(record: Record, arm: Arm) -> Trial:
    """Under the name that the recipe has now, so that renaming one repeats no work."""
    return replace(record.trial, recipe=", ".join([arm.title, *record.qualifiers]))


def boxed_frames(parts: Sequence[Footage], but: Sequence[Ints] | None = None) -> list[LabelledFrame]:
    return [
        each
        for number, part in enumerate(parts)
        for each in labelled_frames(part, np.setdiff1d([*part.labels.boxes], but[number] if but else []))
    ]


def shown_frames(tested: Sequence[LabelledFrame]) -> list[LabelledFrame]:
    """Evenly spaced, so that nobody picks the flattering ones."""
    count = min(_SHOWN_FRAMES, len(tested))
    return [tested[(2 * place + 1) * len(tested) // (2 * count)] for place in range(count)]


def detect_frames(
    project: Path, model: Path, card: ModelCard, wanted: Sequence[LabelledFrame], progress: Progress
) -> Iterator[tuple[LabelledFrame, Boxes]]:
    device = Device.best()
    if card.architecture.network == "teacher" and isinstance(teacher := load_network(model, card, device), Teacher):
        yield from teacher_detections(project, teacher, wanted, progress)
    else:
        pictures = progress(decode(wanted), "Detecting", len(wanted))
        yield from ((each, boxes) for each, _, boxes in detect_stream(load_model(model), pictures, SCORING_FLOOR))
