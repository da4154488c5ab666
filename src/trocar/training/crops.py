"""Features of random views of the boxed frames: the augmentation that a frozen backbone's cache cannot give."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch

from trocar.core.arrays import Floats, Picture, Size
from trocar.core.frames import FrameLabels
from trocar.core.parallel import chunks
from trocar.media.atomic import replacing
from trocar.models.teacher import Teacher
from trocar.training.loop import Run
from trocar.training.samples import Sample, augmented_crop

_BATCH = 16


class _View(NamedTuple):
    picture: Picture
    known: FrameLabels
    file: Path


def crop_samples(teacher: Teacher, boxed: Sequence[Sample[Picture]], count: int, run: Run) -> list[Sample[Floats]]:
    """Each is as large as a frame, so that large objects show whole. They are kept beside the run's checkpoints."""
    views, samples = run.progress(_views(teacher, boxed, count, run), "Computing features of views", count), []
    for size, alike in groupby(views, lambda view: Size.of(view.picture)):
        for batch in chunks(alike, _BATCH):
            if not batch[-1].file.exists():
                _save_features(teacher, batch, run)
            samples += [Sample(partial(np.load, view.file), size, view.known) for view in batch]
    return samples


def _views(teacher: Teacher, boxed: Sequence[Sample[Picture]], count: int, run: Run) -> Iterator[_View]:
    order = np.random.default_rng(run.seed).permutation(len(boxed))
    for number in range(count):
        sample, rng = boxed[order[number % len(boxed)]], np.random.default_rng([run.seed, number])
        seen = teacher.input_size(sample.size)
        picture, known, _ = augmented_crop(sample, seen, seen, rng)
        yield _View(picture, known, run.folder / f"view-{number}.npy")


def _save_features(teacher: Teacher, views: Sequence[_View], run: Run) -> None:
    pixels = torch.from_numpy(np.stack([view.picture for view in views]))
    for view, features in zip(views, teacher.stored_features(pixels, run.device), strict=True):
        with replacing(view.file) as scratch:
            np.save(scratch, features)
