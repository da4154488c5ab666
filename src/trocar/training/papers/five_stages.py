"""The method of Fujii et al. (arXiv 2401.02791), and the two baselines that stop short of it.

A teacher learns from the boxes (1) and labels the other frames (2). A refiner learns from their tags (3) and renames
the teacher's boxes (4). A student learns from all of it (5).
"""

import logging
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import torch
from safetensors.torch import load_file
from torch import Tensor, nn

from trocar.core.boxes import Boxes
from trocar.core.errors import ProjectError
from trocar.core.frames import FrameLabels
from trocar.media.atomic import replacing
from trocar.models.network import Network
from trocar.models.refiner import Refiner
from trocar.models.weights import save_network, save_tensors
from trocar.project.frames import LabelledFrame
from trocar.runtime.nms import nms
from trocar.training.dataset import TrainingSet
from trocar.training.options import TrainOptions
from trocar.training.papers.config import FiveStageConfig
from trocar.training.papers.refiner import Bag, fit_refiner
from trocar.training.run import Run, Trained

logger = logging.getLogger(__name__)


_SAME_OBJECT_IOU = 0.5


class Instances(NamedTuple):
    """What the teacher found on one frame."""

    boxes: Boxes
    regions: Tensor  # boxes × features


@dataclass
class Family[N: Network](ABC):
    """A kind of detector, which serves as both teacher and student."""

    data: TrainingSet
    config: FiveStageConfig
    run: Run

    @abstractmethod
    def fit(self, labels: Mapping[LabelledFrame, FrameLabels], stage: str) -> N:
        """Train a new detector."""

    @abstractmethod
    def find(self, teacher: N, frames: Sequence[LabelledFrame]) -> Iterable[tuple[LabelledFrame, Instances]]:
        """Best first, on each frame that can be read."""

    @abstractmethod
    def mlp(self, teacher: N) -> nn.Module:
        """The refiner's first two layers."""

    @property
    def recorded(self) -> dict[str, Any]:
        """The hyperparameters, for the card."""
        return asdict(self.config)


def train_in_stages[N: Network](family: Family[N], options: TrainOptions) -> Trained:
    """Stages are named by what they depend on, so recipes that share a folder of checkpoints share the work."""
    data, refines = family.data, options.traits.reads_tags
    if refines and not any(each.known.is_tagged for each in data.unfinished):
        raise ProjectError(
            f"The recipe {options.recipe} learns from tags on frames without boxes, and there are none. "
            "Import or make some tags, or choose another recipe."
        )
    labels = {each: each.known for each in data.boxed}
    detector = family.fit(labels, "teacher")
    if options.traits.pseudo_labels and data.unfinished:
        instances = _instances(family, detector)
        if refines:
            found, stage = _refined(family, family.mlp(detector), instances)
        else:
            found, stage = {each: boxes for each, (boxes, _) in instances.items()}, "student"
        # Like Detectron2, pass over a frame with no box: here it is more likely missed than empty.
        labels |= {each: _completed(each.known, boxes) for each, boxes in found.items() if len(boxes)}
        detector = family.fit(labels, stage)
    save_network(detector, family.run.out)
    return Trained(detector.architecture, family.config.steps, detector.licence, family.recorded)


def _instances[N: Network](family: Family[N], teacher: N) -> dict[LabelledFrame, Instances]:
    """Extracted once, and kept with the checkpoints."""
    data, run = family.data, family.run
    file = run.folder / "instances.safetensors"
    if not file.exists():
        place, tensors = {each: row for row, each in enumerate(data.unfinished)}, {}
        found = family.find(teacher, data.unfinished)
        for each, (boxes, regions) in run.progress(found, "Labelling with the teacher", len(place)):
            rows = nms(Boxes.of(boxes.xyxy), _SAME_OBJECT_IOU)  # of any class: a detector may hesitate between two
            tensors[f"boxes/{place[each]}"] = torch.from_numpy(np.column_stack([boxes.xyxy, boxes.labels])[rows])
            tensors[f"regions/{place[each]}"] = regions.cpu()[rows].bfloat16()
        with replacing(file) as scratch:
            save_tensors(tensors, scratch)
    tensors = load_file(file)
    return {
        each: Instances(Boxes.of(table[:, :4].numpy(), table[:, 4].numpy()), tensors[f"regions/{row}"])
        for row, each in enumerate(data.unfinished)
        if (table := tensors.get(f"boxes/{row}")) is not None
    }


def _refined[N: Network](
    family: Family[N], mlp: nn.Module, instances: Mapping[LabelledFrame, Instances]
) -> tuple[dict[LabelledFrame, Boxes], str]:
    """The same boxes under the refiner's classes, and a name for the student that learns from them."""
    bags = [Bag(regions, each.known.tags) for each, (_, regions) in instances.items() if each.known.is_tagged]
    if not any(len(bag.regions) for bag in bags):
        logger.warning("The teacher found nothing on the tagged frames to refine. Box more frames, or train longer.")
        return {each: boxes for each, (boxes, _) in instances.items()}, "student"
    config, run = family.config, family.run
    variant = f"({config.preset}, {config.refiner_epochs} epochs, co-occurrence {config.co_occurrence})"
    torch.manual_seed(run.seed)
    refiner = run.device.place(Refiner(mlp, config.network.mlp_width, family.data.classes))
    fit_refiner(refiner, bags, config, run, f"refiner {variant}")
    renamed = {
        each: replace(boxes, labels=refiner.classify(regions))
        for each, (boxes, regions) in instances.items()
        if len(boxes)
    }
    return renamed, f"student {variant}"


def _completed(known: FrameLabels, found: Boxes) -> FrameLabels:
    """The paper's plain pseudo-labels: a model's boxes, at their word, for each class that nobody has boxed."""
    own = known.boxes[known.boxed[known.boxes.labels]]
    return FrameLabels(Boxes.join([own, found[~known.boxed[found.labels]]]), np.ones_like(known.boxed), known.tags)
