"""The student learns end to end on augmented crops: from boxes, from pseudo-labels, and by feature distillation."""

import math
from collections.abc import Sequence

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
from trocar.training.config import RecipeConfig
from trocar.training.distillation import DistillationHead
from trocar.training.loop import fit
from trocar.training.run import Run
from trocar.training.samples import Sample, augmented_crop, sample_batch


def fit_student(
    student: Student,
    distillation: DistillationHead,
    boxed: Sequence[Sample[Picture]],
    pseudo: Sequence[Sample[Picture]],
    steps: int,
    recipe: RecipeConfig,
    run: Run,
    stage: str,
) -> None:
    """Boxed frames keep their share of each batch however few they are."""
    config, sizes = recipe.student, [student.input_size(sample.size) for sample in boxed]
    usual = Size(*np.quantile(sizes, 0.5, axis=0, method="lower").tolist())
    size = Size(*(min(side, most - most % student.multiple) for side, most in zip(usual, config.max_crop, strict=True)))
    count = min(config.batch, max(config.max_pixels // math.prod(size), 2))
    is_cropped = 2 * math.prod(size) < math.prod(usual)  # then each crop seeks out an object already
    boxed_share = max(config.min_boxed_share, len(boxed) / (len(boxed) + len(pseudo)))
    not_distilled = np.full((1, 1, config.distilled_channels), np.nan)

    def crop(size: Size, rng: np.random.Generator) -> tuple[Picture, FrameLabels, Floats]:
        [sample] = sample_batch(boxed if rng.random() < boxed_share else pseudo, 1, rng)
        picture, known, affine = augmented_crop(sample, student, size, recipe.augmentation, rng)
        distilled = not_distilled if sample.distilled is None else sample.distilled
        return picture, known, affine.cells(distilled, student.stride)

    def crop_or_mosaic(rng: np.random.Generator) -> tuple[Picture, FrameLabels, Floats]:
        """Most of a frame is tissue. Two halves, each around an object, teach twice as much for the same cost."""
        if is_cropped or rng.random() > config.mosaic:
            return crop(size, rng)
        split = student.stride * round(size.width / student.stride * rng.uniform(0.4, 0.6))
        left, right = (crop(Size(width, size.height), rng) for width in (split, size.width - split))
        return *mosaic(left[:2], right[:2]), np.hstack([left[2], right[2]])

    def load_batch(rng: np.random.Generator, _: int) -> tuple[Picture, Floats, Targets]:
        pictures, known, distilled = zip(*(crop_or_mosaic(rng) for _ in range(count)), strict=True)
        targets = build_targets(known, size, student.stride, recipe.loss.sigma, student.keypoints)
        return np.stack(pictures), np.stack(distilled), targets

    def loss(batch: tuple[Picture, Floats, Targets]) -> Tensor:
        pixels, distilled = (torch.from_numpy(array).to(run.device.name) for array in batch[:2])
        features = student.features(pixels)
        output: HeadOutput = student.head(features)
        detection = detection_loss(*output, batch[2], recipe.loss)
        return detection + config.distillation_weight * distillation.loss(features, distilled)

    rate = config.transformer_learning_rate if student.is_transformer else config.backbone_learning_rate
    new = dict.fromkeys((student.laterals, student.head, distillation), config.learning_rate)
    student.train()
    fit(run, stage, {student.freeze(config.frozen_share): rate} | new, steps, load_batch, loss, config.optimiser)
    student.eval()
