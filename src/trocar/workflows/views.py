"""Features of random views of the boxed frames: the augmentation that a frozen backbone's cache cannot give."""

from collections.abc import Sequence
from functools import partial

import numpy as np
import torch

from trocar.core.arrays import Floats, Picture, Size
from trocar.media.atomic import replacing
from trocar.models.loop import Run
from trocar.models.teacher import Teacher
from trocar.models.teaching.lesson import Lesson, random_view


def view_lessons(teacher: Teacher, boxed: Sequence[Lesson[Picture]], count: int, run: Run) -> list[Lesson[Floats]]:
    """Squares around the objects, which cost half a frame each. They are kept beside the run's checkpoints."""
    order, lessons = np.random.default_rng(run.seed).permutation(len(boxed)), []
    for number in run.progress(range(count), "Computing features of views", count):
        lesson, rng = boxed[order[number % len(boxed)]], np.random.default_rng([run.seed, number])
        seen = teacher.input_size(lesson.size)
        picture, known, warp = random_view(lesson, seen, Size(min(seen), min(seen)), rng)
        if not (file := run.folder / f"view-{number}.npy").exists():
            with replacing(file) as scratch:
                np.save(scratch, teacher.stored_features(torch.from_numpy(picture)[None], run.device)[0])
        lessons.append(Lesson(partial(np.load, file), warp.window, known))
    return lessons
