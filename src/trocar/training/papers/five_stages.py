"""The method of Fujii et al. (arXiv 2401.02791), and the two baselines that stop short of it.

A teacher learns from the boxes (1) and labels the other frames (2). A refiner learns from their tags (3) and renames
the teacher's boxes (4). A student learns from all of it (5).
"""

import logging
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple, Protocol, TypeVar

import numpy as np
import torch
from safetensors.torch import load_file, save_file
from torch import Tensor, nn

from trocar.core.boxes import Boxes
from trocar.core.errors import ProjectError
from trocar.core.frames import FrameLabels
from trocar.media.atomic import replacing
from trocar.models.network import Network
from trocar.models.refiner import Refiner
from trocar.models.weights import save_network
from trocar.project.frames import LabelledFrame
from trocar.training.papers.plain_labels import LEAST_SCORE, completed, one_per_object
from trocar.training.papers.refiner import Bag, fit_refiner
from trocar.training.task import Outcome, Task

logger = logging.getLogger(__name__)

N = TypeVar("N", bound=Network)


class Instances(NamedTuple):
    """What the teacher found on one frame."""

    boxes: Boxes
    regions: Tensor  # boxes × features


class Family(Protocol[N]):
    """A kind of detector, which serves as both teacher and student."""

    steps: int
    licence: str

    def fit(self, labels: Mapping[LabelledFrame, FrameLabels], stage: str) -> N:
        """Train a new detector."""

    def find(
        self, teacher: N, examples: Sequence[LabelledFrame], min_score: float
    ) -> Iterable[tuple[LabelledFrame, Instances]]:
        """Best first, on each frame that can be read."""

    def mlp(self, teacher: N) -> nn.Module:
        """The refiner's first two layers."""


def train_in_stages(task: Task, family: Family[N]) -> Outcome:
    """Stages are named by what they depend on, so recipes that share a folder of checkpoints share the work."""
    refines = task.settings.reads_tags
    if refines and not any(each.known.is_tagged for each in task.unfinished):
        raise ProjectError(
            f"The recipe {task.settings.recipe} learns from tags on frames without boxes, and there are none. "
            "Import or make some tags, or choose another recipe."
        )
    labels = {each: each.known for each in task.boxed}
    detector = family.fit(labels, "teacher")
    if task.settings.labels_the_pool and task.unfinished:
        instances = _instances(task, family, detector)
        if refines:
            found, stage = _refined(task, family.mlp(detector), instances)
        else:
            found, stage = {each: boxes for each, (boxes, _) in instances.items()}, "student"
        # Like Detectron2, pass over a frame with no box: here it is more likely missed than empty.
        labels |= {each: completed(each.known, boxes) for each, boxes in found.items() if len(boxes)}
        detector = family.fit(labels, stage)
    save_network(detector, task.out)
    return Outcome(detector.architecture, family.steps, family.licence)


def _instances(task: Task, family: Family[N], teacher: N) -> dict[LabelledFrame, Instances]:
    """Extracted once, and kept with the checkpoints."""
    file = task.run.folder / "instances.safetensors"
    if not file.exists():
        place, tensors = {each: row for row, each in enumerate(task.unfinished)}, {}
        found = family.find(teacher, task.unfinished, LEAST_SCORE)
        for each, (boxes, regions) in task.run.progress(found, "Labelling with the teacher", len(place)):
            rows = one_per_object(boxes)
            tensors[f"boxes/{place[each]}"] = torch.from_numpy(np.column_stack([boxes.xyxy, boxes.labels])[rows])
            tensors[f"regions/{place[each]}"] = regions.cpu()[rows].bfloat16()
        with replacing(file) as scratch:
            save_file(tensors, scratch)
    tensors = load_file(file)
    return {
        each: Instances(Boxes.of(table[:, :4].numpy(), table[:, 4].numpy()), tensors[f"regions/{row}"])
        for row, each in enumerate(task.unfinished)
        if (table := tensors.get(f"boxes/{row}")) is not None
    }


def _refined(
    task: Task, mlp: nn.Module, instances: Mapping[LabelledFrame, Instances]
) -> tuple[dict[LabelledFrame, Boxes], str]:
    """The same boxes under the refiner's classes, and a name for the student that learns from them."""
    bags = [Bag(regions, each.known.tags) for each, (_, regions) in instances.items() if each.known.is_tagged]
    if not any(len(bag.regions) for bag in bags):
        logger.warning("The teacher found nothing on the tagged frames to refine. Box more frames, or train longer.")
        return {each: boxes for each, (boxes, _) in instances.items()}, "student"
    epochs, form = task.settings.epochs or task.scale.refiner_epochs, task.settings.co_occurrence or "sigmoid"
    variant = f"({task.preset}, {epochs} epochs, co-occurrence {form})"
    torch.manual_seed(task.run.seed)
    refiner = task.run.device.place(Refiner(mlp, task.scale.network.mlp_width, task.classes))
    fit_refiner(refiner, bags, epochs, form, task.run, f"refiner {variant}")
    renamed = {
        each: replace(boxes, labels=refiner.classify(regions))
        for each, (boxes, regions) in instances.items()
        if len(boxes)
    }
    return renamed, f"student {variant}"
