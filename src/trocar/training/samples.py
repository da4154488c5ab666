"""Frames as a training step reads them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

import cv2
import numpy as np

from trocar.core.arrays import Floats, Picture, Size
from trocar.core.frames import FrameLabels
from trocar.core.progress import Progress
from trocar.media.writing import encode_jpeg
from trocar.models.network import Network
from trocar.project.frames import LabelledFrame, decode
from trocar.runtime.preprocess import input_size, resize
from trocar.training.augmentation import RandomAffine, colour_jitter
from trocar.training.config import AugmentationConfig

_HEADROOM = 1.5  # so that zooming in shows detail and not only blur
_JPEG_QUALITY = 95


@dataclass(frozen=True)
class Sample[T]:
    """A frame's features or picture, loaded only when it joins a batch, and its labels on a picture of `size`."""

    load: Callable[[], T]
    size: Size
    known: FrameLabels
    distilled: Floats | None = None
    """The teacher's features for the student to predict, H×W×channels."""


def picture_samples(
    frames: Sequence[LabelledFrame], long_side: int, progress: Progress
) -> dict[LabelledFrame, Sample[Picture]]:
    """For a network of that input size. Pictures are kept small and compressed, and never written to disk."""
    samples = {}
    for each, picture in progress(decode(frames), "Reading pictures", len(frames)):
        size = Size.of(picture)
        kept = input_size(size, min(round(_HEADROOM * long_side), max(size)), 1)
        samples[each] = Sample(partial(_decoded, encode_jpeg(resize(picture, kept), _JPEG_QUALITY)), size, each.known)
    return samples


def sample_batch[T](samples: Sequence[Sample[T]], count: int, rng: np.random.Generator) -> list[Sample[T]]:
    return [samples[row] for row in rng.integers(len(samples), size=count)] if samples else []


def augmented_crop(
    sample: Sample[Picture], network: Network, crop: Size, config: AugmentationConfig, rng: np.random.Generator
) -> tuple[Picture, FrameLabels, RandomAffine]:
    """A random crop at about the scale at which the network sees the whole picture."""
    picture, seen = sample.load(), network.input_size(sample.size)
    boxes = sample.known.boxes.resized(sample.size, Size.of(picture))
    affine = RandomAffine.draw(Size.of(picture), boxes, seen, crop, config, rng)
    known = replace(sample.known, boxes=affine.boxes(boxes, config.min_visible, network.keypoints))
    return colour_jitter(affine.picture(picture), config, rng), known, affine


def _decoded(jpeg: bytes) -> Picture:
    return np.asarray(cv2.imdecode(np.frombuffer(jpeg, np.uint8), cv2.IMREAD_COLOR_RGB), np.uint8)
