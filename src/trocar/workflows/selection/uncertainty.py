"""Uncertainty sampling: what a quickly fitted teacher sees on the pool, and how unsure it is of each instrument."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from trocar.core.boxes import Boxes
from trocar.core.errors import ProjectError
from trocar.core.progress import Progress
from trocar.core.tags import PRESENT
from trocar.models.device import Device
from trocar.project.frames import LabelledFrame
from trocar.sampling.coverage import Instances
from trocar.training.dataset import TrainingSet
from trocar.training.features import teacher_proposals
from trocar.training.recipes.teacher import quick_teacher

_STEPS = 100
_LEAST_WEIGHT = 0.25


def uncertain_instances(
    project: Path, pool: Sequence[LabelledFrame], classes: int, seed: int, progress: Progress
) -> Instances:
    """Rows are places in the pool. A tool that the tags name and the teacher cannot place weighs the most."""
    if not any(len(each.known.boxes.objects) for each in pool):
        raise ProjectError("Uncertainty needs a model, and so some boxes. Begin with `--strategy coverage`.")
    teacher, samples = quick_teacher(data := TrainingSet(project, pool, classes), _STEPS, seed, progress)
    row_of, rows, seen, embeddings = {each: row for row, each in enumerate(pool)}, [], [], []
    asked = progress(samples.items(), "Asking the teacher", len(samples))
    for each, features, proposals in teacher_proposals(teacher, asked, Device.best()):
        boxes, size = data.labeller.label(proposals, each.known).boxes, samples[each].size
        boxes = boxes[~(boxes.ignore & each.known.boxed[boxes.labels])]
        unplaced = np.setdiff1d(np.flatnonzero(each.known.tags == PRESENT), boxes.labels)
        boxes = Boxes.join([boxes, Boxes.of([(0, 0, *size)] * len(unplaced), unplaced, scores=0)])
        rows += [row_of[each]] * len(boxes)
        seen.append(boxes)
        embeddings.append(teacher.regions(features, boxes, size, side=1).numpy())
    found, weight = Boxes.join(seen), 1 + _LEAST_WEIGHT
    return Instances(np.array(rows, np.int64), found.labels, weight - found.scores, np.concatenate(embeddings))
