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
from trocar.core.frames import Knowledge
from trocar.models.export import write_onnx
from trocar.models.hints import Digest, Imitator
from trocar.models.network import Network
from trocar.models.pretrained import LICENCE
from trocar.models.student import Student
from trocar.models.teacher import Teacher
from trocar.models.teaching.lesson import Lesson
from trocar.models.teaching.student import fit_student
from trocar.models.teaching.teacher import fit_teacher
from trocar.models.trained import save_network
from trocar.runtime.proposals import Proposals
from trocar.weak.constraints import instance_limits, pseudo_label
from trocar.weak.fusion import fuse
from trocar.workflows.examples import Example
from trocar.workflows.lessons import feature_lessons, picture_lessons, teachers_proposals
from trocar.workflows.propagation import propagate
from trocar.workflows.recipes.task import Outcome, Task, boxed_among
from trocar.workflows.views import view_lessons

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
    task: Task, unfinished: Sequence[Example], steps: int, quick: bool = False
) -> tuple[Teacher, dict[Example, Lesson[Floats]]]:
    """It learns from the boxes, and from the tags on `unfinished`, whose features come back with it.

    A `quick` one does without views of the boxed frames.
    """
    teacher = Teacher(task.classes, task.plan.teacher_size, pretrained=True, boxes=task.plan.boxes)
    teacher = task.run.device.place(teacher).eval()
    boxed = task.boxed[:: math.ceil(len(task.boxed) / _TEACHER_FRAMES)]
    wanted = {*boxed, *unfinished}
    lessons = feature_lessons(task.project, teacher, [each for each in task.pool if each in wanted], task.run)
    tagged = [lessons[each] for each in unfinished if each in lessons and each.known.is_tagged]
    views = []
    if not quick:
        pictures = boxed_among(picture_lessons(teacher, boxed, task.run))
        views = view_lessons(teacher, pictures, min(steps, _TEACHER_STEPS), task.run)
    fit_teacher(teacher, boxed_among(lessons), tagged, steps, task.run, views=views)
    return teacher, lessons


class _Stages:
    def __init__(self, task: Task) -> None:
        self.task, self.pool, self.classes, self.run = task, task.pool, task.classes, task.run
        self.settings, self.plan, self.boxed, self.unfinished = task.settings, task.plan, task.boxed, task.unfinished
        self.carried: Mapping[Example, Knowledge] = {}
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
        imitator = self.run.device.place(Imitator(student.width))
        teachers, hints = self._teachers_opinion(min(steps // 2, _TEACHER_STEPS))
        pictures = picture_lessons(student, self.pool, self.run)
        lessons = {each: replace(lesson, hints=hints.get(each)) for each, lesson in pictures.items()}
        if self.unfinished:
            self.carried = propagate(self.pool, self.run.progress)
            first = math.ceil(_FIRST_ROUND * steps)
            labels = {each: self._label(each, found, self.plan.teacher_sees) for each, found in teachers.items()}
            self._fit(student, imitator, lessons, {**self.carried, **labels}, first, "first student")
            labels, steps = dict(self._joint_labels(student, lessons, teachers)), steps - first
        else:
            labels = {}
        self._fit(student, imitator, lessons, labels, steps, "student")
        return student

    def _teachers_opinion(self, steps: int) -> tuple[dict[Example, Proposals], dict[Example, Floats]]:
        """Its proposals on the unfinished frames, and hints for all that it has seen."""
        if not self.unfinished or not self.plan.teacher_sees.any():
            return {}, {}
        teacher, lessons = fitted_teacher(self.task, self.unfinished, steps)
        asked = self._unfinished(lessons, "Labelling with the teacher")
        proposals = {each: found for each, _, found in teachers_proposals(teacher, asked, self.run.device)}
        digest = Digest.of([each.load() for each in [*lessons.values()][:: math.ceil(len(lessons) / _DIGEST_FRAMES)]])
        return proposals, {each: digest(lesson.load()) for each, lesson in lessons.items()}

    def _joint_labels(
        self, student: Student, lessons: Mapping[Example, Lesson[Picture]], teachers: Mapping[Example, Proposals]
    ) -> Iterator[tuple[Example, Knowledge]]:
        for each, lesson in self._unfinished(lessons, "Labelling with both"):
            picture = lesson.load()
            found = student.propose([picture], self.run.device)[0].resized(Size.of(picture), lesson.size)
            if each in teachers:
                found = fuse(teachers[each], found, self.plan.teacher_sees / 2)
            yield each, self._label(each, found, np.ones(self.classes, np.bool_))

    def _label(self, example: Example, found: Proposals, trusted: Bools) -> Knowledge:
        return pseudo_label(found, self.carried.get(example, example.known), self.limits, trusted)

    def _unfinished(self, lessons: Mapping[Example, T], description: str) -> Iterator[tuple[Example, T]]:
        readable = [(each, lessons[each]) for each in self.unfinished if each in lessons]
        yield from self.run.progress(readable, description, len(readable))

    def _fit(
        self,
        student: Student,
        imitator: Imitator,
        lessons: Mapping[Example, Lesson[Picture]],
        labels: Mapping[Example, Knowledge],
        steps: int,
        stage: str,
    ) -> None:
        taught = {each: replace(lesson, known=labels.get(each, each.known)) for each, lesson in lessons.items()}
        pseudo = [lesson for each, lesson in taught.items() if each in labels and not each.known.boxed.any()]
        fit_student(student, imitator, boxed_among(taught), pseudo, steps, self.run, stage)
