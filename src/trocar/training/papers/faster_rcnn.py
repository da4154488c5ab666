"""Faster R-CNN learns as Detectron2 would teach it."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from trocar.core.arrays import Picture, Size
from trocar.core.boxes import Boxes
from trocar.models.faster_rcnn import FasterRcnn
from trocar.runtime.preprocess import resize
from trocar.training.augmentation import mirrored
from trocar.training.loop import fit
from trocar.training.papers.config import FiveStageConfig
from trocar.training.run import Run
from trocar.training.samples import Sample, sample_batch


def fit_faster_rcnn(
    network: FasterRcnn, samples: Sequence[Sample[Picture]], config: FiveStageConfig, run: Run, stage: str
) -> None:
    """Every frame counts alike, whoever boxed it."""
    detector = network.detector

    def load_batch(rng: np.random.Generator, _: int) -> tuple[Picture, list[Boxes]]:
        batch = sample_batch(samples, config.batch, rng)
        canvas = Size(*np.max([network.input_size(sample.size) for sample in batch], axis=0).tolist())
        padded = []
        for sample in batch:
            seen = network.input_size(sample.size)
            padded.append(
                _resize_and_flip(sample.load(), sample.known.boxes.resized(sample.size, seen), seen, canvas, rng)
            )
        return np.stack([picture for picture, _ in padded]), [boxes for _, boxes in padded]

    def loss(batch: tuple[Picture, list[Boxes]]) -> Tensor:
        return network.loss(torch.from_numpy(batch[0]).to(run.device.name), batch[1])

    rates = dict.fromkeys((detector.backbone.fpn, detector.rpn, detector.roi_heads), config.learning_rate)
    network.train()
    fit(
        run,
        stage,
        {detector.backbone.body: config.backbone_learning_rate} | rates,
        config.steps,
        load_batch,
        loss,
        config.optimiser,
    )
    network.eval()


def _resize_and_flip(
    picture: Picture, boxes: Boxes, seen: Size, canvas: Size, rng: np.random.Generator
) -> tuple[Picture, Boxes]:
    """Detectron2's augmentation, for `boxes` at size `seen`: shrink a little, maybe mirror, and pad to the canvas."""
    size = Size(*(np.array(seen) * rng.uniform(0.8, 1)).round().astype(int).tolist())
    picture, boxes = resize(picture, size), boxes.resized(seen, size)
    if rng.random() < 0.5:
        picture, boxes = picture[:, ::-1], mirrored(boxes, size.width)
    padding = ((0, canvas.height - size.height), (0, canvas.width - size.width), (0, 0))
    return np.pad(_without_ignored(picture, boxes), padding), boxes.objects


def _without_ignored(picture: Picture, boxes: Boxes) -> Picture:
    """Black out the ignore regions, but no object, for a loss that would take them for background."""
    hidden = np.zeros(picture.shape[:2], np.bool_)
    for ignore in (True, False):
        for x1, y1, x2, y2 in boxes.xyxy[boxes.ignore == ignore].round().astype(int).clip(min=0):
            hidden[y1:y2, x1:x2] = ignore
    return picture * ~hidden[..., None]
