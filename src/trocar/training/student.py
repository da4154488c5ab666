"""The student learns end to end, on random views of the pictures."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from trocar.core.arrays import Floats, Picture, Size
from trocar.core.frames import FrameLabels
from trocar.losses.detection import detection_loss
from trocar.losses.targets import Targets, build_targets
from trocar.models.head import HeadOutput
from trocar.models.student import Student
from trocar.training.augmentation import mosaic
from trocar.training.distillation import HINT_CHANNELS, DistillationHead
from trocar.training.loop import MUON, Run, fit
from trocar.training.samples import Sample, augmented_crop, sample_batch

_BATCH = 12
_PIXELS = _BATCH * 384 * 224  # at most, in a step
_LARGEST_WINDOW = Size(448, 320)
_BOXED_SHARE = 0.25
_HALVED_SHARE = 0.75
_HINT_WEIGHT = 2.0


class _View(NamedTuple):
    picture: Picture
    known: FrameLabels
    hints: Floats  # one for each cell; NaN where there is none


def fit_student(
    student: Student,
    distillation_head: DistillationHead,
    boxed: Sequence[Sample[Picture]],
    pseudo: Sequence[Sample[Picture]],
    steps: int,
    run: Run,
    stage: str,
) -> None:
    """Boxed frames keep their share of each step however few they are."""
    sizes = [student.input_size(sample.size) for sample in boxed]
    usual = Size(*np.quantile(sizes, 0.5, axis=0, method="lower").tolist())
    window = Size(*map(min, usual, _LARGEST_WINDOW))
    batch = min(_BATCH, _PIXELS // math.prod(window))
    is_cropped = 2 * math.prod(window) < math.prod(usual)  # then it seeks out objects already
    boxed_share = max(_BOXED_SHARE, len(boxed) / (len(boxed) + len(pseudo)))

    def view(size: Size, rng: np.random.Generator) -> _View:
        [sample] = sample_batch(boxed if rng.random() < boxed_share else pseudo, 1, rng)
        picture, known, warp = augmented_crop(sample, student.input_size(sample.size), size, rng)
        hints = np.full((1, 1, HINT_CHANNELS), np.nan) if sample.hints is None else sample.hints
        return _View(picture, known, warp.cells(hints, student.stride))

    def whole_or_halves(rng: np.random.Generator) -> _View:
        """Most of a frame is tissue. Two halves, each around an object, teach twice as much for the same cost."""
        if is_cropped or rng.random() > _HALVED_SHARE:
            return view(window, rng)
        split = student.stride * round(window.width / student.stride * rng.uniform(0.4, 0.6))
        left, right = (view(Size(width, window.height), rng) for width in (split, window.width - split))
        return _View(*mosaic(left[:2], right[:2]), np.hstack([left.hints, right.hints]))

    def draw(rng: np.random.Generator, _: int) -> tuple[Picture, Floats, Targets]:
        pictures, known, hints = zip(*(whole_or_halves(rng) for _ in range(batch)), strict=True)
        return np.stack(pictures), np.stack(hints), build_targets(known, window, student.stride, run.device.name)

    def loss(drawn: tuple[Picture, Floats, Targets]) -> Tensor:
        pixels, hints = (torch.from_numpy(array).to(run.device.name) for array in drawn[:2])
        features = student.features(pixels)
        cells: HeadOutput = student.head(features)
        return detection_loss(*cells, drawn[2]) + _HINT_WEIGHT * distillation_head.loss(features, hints)

    student.train()
    rates = {student.stages: 1e-3, student.laterals: 3e-3, student.head: 3e-3, distillation_head: 3e-3}
    fit(run, stage, rates, steps, draw, loss, MUON)
    student.eval()
