"""What a training step shows each detector, and what it costs it to be wrong."""

import math
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Generic, TypeAlias, TypeVar

import numpy as np
import torch
from torch import Tensor

from trocar.core.arrays import Floats, Picture, Size
from trocar.core.boxes import Boxes
from trocar.core.frames import Knowledge
from trocar.losses.detection import detection_loss
from trocar.losses.mil import mil_loss
from trocar.losses.targets import Targets, build_targets
from trocar.models.augment import mirrored, plain_view, random_view, side_by_side
from trocar.models.faster_rcnn import FasterRcnn
from trocar.models.head import Cells
from trocar.models.loop import Run, fit
from trocar.models.student import Student
from trocar.models.teacher import Teacher

T = TypeVar("T")
_Maps: TypeAlias = tuple[Floats, list[Knowledge], Size]

TEACHER_STEPS = 400
_TEACHER_BATCH = 8  # boxed frames, and as many tagged ones
_MIL_WEIGHT = 0.5
_STUDENT_PIXELS = 16 * 384 * 224  # a step, whatever the size of a window
_LARGEST_WINDOW = Size(448, 320)
_BOXED_SHARE = 0.25
_HALVED_SHARE = 0.75


@dataclass(frozen=True)
class Lesson(Generic[T]):
    """A frame's features or picture, loaded only when drawn, and its labels on a picture of `size`."""

    load: Callable[[], T]
    size: Size
    known: Knowledge


def fit_teacher(
    teacher: Teacher,
    boxed: Sequence[Lesson[Floats]],
    tagged: Sequence[Lesson[Floats]],
    steps: int,
    run: Run,
    stage: str = "teacher",
) -> None:
    """Teach the head where things are from boxes, and what they are from tags as well."""

    def box_loss(cells: Cells, known: list[Knowledge], seen: Size) -> Tensor:
        return detection_loss(*cells, build_targets(known, seen, teacher.stride, run.device.name))

    def tag_loss(cells: Cells, known: list[Knowledge], seen: Size) -> Tensor:
        tags = torch.from_numpy(np.stack([frame.tags for frame in known])).to(run.device.name)
        return _MIL_WEIGHT * mil_loss(cells.logits, tags)

    def draw(rng: np.random.Generator, _: int) -> list[list[_Maps]]:
        return [_feature_batches(teacher, _draw(lessons, _TEACHER_BATCH, rng), rng) for lessons in (boxed, tagged)]

    def loss(drawn: list[list[_Maps]]) -> Tensor:
        terms = [
            term(teacher.from_features(torch.from_numpy(features).to(run.device.name)), known, seen) * len(known)
            for batches, term in zip(drawn, (box_loss, tag_loss), strict=True)
            for features, known, seen in batches
        ]
        return torch.stack(terms).sum() / _TEACHER_BATCH

    fit(run, stage, {teacher.head.train(): 3e-3}, steps, draw, loss)
    teacher.eval()


def fit_student(
    student: Student,
    boxed: Sequence[Lesson[Picture]],
    pseudo: Sequence[Lesson[Picture]],
    steps: int,
    run: Run,
    stage: str,
) -> None:
    """Train end to end on random views. Boxed frames keep their share of each step however few they are."""
    sizes = [student.input_size(lesson.size) for lesson in boxed]
    usual = Size(*np.quantile(sizes, 0.5, axis=0, method="lower").tolist())
    window = Size(*map(min, usual, _LARGEST_WINDOW))
    batch = min(16, _STUDENT_PIXELS // (window.width * window.height))
    is_cropped = 2 * math.prod(window) < math.prod(usual)  # then it seeks out objects already
    boxed_share = max(_BOXED_SHARE, len(boxed) / (len(boxed) + len(pseudo)))

    def view(size: Size, rng: np.random.Generator) -> tuple[Picture, Knowledge]:
        [lesson] = _draw(boxed if rng.random() < boxed_share else pseudo, 1, rng)
        picture = lesson.load()
        boxes = lesson.known.boxes.resized(lesson.size, Size.of(picture))
        picture, boxes = random_view(picture, boxes, student.input_size(lesson.size), size, rng)
        return picture, replace(lesson.known, boxes=boxes)

    def whole_or_halves(rng: np.random.Generator) -> tuple[Picture, Knowledge]:
        """Most of a frame is tissue. Two halves, each around an object, teach twice as much for the same cost."""
        if is_cropped or rng.random() > _HALVED_SHARE:
            return view(window, rng)
        left = round(window.width * rng.uniform(0.4, 0.6))
        return side_by_side(*(view(Size(width, window.height), rng) for width in (left, window.width - left)))

    def draw(rng: np.random.Generator, _: int) -> tuple[Picture, Targets]:
        views, known = zip(*(whole_or_halves(rng) for _ in range(batch)), strict=True)
        return np.stack(views), build_targets(known, window, student.stride, run.device.name)

    def loss(drawn: tuple[Picture, Targets]) -> Tensor:
        cells = student(torch.from_numpy(drawn[0]).to(run.device.name))
        return detection_loss(cells.logits, cells.xyxy, drawn[1])

    student.train()
    fit(run, stage, {student.stages: 1e-3, student.laterals: 3e-3, student.head: 3e-3}, steps, draw, loss)
    student.eval()


def fit_faster_rcnn(network: FasterRcnn, lessons: Sequence[Lesson[Picture]], steps: int, run: Run, stage: str) -> None:
    """Every frame counts alike, whoever boxed it."""
    scale, detector = network.scale, network.detector

    def draw(rng: np.random.Generator, _: int) -> tuple[Picture, list[Boxes]]:
        drawn = _draw(lessons, scale.batch, rng)
        window = Size(*np.max([network.input_size(lesson.size) for lesson in drawn], axis=0).tolist())
        views = []
        for lesson in drawn:
            seen = network.input_size(lesson.size)
            views.append(plain_view(lesson.load(), lesson.known.boxes.resized(lesson.size, seen), seen, window, rng))
        return np.stack([picture for picture, _ in views]), [boxes for _, boxes in views]

    def loss(drawn: tuple[Picture, list[Boxes]]) -> Tensor:
        return network.loss(torch.from_numpy(drawn[0]).to(run.device.name), drawn[1])

    rates = dict.fromkeys((detector.backbone.fpn, detector.rpn, detector.roi_heads), scale.rate)
    network.train()
    fit(run, stage, {detector.backbone.body: scale.backbone_rate} | rates, steps, draw, loss, scale.descent)
    network.eval()


def _draw(lessons: Sequence[Lesson[T]], count: int, rng: np.random.Generator) -> list[Lesson[T]]:
    return [lessons[row] for row in rng.integers(len(lessons), size=count)] if lessons else []


def _feature_batches(teacher: Teacher, lessons: Sequence[Lesson[Floats]], rng: np.random.Generator) -> list[_Maps]:
    """Videos of different shapes have feature maps that do not stack."""
    by_size = defaultdict(list)
    for lesson in lessons:
        seen = teacher.input_size(lesson.size)
        by_size[seen].append(_feature_view(lesson, seen, rng))
    return [
        (np.stack([each for each, _ in views]), [known for _, known in views], seen) for seen, views in by_size.items()
    ]


def _feature_view(lesson: Lesson[Floats], seen: Size, rng: np.random.Generator) -> tuple[Floats, Knowledge]:
    """Mirroring the map is the one augmentation that cached features allow."""
    features, boxes = lesson.load(), lesson.known.boxes.resized(lesson.size, seen)
    if rng.random() < 0.5:
        features, boxes = features[:, ::-1], mirrored(boxes, seen.width)
    return features, replace(lesson.known, boxes=boxes)
