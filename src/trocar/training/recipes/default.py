"""The default recipe.

A teacher on cached features labels the pool, and a real-time student learns from those labels and from the features
themselves. Part of the way through, the two label the pool again together, and the student finishes on that.
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import TypeVar

import numpy as np

from trocar.core.arrays import Bools, Floats, Picture, Size
from trocar.core.frames import FrameLabels
from trocar.models.export import write_onnx
from trocar.models.network import Network
from trocar.models.pretrained import LICENCE
from trocar.models.student import Student
from trocar.models.teacher import Teacher
from trocar.models.weights import save_network
from trocar.project.frames import LabelledFrame
from trocar.runtime.proposals import Proposals
from trocar.training.crops import crop_samples
from trocar.training.datasets import feature_samples, picture_samples, teachers_proposals
from trocar.training.distillation import DistillationHead, FeaturePca
from trocar.training.pseudo_labels.constraints import instance_limits, pseudo_label
from trocar.training.pseudo_labels.fusion import fuse
from trocar.training.pseudo_labels.propagation import propagate
from trocar.training.samples import Sample
from trocar.training.student import fit_student
from trocar.training.task import Outcome, Task, boxed_among
from trocar.training.teacher import fit_teacher

T = TypeVar("T")

_TEACHER_FRAMES = 500  # of the boxed ones, since each costs features and the head is small
_TEACHER_STEPS = 700  # and as many views
_STUDENT_STEPS = (600, 2400)
_STEPS_PER_FRAME = 2.4
_DIGEST_FRAMES = 100
_FIRST_ROUND = 1 / 3  # of the student's steps


def train_default(task: Task) -> Outcome:
    network, steps = _Stages(task).train()
    save_network(network, task.out)
    if isinstance(network, Student):
        write_onnx(network, task.out)
    return Outcome(network.architecture, steps, LICENCE)


def fitted_teacher(
    task: Task, unfinished: Sequence[LabelledFrame], steps: int, quick: bool = False
) -> tuple[Teacher, dict[LabelledFrame, Sample[Floats]]]:
    """It learns from the boxes, and from the tags on `unfinished`, whose features come back with it.

    A `quick` one does without views of the boxed frames.
    """
    teacher = Teacher(task.classes, task.plan.teacher_size, pretrained=True, boxes=task.plan.boxes)
    teacher = task.run.device.place(teacher).eval()
    boxed = task.boxed[:: math.ceil(len(task.boxed) / _TEACHER_FRAMES)]
    wanted = {*boxed, *unfinished}
    samples = feature_samples(task.project, teacher, [each for each in task.pool if each in wanted], task.run)
    tagged = [samples[each] for each in unfinished if each in samples and each.known.is_tagged]
    views = []
    if not quick:
        pictures = boxed_among(picture_samples(teacher, boxed, task.run))
        views = crop_samples(teacher, pictures, min(steps, _TEACHER_STEPS), task.run)
    fit_teacher(teacher, boxed_among(samples), tagged, steps, task.run, views=views)
    return teacher, samples


class _Stages:
    def __init__(self, task: Task) -> None:
        self.task, self.pool, self.classes, self.run = task, task.pool, task.classes, task.run
        self.settings, self.plan, self.boxed, self.unfinished = task.settings, task.plan, task.boxed, task.unfinished
        self.carried: Mapping[LabelledFrame, FrameLabels] = {}
        self.limits = instance_limits((each.known for each in self.boxed), self.classes)

    def train(self) -> tuple[Network, int]:
        """The network that the settings ask for, and its number of steps."""
        if self.settings.recipe == "teacher":
            steps = self.settings.steps or _TEACHER_STEPS
            tagged = [each for each in self.unfinished if each.known.is_tagged]
            return fitted_teacher(self.task, tagged, steps)[0], steps
        steps = self.settings.steps or int(np.clip(_STEPS_PER_FRAME * len(self.pool), *_STUDENT_STEPS))
        return self._student(steps), steps

    def _student(self, steps: int) -> Student:
        # Built first, so that missing weights stop the run at once and not after the teacher's minutes.
        student = Student(self.classes, self.plan.size, self.plan.stride, pretrained=True, boxes=self.plan.boxes)
        student = self.run.device.place(student)
        distillation_head = self.run.device.place(DistillationHead(student.width))
        teachers, hints = self._teachers_opinion(min(steps // 2, _TEACHER_STEPS))
        pictures = picture_samples(student, self.pool, self.run)
        samples = {each: replace(sample, hints=hints.get(each)) for each, sample in pictures.items()}
        if self.unfinished:
            self.carried = propagate(self.pool, self.run.progress)
            first = math.ceil(_FIRST_ROUND * steps)
            labels = {each: self._label(each, found, self.plan.teacher_sees) for each, found in teachers.items()}
            self._fit(student, distillation_head, samples, {**self.carried, **labels}, first, "first student")
            labels, steps = dict(self._joint_labels(student, samples, teachers)), steps - first
        else:
            labels = {}
        self._fit(student, distillation_head, samples, labels, steps, "student")
        return student

    def _teachers_opinion(self, steps: int) -> tuple[dict[LabelledFrame, Proposals], dict[LabelledFrame, Floats]]:
        """Its proposals on the unfinished frames, and hints for all that it has seen."""
        if not self.unfinished or not self.plan.teacher_sees.any():
            return {}, {}
        teacher, samples = fitted_teacher(self.task, self.unfinished, steps)
        asked = self._unfinished(samples, "Labelling with the teacher")
        proposals = {each: found for each, _, found in teachers_proposals(teacher, asked, self.run.device)}
        digest = FeaturePca.of(
            [each.load() for each in [*samples.values()][:: math.ceil(len(samples) / _DIGEST_FRAMES)]]
        )
        return proposals, {each: digest(sample.load()) for each, sample in samples.items()}

    def _joint_labels(
        self,
        student: Student,
        samples: Mapping[LabelledFrame, Sample[Picture]],
        teachers: Mapping[LabelledFrame, Proposals],
    ) -> Iterator[tuple[LabelledFrame, FrameLabels]]:
        for each, sample in self._unfinished(samples, "Labelling with both"):
            picture = sample.load()
            found = student.propose([picture], self.run.device)[0].resized(Size.of(picture), sample.size)
            if each in teachers:
                found = fuse(teachers[each], found, self.plan.teacher_sees / 2)
            yield each, self._label(each, found, np.ones(self.classes, np.bool_))

    def _label(self, example: LabelledFrame, found: Proposals, trusted: Bools) -> FrameLabels:
        return pseudo_label(found, self.carried.get(example, example.known), self.limits, trusted)

    def _unfinished(self, samples: Mapping[LabelledFrame, T], description: str) -> Iterator[tuple[LabelledFrame, T]]:
        readable = [(each, samples[each]) for each in self.unfinished if each in samples]
        yield from self.run.progress(readable, description, len(readable))

    def _fit(
        self,
        student: Student,
        distillation_head: DistillationHead,
        samples: Mapping[LabelledFrame, Sample[Picture]],
        labels: Mapping[LabelledFrame, FrameLabels],
        steps: int,
        stage: str,
    ) -> None:
        taught = {each: replace(sample, known=labels.get(each, each.known)) for each, sample in samples.items()}
        pseudo = [sample for each, sample in taught.items() if each in labels and not each.known.boxed.any()]
        fit_student(student, distillation_head, boxed_among(taught), pseudo, steps, self.run, stage)
