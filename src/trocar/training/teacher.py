"""The teacher's head learns from features that were computed beforehand."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import TypeAlias

import numpy as np
import torch
from torch import Tensor

from trocar.core.arrays import Floats, Size
from trocar.core.frames import FrameLabels
from trocar.losses.detection import detection_loss
from trocar.losses.mil import mil_loss
from trocar.losses.targets import build_targets
from trocar.models.head import HeadOutput
from trocar.models.teacher import PATCH, Teacher
from trocar.training.augmentation import mirrored
from trocar.training.loop import ADAMW, MUON, Run, fit
from trocar.training.samples import Sample, sample_batch

_Maps: TypeAlias = tuple[Floats, list[FrameLabels], Size]

_BATCH = 8  # of each: boxed frames or their views, and tagged frames
_BESIDE_VIEWS = 3  # whole boxed frames
_MIL_WEIGHT = 0.5


def fit_teacher(
    teacher: Teacher,
    boxed: Sequence[Sample[Floats]],
    tagged: Sequence[Sample[Floats]],
    steps: int,
    run: Run,
    stage: str = "teacher",
    views: Sequence[Sample[Floats]] = (),
) -> None:
    """Teach the head where things are from boxes, and what they are from tags as well.

    `views` are the features of zoomed and turned cuts of the boxed frames. They take minutes to compute, but without
    them the only augmentation is to mirror a feature map, and the head gives every tool about its usual size.
    """
    whole, mirror = (_BESIDE_VIEWS, 0.0) if views else (_BATCH, 0.5)

    def box_loss(cells: HeadOutput, known: list[FrameLabels], seen: Size) -> Tensor:
        return detection_loss(*cells, build_targets(known, seen, teacher.stride, run.device.name))

    def tag_loss(cells: HeadOutput, known: list[FrameLabels], seen: Size) -> Tensor:
        tags = torch.from_numpy(np.stack([frame.tags for frame in known])).to(run.device.name)
        return _MIL_WEIGHT * mil_loss(cells.logits, tags)

    def draw(rng: np.random.Generator, _: int) -> tuple[list[_Maps], list[_Maps]]:
        with_boxes = _batches([*sample_batch(boxed, whole, rng), *sample_batch(views, _BATCH, rng)], mirror, rng)
        return with_boxes, _batches(sample_batch(tagged, _BATCH, rng), mirror, rng)

    def loss(drawn: tuple[list[_Maps], list[_Maps]]) -> Tensor:
        terms = [
            term(teacher.from_features(torch.from_numpy(features).to(run.device.name)), known, seen)
            * (len(known) / sum(len(frames) for _, frames, _ in batches))
            for batches, term in zip(drawn, (box_loss, tag_loss), strict=True)
            for features, known, seen in batches
        ]
        return torch.stack(terms).sum()

    fit(run, stage, {teacher.head.train(): 3e-3}, steps, draw, loss, MUON if views else ADAMW)
    teacher.eval()


def _batches(samples: Sequence[Sample[Floats]], mirror: float, rng: np.random.Generator) -> list[_Maps]:
    """One for each shape of map, since only those stack. `mirror` is the chance that a map is mirrored."""
    by_size = defaultdict(list)
    for sample in samples:
        features = sample.load()
        seen = Size(PATCH * features.shape[1], PATCH * features.shape[0])
        boxes = sample.known.boxes.resized(sample.size, seen)
        if rng.random() < mirror:
            features, boxes = features[:, ::-1], mirrored(boxes, seen.width)
        by_size[seen].append((features, replace(sample.known, boxes=boxes)))
    return [
        (np.stack([each for each, _ in maps]), [known for _, known in maps], seen) for seen, maps in by_size.items()
    ]
