"""A frame as training draws it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Generic, TypeVar

import numpy as np

from trocar.core.arrays import Floats, Picture, Size
from trocar.core.frames import Knowledge
from trocar.models.augment import Warp, relit

T = TypeVar("T")


@dataclass(frozen=True)
class Lesson(Generic[T]):
    """A frame's features or picture, loaded only when drawn, and its labels on a picture of `size`."""

    load: Callable[[], T]
    size: Size
    known: Knowledge
    hints: Floats | None = None
    """What the teacher's backbone sees in each part of the picture, H×W×channels."""


def draw_lessons(lessons: Sequence[Lesson[T]], count: int, rng: np.random.Generator) -> list[Lesson[T]]:
    return [lessons[row] for row in rng.integers(len(lessons), size=count)] if lessons else []


def random_view(
    lesson: Lesson[Picture], seen: Size, window: Size, rng: np.random.Generator
) -> tuple[Picture, Knowledge, Warp]:
    """A warped and relit window on a picture that the network would see at size `seen`."""
    picture = lesson.load()
    boxes = lesson.known.boxes.resized(lesson.size, Size.of(picture))
    warp = Warp.random(Size.of(picture), boxes, seen, window, rng)
    return relit(warp.picture(picture), rng), replace(lesson.known, boxes=warp.boxes(boxes)), warp
