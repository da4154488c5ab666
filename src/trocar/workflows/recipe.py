"""The default recipe: a teacher on cached features labels the pool, and a real-time student learns from that."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

import numpy as np
import torch

from trocar.core.arrays import Floats, Picture
from trocar.core.errors import MediaError
from trocar.core.frames import Knowledge
from trocar.core.tags import UNKNOWN
from trocar.models.loop import Run
from trocar.models.network import Network, to_proposals
from trocar.models.plan import Plan
from trocar.models.student import Student
from trocar.models.teacher import Teacher
from trocar.models.teaching import Lesson, fit_student, fit_teacher
from trocar.runtime.proposals import Proposals
from trocar.weak.constraints import instance_limits, pseudo_label
from trocar.workflows.examples import Example
from trocar.workflows.lessons import feature_lessons, picture_lessons
from trocar.workflows.settings import Settings

L = TypeVar("L")

_TEACHER_STEPS = 400
_TEACHER_FRAMES = 500  # of the boxed ones: its small head gains little from more
_STUDENT_STEPS = (600, 2000)
_STEPS_PER_FRAME = 1.2


class DefaultRecipe:
    def __init__(
        self, project: Path, pool: Sequence[Example], classes: Sequence[str], settings: Settings, run: Run
    ) -> None:
        self.project, self.pool, self.classes, self.settings, self.run = project, pool, len(classes), settings, run
        self.boxed = [each for each in pool if each.known.boxed.any()]
        self.unfinished = [each for each in pool if not each.known.boxed.all()]
        self.limits = instance_limits((each.known for each in self.boxed), self.classes)
        boxes = [(each.known.boxes, each.source.size(each.frame)) for each in self.boxed]
        self.plan = Plan.for_boxes(boxes, self.classes, settings.size)

    def train(self) -> tuple[Network, int]:
        """The network that the settings ask for, and its number of steps."""
        if self.settings.recipe == "teacher":
            steps = self.settings.steps or _TEACHER_STEPS
            tagged = [each for each in self.unfinished if (each.known.tags != UNKNOWN).any()]
            return self._teach(tagged, steps)[0], steps
        steps = self.settings.steps or int(np.clip(_STEPS_PER_FRAME * len(self.pool), *_STUDENT_STEPS))
        return self._student(steps), steps

    def _student(self, steps: int) -> Student:
        # Built first, so that missing weights stop the run at once and not after the teacher's minutes.
        student = self.run.device.place(Student(self.classes, self.plan.size, self.plan.stride, pretrained=True))
        proposals = self._teachers_proposals(min(steps, _TEACHER_STEPS))
        lessons = picture_lessons(student, self.pool, self.run)
        labels = {
            each: pseudo_label(found, each.known, self.limits, self.plan.teacher_sees)
            for each, found in proposals.items()
        }
        self._fit(student, lessons, labels, steps, "student")
        return student

    def _fit(
        self,
        student: Student,
        lessons: Mapping[Example, Lesson[Picture]],
        labels: Mapping[Example, Knowledge],
        steps: int,
        stage: str,
    ) -> None:
        taught = {each: replace(lesson, known=labels.get(each, each.known)) for each, lesson in lessons.items()}
        boxed = [lesson for each, lesson in taught.items() if each.known.boxed.any()]
        pseudo = [lesson for each, lesson in taught.items() if each in labels and not each.known.boxed.any()]
        fit_student(student, _readable(boxed), pseudo, steps, self.run, stage)

    def _teach(self, unboxed: Sequence[Example], steps: int) -> tuple[Teacher, dict[Example, Lesson[Floats]]]:
        teacher = self.run.device.place(Teacher(self.classes, self.plan.teacher_size, pretrained=True)).eval()
        sample = self.boxed[:: -(-len(self.boxed) // _TEACHER_FRAMES)]
        wanted = {*sample, *unboxed}
        lessons = feature_lessons(self.project, teacher, [each for each in self.pool if each in wanted], self.run)
        boxed = [lesson for each, lesson in lessons.items() if each.known.boxed.any()]
        tagged = [lessons[each] for each in unboxed if each in lessons and (each.known.tags != UNKNOWN).any()]
        fit_teacher(teacher, _readable(boxed), tagged, steps, self.run)
        return teacher, lessons

    def _teachers_proposals(self, steps: int) -> dict[Example, Proposals]:
        if not self.unfinished or not self.plan.teacher_sees.any():
            return {}
        teacher, lessons = self._teach(self.unfinished, steps)
        wanted = [each for each in self.unfinished if each in lessons]
        proposals = {}
        for each in self.run.progress(wanted, "Labelling with the teacher", len(wanted)):
            lesson = lessons[each]
            with torch.inference_mode(), self.run.device.autocast():
                cells = teacher.from_features(torch.from_numpy(lesson.load())[None].to(self.run.device.name))
            [proposals[each]] = to_proposals(cells, teacher.input_size(lesson.size), lesson.size)
        return proposals


def _readable(boxed: list[L]) -> list[L]:
    if not boxed:
        raise MediaError("None of the boxed frames can be read. Restore their files.")
    return boxed
