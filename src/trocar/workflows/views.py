"""Features of random views of the boxed frames: the augmentation that a frozen backbone's cache cannot give."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import torch

from trocar.core.arrays import Floats, Picture, Size
from trocar.media.atomic import replacing
from trocar.models.augment import Warp, relit
from trocar.models.loop import Run
from trocar.models.teacher import Teacher
from trocar.models.teaching.lesson import Lesson


def view_lessons(teacher: Teacher, boxed: Sequence[Lesson[Picture]], count: int, run: Run) -> list[Lesson[Floats]]:
    """Squares around the objects, which cost half a frame each. They are kept beside the run's checkpoints."""
    order, lessons = np.random.default_rng(run.seed).permutation(len(boxed)), []
    for number in run.progress(range(count), "Computing features of views", count):
        lesson, rng = boxed[order[number % len(boxed)]], np.random.default_rng([run.seed, number])
        picture, seen = lesson.load(), teacher.input_size(lesson.size)
        boxes = lesson.known.boxes.resized(lesson.size, Size.of(picture))
        warp = Warp.random(Size.of(picture), boxes, seen, Size(min(seen), min(seen)), rng)
        if not (file := run.folder / f"view-{number}.npy").exists():
            pixels = torch.from_numpy(relit(warp.picture(picture), rng))[None]
            with replacing(file) as scratch:
                np.save(scratch, teacher.stored_features(pixels, run.device)[0])
        lessons.append(Lesson(partial(np.load, file), warp.window, replace(lesson.known, boxes=warp.boxes(boxes))))
    return lessons
