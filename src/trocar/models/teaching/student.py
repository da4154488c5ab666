"""The student learns end to end, on random views of the pictures."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from trocar.core.arrays import Floats, Picture, Size
from trocar.core.frames import Knowledge
from trocar.losses.detection import detection_loss
from trocar.losses.targets import Targets, build_targets
from trocar.models.augment import side_by_side
from trocar.models.head import Cells
from trocar.models.hints import HINT_CHANNELS, Imitator
from trocar.models.loop import MUON, Run, fit
from trocar.models.student import Student
from trocar.models.teaching.lesson import Lesson, draw_lessons, random_view

_BATCH = 12
_PIXELS = _BATCH * 384 * 224  # at most, in a step
_LARGEST_WINDOW = Size(448, 320)
_BOXED_SHARE = 0.25
_HALVED_SHARE = 0.75
_HINT_WEIGHT = 2.0


class _View(NamedTuple):
    picture: Picture
    known: Knowledge
    hints: Floats  # one for each cell; NaN where there is none


def fit_student(
    student: Student,
    imitator: Imitator,
    boxed: Sequence[Lesson[Picture]],
    pseudo: Sequence[Lesson[Picture]],
    steps: int,
    run: Run,
    stage: str,
) -> None:
    """Boxed frames keep their share of each step however few they are."""
    sizes = [student.input_size(lesson.size) for lesson in boxed]
    usual = Size(*np.quantile(sizes, 0.5, axis=0, method="lower").tolist())
    window = Size(*map(min, usual, _LARGEST_WINDOW))
    batch = min(_BATCH, _PIXELS // math.prod(window))
    is_cropped = 2 * math.prod(window) < math.prod(usual)  # then it seeks out objects already
    boxed_share = max(_BOXED_SHARE, len(boxed) / (len(boxed) + len(pseudo)))

    def view(size: Size, rng: np.random.Generator) -> _View:
        [lesson] = draw_lessons(boxed if rng.random() < boxed_share else pseudo, 1, rng)
        picture, known, warp = random_view(lesson, student.input_size(lesson.size), size, rng)
        hints = np.full((1, 1, HINT_CHANNELS), np.nan) if lesson.hints is None else lesson.hints
        return _View(picture, known, warp.cells(hints, student.stride))

    def whole_or_halves(rng: np.random.Generator) -> _View:
        """Most of a frame is tissue. Two halves, each around an object, teach twice as much for the same cost."""
        if is_cropped or rng.random() > _HALVED_SHARE:
            return view(window, rng)
        split = student.stride * round(window.width / student.stride * rng.uniform(0.4, 0.6))
        left, right = (view(Size(width, window.height), rng) for width in (split, window.width - split))
        return _View(*side_by_side(left[:2], right[:2]), np.hstack([left.hints, right.hints]))

    def draw(rng: np.random.Generator, _: int) -> tuple[Picture, Floats, Targets]:
        pictures, known, hints = zip(*(whole_or_halves(rng) for _ in range(batch)), strict=True)
        return np.stack(pictures), np.stack(hints), build_targets(known, window, student.stride, run.device.name)

    def loss(drawn: tuple[Picture, Floats, Targets]) -> Tensor:
        pixels, hints = (torch.from_numpy(array).to(run.device.name) for array in drawn[:2])
        features = student.features(pixels)
        cells: Cells = student.head(features)
        return detection_loss(*cells, drawn[2]) + _HINT_WEIGHT * imitator.loss(features, hints)

    student.train()
    rates = {student.stages: 1e-3, student.laterals: 3e-3, student.head: 3e-3, imitator: 3e-3}
    fit(run, stage, rates, steps, draw, loss, MUON)
    student.eval()
