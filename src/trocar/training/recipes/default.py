"""The default recipe: self-training under the tags, with distillation from a foundation model.

A teacher on cached features labels the pool, and a student learns from those labels and from the features themselves.
Part of the way through, the two label the pool again together, and the student finishes on that.
"""

import math
from collections.abc import Mapping
from dataclasses import asdict, replace

import numpy as np

from trocar.core.arrays import Floats, Size
from trocar.core.frames import FrameLabels
from trocar.models.export import write_onnx
from trocar.models.student import Student
from trocar.models.weights import save_network
from trocar.project.frames import LabelledFrame
from trocar.runtime.proposals import Proposals
from trocar.training.config import DEFAULT, RecipeConfig
from trocar.training.dataset import TrainingSet, boxed_among
from trocar.training.distillation import DistillationHead, distillation_targets
from trocar.training.features import teacher_proposals
from trocar.training.options import TrainOptions
from trocar.training.pseudo_labels.fusion import fuse
from trocar.training.pseudo_labels.propagation import propagate
from trocar.training.run import Run, Trained
from trocar.training.samples import picture_samples
from trocar.training.student import fit_student
from trocar.training.teacher import train_teacher


def train_default(data: TrainingSet, options: TrainOptions, run: Run) -> Trained:
    config = _scheduled(DEFAULT, len(data.frames), options.steps)
    student = _self_train(data, config, run)
    save_network(student, run.out)
    write_onnx(student, run.out)
    return Trained(student.architecture, config.student.steps, student.licence, asdict(config))


def _scheduled(config: RecipeConfig, frames: int, steps: int | None) -> RecipeConfig:
    """The student's steps follow the frames. The teacher takes at most half as many, and a crop for each."""
    student, teacher = config.student, config.teacher
    steps = steps or int(np.clip(student.steps_per_frame * frames, student.min_steps, student.steps))
    config = config.with_teacher(steps=min(steps // 2, teacher.steps), crops=min(steps // 2, teacher.crops))
    return replace(config, student=replace(student, steps=steps))


def _self_train(data: TrainingSet, config: RecipeConfig, run: Run) -> Student:
    # Built first, so that missing weights stop the run at once and not after the teacher's minutes.
    student = Student(data.classes, data.input.size, data.input.stride, data.input.boxes, pretrained=True)
    student, steps = run.device.place(student), config.student.steps
    distillation = run.device.place(DistillationHead(student.width, config.student.distilled_channels))
    teachers, distilled = _ask_teacher(data, config, run)
    pictures = picture_samples(data.frames, student.long_side, run.progress)
    carried, labels = propagate(data.frames, run.progress), {}

    def fit(labels: Mapping[LabelledFrame, FrameLabels], steps: int, stage: str) -> None:
        samples = {
            each: replace(sample, known=labels.get(each, each.known), distilled=distilled.get(each))
            for each, sample in pictures.items()
        }
        pseudo = [sample for each, sample in samples.items() if each in labels and not each.known.boxed.any()]
        fit_student(student, distillation, boxed_among(samples), pseudo, steps, config, run, stage)

    if data.unfinished:
        for each, proposals in teachers.items():
            labels[each] = data.labeller.label(proposals, carried.get(each, each.known), data.input.teacher_sees)
        fit(carried | labels, first := math.ceil(config.student.first_round * steps), "first student")
        steps, readable = steps - first, [each for each in data.unfinished if each in pictures]
        for each in run.progress(readable, "Labelling with both", len(readable)):
            picture = pictures[each].load()
            proposals = student.propose([picture], run.device)[0].resized(Size.of(picture), pictures[each].size)
            if each in teachers:
                proposals = fuse(teachers[each], proposals, data.input.teacher_sees / 2)
            labels[each] = data.labeller.label(proposals, carried.get(each, each.known))
    fit(labels, steps, "student")
    return student


def _ask_teacher(
    data: TrainingSet, config: RecipeConfig, run: Run
) -> tuple[dict[LabelledFrame, Proposals], dict[LabelledFrame, Floats]]:
    """Its proposals on the unfinished frames, and the features to distil on all that it has seen."""
    if not data.unfinished or not data.input.teacher_sees.any():
        return {}, {}
    teacher, samples = train_teacher(data, data.unfinished, config, run)
    asked = [(each, samples[each]) for each in data.unfinished if each in samples]
    found = teacher_proposals(teacher, run.progress(asked, "Labelling with the teacher", len(asked)), run.device)
    proposals = {each: proposals for each, _, proposals in found}
    return proposals, distillation_targets(samples, config.student.distilled_channels)
