"""The frozen backbone's features, computed once and kept on disk: of whole frames, and of augmented crops."""

from collections.abc import Iterable, Iterator, Sequence
from copy import deepcopy
from functools import partial
from itertools import groupby
from operator import attrgetter
from pathlib import Path

import numpy as np
import torch

from trocar.core.arrays import Floats, Picture, Size
from trocar.core.boxes import Boxes
from trocar.core.detector import SCORING_FLOOR
from trocar.core.frames import FrameLabels
from trocar.core.parallel import chunks, is_distributed, parallel_map
from trocar.core.progress import Progress
from trocar.media.atomic import replacing
from trocar.models.device import Device
from trocar.models.teacher import Teacher
from trocar.project.cache import CachedArray
from trocar.project.frames import LabelledFrame, decode
from trocar.runtime.proposals import Proposals
from trocar.training.config import RecipeConfig
from trocar.training.run import Run
from trocar.training.samples import Sample, augmented_crop

_BACKBONE_BATCH = 16
_HEAD_BATCH = 4  # larger batches are hardly quicker, and leave larger holes in the heap


def feature_samples(
    project: Path, teacher: Teacher, frames: Sequence[LabelledFrame], progress: Progress
) -> dict[LabelledFrame, Sample[Floats]]:
    """Features are cached as they are computed, so an interrupted run loses only seconds."""
    if is_distributed():  # the workers may have another device than this machine, and so another precision
        teacher = deepcopy(teacher).cpu()
    [key] = parallel_map(attrgetter("features_key"), [teacher], gpu=True)
    cache = {each: CachedArray.at(project, key, each.pictures_key, each.frame) for each in frames}
    missing = [each for each in frames if not cache[each].exists()]
    jobs = list(chunks(missing, _BACKBONE_BATCH))
    results = zip(jobs, parallel_map(partial(_features, teacher), jobs, gpu=True), strict=True)
    computed = (pair for job, features in results for pair in zip(job, features, strict=True))
    for each, features in progress(computed, "Computing features", len(missing)):
        if features is not None:
            cache[each].save(features)
    return {
        each: Sample(cached.load, each.source.size(each.frame), each.known)
        for each, cached in cache.items()
        if cached.exists()
    }


def crop_samples(
    teacher: Teacher, boxed: Sequence[Sample[Picture]], config: RecipeConfig, run: Run
) -> list[Sample[Floats]]:
    """Each crop is as large as a frame, so that large objects show whole. They are kept with the run's checkpoints."""
    order, count, samples = np.random.default_rng(run.seed).permutation(len(boxed)), config.teacher.crops, []

    def crop(number: int) -> tuple[Picture, FrameLabels, Path]:
        sample, rng = boxed[order[number % len(boxed)]], np.random.default_rng([run.seed, number])
        picture, known, _ = augmented_crop(sample, teacher, teacher.input_size(sample.size), config.augmentation, rng)
        return picture, known, run.folder / f"crop-{number}.npy"

    crops = run.progress(map(crop, range(count)), "Computing features of crops", count)
    for size, alike in groupby(crops, lambda each: Size.of(each[0])):
        for batch in chunks(alike, _BACKBONE_BATCH):
            pictures, _, files = zip(*batch, strict=True)
            if not files[-1].exists():
                computed = teacher.stored_features(torch.from_numpy(np.stack(pictures)), run.device)
                for file, features in zip(files, computed, strict=True):
                    with replacing(file) as scratch:
                        np.save(scratch, features)
            samples += [Sample(partial(np.load, file), size, known) for _, known, file in batch]
    return samples


def teacher_proposals(
    teacher: Teacher, samples: Iterable[tuple[LabelledFrame, Sample[Floats]]], device: Device
) -> Iterator[tuple[LabelledFrame, Floats, Proposals]]:
    """Each frame's features come along."""
    for size, alike in groupby(samples, lambda pair: pair[1].size):
        for batch in chunks(alike, _HEAD_BATCH):
            features = np.stack([sample.load() for _, sample in batch])
            proposals = teacher.propose_from_features(features, size, device)
            yield from zip((each for each, _ in batch), features, proposals, strict=True)


def teacher_detections(
    project: Path, teacher: Teacher, frames: Sequence[LabelledFrame], progress: Progress
) -> Iterator[tuple[LabelledFrame, Boxes]]:
    """To be scored. Teachers with one backbone share the cached features, so only the first is slow."""
    samples = feature_samples(project, teacher, frames, progress)
    for each, _, proposals in teacher_proposals(teacher, samples.items(), Device.best()):
        yield each, proposals.detections(SCORING_FLOOR)


def _features(teacher: Teacher, frames: Sequence[LabelledFrame]) -> list[Floats | None]:
    """None for a frame that cannot be read."""
    device = Device.best()
    teacher.to(device.name)
    found: dict[LabelledFrame, Floats] = {}
    for _, alike in groupby(decode(frames), lambda pair: pair[1].shape):
        batch, pictures = zip(*alike, strict=True)
        found |= zip(batch, teacher.stored_features(teacher.pixels(pictures), device), strict=True)
    return [found.get(each) for each in frames]
