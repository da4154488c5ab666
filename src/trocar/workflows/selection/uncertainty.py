"""What a quickly fitted teacher sees on the pool, and how much it doubts each instrument."""

from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import torch

from trocar.core.boxes import Boxes
from trocar.core.errors import ProjectError
from trocar.core.progress import Progress
from trocar.core.tags import PRESENT
from trocar.models.device import Device
from trocar.project.frames import LabelledFrame
from trocar.sampling.coverage import Sightings
from trocar.training.datasets import teachers_proposals
from trocar.training.loop import Run
from trocar.training.options import TrainOptions
from trocar.training.pseudo_labels.constraints import instance_limits, pseudo_label
from trocar.training.recipes.default import fitted_teacher
from trocar.training.task import Task

_STEPS = 100
_LEAST_WEIGHT = 0.25


def teachers_sightings(
    project: Path, pool: Sequence[LabelledFrame], classes: int, seed: int, progress: Progress
) -> Sightings:
    """Rows are places in the pool. A tool that the tags name and the teacher cannot place weighs the most."""
    if not any(len(each.known.boxes.objects) for each in pool):
        raise ProjectError("Uncertainty needs a model, and so some boxes. Begin with `--strategy coverage`.")
    with TemporaryDirectory() as scratch, torch.random.fork_rng(devices=[]):
        torch.manual_seed(seed)
        run = Run(Device.best(), seed, Path(scratch), progress)
        task = Task(project, pool, classes, TrainOptions("teacher", seed), run, Path(scratch))
        teacher, samples = fitted_teacher(task, task.unfinished, _STEPS, quick=True)
    limits, rows, seen, looks = instance_limits((each.known for each in task.boxed), classes), [], [], []
    row_of = {each: row for row, each in enumerate(pool)}
    asked = progress(samples.items(), "Asking the teacher", len(samples))
    for each, features, proposals in teachers_proposals(teacher, asked, run.device):
        boxes, size = pseudo_label(proposals, each.known, limits, np.ones(classes, np.bool_)).boxes, samples[each].size
        boxes = boxes[~(boxes.ignore & each.known.boxed[boxes.labels])]
        unplaced = np.setdiff1d(np.flatnonzero(each.known.tags == PRESENT), boxes.labels)
        boxes = Boxes.join([boxes, Boxes.of([(0, 0, *size)] * len(unplaced), unplaced, scores=0)])
        rows += [row_of[each]] * len(boxes)
        seen.append(boxes)
        looks.append(teacher.looks(features, boxes, size))
    found = Boxes.join(seen)
    return Sightings(np.array(rows, np.int64), found.labels, 1 + _LEAST_WEIGHT - found.scores, np.concatenate(looks))
