"""Frames made ready for many visits: the teacher's features on disk, the student's pictures in memory."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

import cv2
import numpy as np
import torch

from trocar.core.arrays import Floats, Picture, Size
from trocar.media.writing import encode_jpeg
from trocar.models.loop import Run
from trocar.models.network import Network
from trocar.models.teacher import Teacher
from trocar.models.teaching import Lesson
from trocar.project.cache import CachedArray
from trocar.runtime.preprocess import input_size, resize
from trocar.workflows.examples import Example, decode

_HEADROOM = 1.25  # so that zooming in shows detail and not only blur
_JPEG_QUALITY = 95


def feature_lessons(
    project: Path, teacher: Teacher, examples: Sequence[Example], run: Run
) -> dict[Example, Lesson[Floats]]:
    """Each frame's features are saved as they are computed, so an interrupted run loses none."""
    cache = {each: CachedArray.at(project, teacher.features_key, each.pictures_key, each.frame) for each in examples}
    missing = [each for each in examples if not cache[each].exists()]
    for each, picture in run.progress(decode(missing), "Computing features", len(missing)):
        with torch.inference_mode(), run.device.autocast():
            cache[each].save(teacher.features(teacher.pixels([picture]))[0].half().contiguous().cpu().numpy())
    return {
        each: Lesson(cached.load, each.source.size(each.frame), each.known)
        for each, cached in cache.items()
        if cached.exists()
    }


def picture_lessons(network: Network, examples: Sequence[Example], run: Run) -> dict[Example, Lesson[Picture]]:
    """Pictures are kept small and compressed, and never written to disk."""
    lessons = {}
    for each, picture in run.progress(decode(examples), "Reading pictures", len(examples)):
        size = Size.of(picture)
        kept = input_size(size, min(round(_HEADROOM * network.long_side), max(size)), 1)
        lessons[each] = Lesson(partial(_decoded, encode_jpeg(resize(picture, kept), _JPEG_QUALITY)), size, each.known)
    return lessons


def _decoded(jpeg: bytes) -> Picture:
    return np.asarray(cv2.imdecode(np.frombuffer(jpeg, np.uint8), cv2.IMREAD_COLOR_RGB), np.uint8)
