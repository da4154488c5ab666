"""The refiner learns from tags alone what a teacher's boxes show (Fujii et al., arXiv 2401.02791)."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from trocar.core.arrays import Ints
from trocar.core.tags import Tags
from trocar.losses.co_occurrence import affinities, co_occurrence_loss
from trocar.losses.mil import bag_loss, max_pool
from trocar.models.refiner import Refiner
from trocar.training.loop import fit
from trocar.training.papers.config import FiveStageConfig
from trocar.training.run import Run


class Bag(NamedTuple):
    """One frame."""

    regions: Tensor  # N×features, frozen
    tags: Tags


def refiner_loss(instances: Tensor, tags: Tensor, affinity: Tensor, alpha: float) -> Tensor:
    """Eq. 7, from one frame's N×C probabilities."""
    bag = max_pool(instances)
    return bag_loss(bag, tags) + alpha * co_occurrence_loss(bag, affinity)


def fit_refiner(refiner: Refiner, bags: Sequence[Bag], config: FiveStageConfig, run: Run, stage: str) -> None:
    """One frame a step. Frames on which the teacher found nothing count only towards co-occurrence."""
    tags = torch.from_numpy(np.stack([bag.tags for bag in bags]))
    affinity, tags = affinities(tags, config.co_occurrence).to(run.device.name), tags.to(run.device.name)
    rows = [row for row, bag in enumerate(bags) if len(bag.regions)]

    @lru_cache(maxsize=1)
    def order(epoch: int) -> Ints:
        return np.random.default_rng([run.seed, epoch]).permutation(rows)

    def next_row(_: np.random.Generator, step: int) -> int:
        return int(order(step // len(rows))[step % len(rows)])

    def loss(row: int) -> Tensor:
        return refiner_loss(refiner(bags[row].regions), tags[row], affinity, config.co_occurrence_weight)

    steps = config.refiner_epochs * len(rows)
    fit(run, stage, {refiner.train(): config.refiner_learning_rate}, steps, next_row, loss, config.refiner_optimiser)
    refiner.eval()
