"""Frames made ready for many visits: the teacher's features on disk, the student's pictures in memory."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import groupby
from pathlib import Path

import cv2
import numpy as np

from trocar.core.arrays import Floats, Picture, Size
from trocar.core.parallel import chunks, parallel_map
from trocar.media.writing import encode_jpeg
from trocar.models.device import Device
from trocar.models.network import Network
from trocar.models.teacher import Teacher
from trocar.project.cache import CachedArray
from trocar.project.frames import LabelledFrame, decode
from trocar.runtime.preprocess import input_size, resize
from trocar.runtime.proposals import Proposals
from trocar.training.loop import Run
from trocar.training.samples import Sample

_CHUNK = 16
_ASKED_AT_ONCE = 4  # larger batches are hardly quicker, and leave larger holes in the heap
_HEADROOM = 1.5  # so that zooming in shows detail and not only blur
_JPEG_QUALITY = 95


def feature_samples(
    project: Path, teacher: Teacher, examples: Sequence[LabelledFrame], run: Run
) -> dict[LabelledFrame, Sample[Floats]]:
    """Features are saved as they are computed, so an interrupted run loses only seconds."""
    cache = {each: CachedArray.at(project, teacher.features_key, each.pictures_key, each.frame) for each in examples}
    missing = [each for each in examples if not cache[each].exists()]
    jobs = list(chunks(missing, _CHUNK))
    results = zip(jobs, parallel_map(partial(_features, teacher), jobs, gpu=True), strict=True)
    computed = (pair for job, features in results for pair in zip(job, features, strict=True))
    for each, features in run.progress(computed, "Computing features", len(missing)):
        if features is not None:
            cache[each].save(features)
    return {
        each: Sample(cached.load, each.source.size(each.frame), each.known)
        for each, cached in cache.items()
        if cached.exists()
    }


def teachers_proposals(
    teacher: Teacher, samples: Iterable[tuple[LabelledFrame, Sample[Floats]]], device: Device
) -> Iterator[tuple[LabelledFrame, Floats, Proposals]]:
    """Each frame's features come along."""
    for size, alike in groupby(samples, lambda pair: pair[1].size):
        for batch in chunks(alike, _ASKED_AT_ONCE):
            features = np.stack([sample.load() for _, sample in batch])
            proposals = teacher.propose_from_features(features, size, device)
            yield from zip((each for each, _ in batch), features, proposals, strict=True)


def picture_samples(
    network: Network, examples: Sequence[LabelledFrame], run: Run
) -> dict[LabelledFrame, Sample[Picture]]:
    """Pictures are kept small and compressed, and never written to disk."""
    samples = {}
    for each, picture in run.progress(decode(examples), "Reading pictures", len(examples)):
        size = Size.of(picture)
        kept = input_size(size, min(round(_HEADROOM * network.long_side), max(size)), 1)
        samples[each] = Sample(partial(_decoded, encode_jpeg(resize(picture, kept), _JPEG_QUALITY)), size, each.known)
    return samples


def _features(teacher: Teacher, examples: Sequence[LabelledFrame]) -> list[Floats | None]:
    """None for a frame that cannot be read."""
    device = Device.best()
    teacher.to(device.name)
    found: dict[LabelledFrame, Floats] = {}
    for _, alike in groupby(decode(examples), lambda pair: pair[1].shape):
        batch, pictures = zip(*alike, strict=True)
        found |= zip(batch, teacher.stored_features(teacher.pixels(pictures), device), strict=True)
    return [found.get(each) for each in examples]


def _decoded(jpeg: bytes) -> Picture:
    return np.asarray(cv2.imdecode(np.frombuffer(jpeg, np.uint8), cv2.IMREAD_COLOR_RGB), np.uint8)
