"""A frame as training draws it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Generic, TypeVar

import numpy as np

from trocar.core.arrays import Floats, Picture, Size
from trocar.core.frames import FrameLabels
from trocar.training.augmentation import RandomAffine, colour_jitter

T = TypeVar("T")


@dataclass(frozen=True)
class Sample(Generic[T]):
    """A frame's features or picture, loaded only when drawn, and its labels on a picture of `size`."""

    load: Callable[[], T]
    size: Size
    known: FrameLabels
    hints: Floats | None = None
    """What the teacher's backbone sees in each part of the picture, H×W×channels."""


def sample_batch(samples: Sequence[Sample[T]], count: int, rng: np.random.Generator) -> list[Sample[T]]:
    return [samples[row] for row in rng.integers(len(samples), size=count)] if samples else []


def augmented_crop(
    sample: Sample[Picture], seen: Size, window: Size, rng: np.random.Generator
) -> tuple[Picture, FrameLabels, RandomAffine]:
    """A warped and colour-jittered window on a picture that the network would see at size `seen`."""
    picture = sample.load()
    boxes = sample.known.boxes.resized(sample.size, Size.of(picture))
    warp = RandomAffine.random(Size.of(picture), boxes, seen, window, rng)
    return colour_jitter(warp.picture(picture), rng), replace(sample.known, boxes=warp.boxes(boxes)), warp
