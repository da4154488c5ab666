"""Faster R-CNN learns as Detectron2 would teach it."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from trocar.core.arrays import Picture, Size
from trocar.core.boxes import Boxes
from trocar.models.augment import plain_view
from trocar.models.faster_rcnn import FasterRcnn
from trocar.models.loop import Run, fit
from trocar.models.teaching.lesson import Lesson, draw_lessons


def fit_faster_rcnn(network: FasterRcnn, lessons: Sequence[Lesson[Picture]], steps: int, run: Run, stage: str) -> None:
    """Every frame counts alike, whoever boxed it."""
    scale, detector = network.scale, network.detector

    def draw(rng: np.random.Generator, _: int) -> tuple[Picture, list[Boxes]]:
        drawn = draw_lessons(lessons, scale.batch, rng)
        window = Size(*np.max([network.input_size(lesson.size) for lesson in drawn], axis=0).tolist())
        views = []
        for lesson in drawn:
            seen = network.input_size(lesson.size)
            views.append(plain_view(lesson.load(), lesson.known.boxes.resized(lesson.size, seen), seen, window, rng))
        return np.stack([picture for picture, _ in views]), [boxes for _, boxes in views]

    def loss(drawn: tuple[Picture, list[Boxes]]) -> Tensor:
        return network.loss(torch.from_numpy(drawn[0]).to(run.device.name), drawn[1])

    rates = dict.fromkeys((detector.backbone.fpn, detector.rpn, detector.roi_heads), scale.rate)
    network.train()
    fit(run, stage, {detector.backbone.body: scale.backbone_rate} | rates, steps, draw, loss, scale.descent)
    network.eval()
