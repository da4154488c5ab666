"""Features of random views of the boxed frames: the augmentation that a frozen backbone's cache cannot give."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch

from trocar.core.arrays import Floats, Picture, Size
from trocar.core.frames import Knowledge
from trocar.core.spreading import chunks
from trocar.media.atomic import replacing
from trocar.models.loop import Run
from trocar.models.teacher import Teacher
from trocar.models.teaching.lesson import Lesson, random_view

_BATCH = 16


class _View(NamedTuple):
    picture: Picture
    known: Knowledge
    file: Path


def view_lessons(teacher: Teacher, boxed: Sequence[Lesson[Picture]], count: int, run: Run) -> list[Lesson[Floats]]:
    """Each is as large as a frame, so that large objects show whole. They are kept beside the run's checkpoints."""
    views, lessons = run.progress(_views(teacher, boxed, count, run), "Computing features of views", count), []
    for size, alike in groupby(views, lambda view: Size.of(view.picture)):
        for batch in chunks(alike, _BATCH):
            if not batch[-1].file.exists():
                _save_features(teacher, batch, run)
            lessons += [Lesson(partial(np.load, view.file), size, view.known) for view in batch]
    return lessons


def _views(teacher: Teacher, boxed: Sequence[Lesson[Picture]], count: int, run: Run) -> Iterator[_View]:
    order = np.random.default_rng(run.seed).permutation(len(boxed))
    for number in range(count):
        lesson, rng = boxed[order[number % len(boxed)]], np.random.default_rng([run.seed, number])
        seen = teacher.input_size(lesson.size)
        picture, known, _ = random_view(lesson, seen, seen, rng)
        yield _View(picture, known, run.folder / f"view-{number}.npy")


def _save_features(teacher: Teacher, views: Sequence[_View], run: Run) -> None:
    pixels = torch.from_numpy(np.stack([view.picture for view in views]))
    for view, features in zip(views, teacher.stored_features(pixels, run.device), strict=True):
        with replacing(view.file) as scratch:
            np.save(scratch, features)
