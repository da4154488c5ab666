"""Faster R-CNN learns as Detectron2 would teach it."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from trocar.core.arrays import Picture, Size
from trocar.core.boxes import Boxes
from trocar.models.faster_rcnn import FasterRcnn
from trocar.training.augmentation import plain_view
from trocar.training.loop import Run, fit
from trocar.training.papers.presets import FiveStageConfig
from trocar.training.samples import Sample, sample_batch


def fit_faster_rcnn(
    network: FasterRcnn, samples: Sequence[Sample[Picture]], scale: FiveStageConfig, steps: int, run: Run, stage: str
) -> None:
    """Every frame counts alike, whoever boxed it."""
    detector = network.detector

    def draw(rng: np.random.Generator, _: int) -> tuple[Picture, list[Boxes]]:
        drawn = sample_batch(samples, scale.batch, rng)
        window = Size(*np.max([network.input_size(sample.size) for sample in drawn], axis=0).tolist())
        views = []
        for sample in drawn:
            seen = network.input_size(sample.size)
            views.append(plain_view(sample.load(), sample.known.boxes.resized(sample.size, seen), seen, window, rng))
        return np.stack([picture for picture, _ in views]), [boxes for _, boxes in views]

    def loss(drawn: tuple[Picture, list[Boxes]]) -> Tensor:
        return network.loss(torch.from_numpy(drawn[0]).to(run.device.name), drawn[1])

    rates = dict.fromkeys((detector.backbone.fpn, detector.rpn, detector.roi_heads), scale.learning_rate)
    network.train()
    fit(run, stage, {detector.backbone.body: scale.backbone_learning_rate} | rates, steps, draw, loss, scale.optimiser)
    network.eval()
