"""What every recipe is given, and what it hands back."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple, TypeVar

from trocar.core.choices import Preset
from trocar.core.errors import MediaError
from trocar.project.frames import LabelledFrame
from trocar.runtime.card import Architecture
from trocar.training.input_config import InputConfig
from trocar.training.loop import Run
from trocar.training.options import TrainOptions
from trocar.training.papers.presets import PRESETS, FiveStageConfig

T = TypeVar("T")


@dataclass(frozen=True)
class Task:
    project: Path
    """Its cache holds the teacher's features."""
    pool: Sequence[LabelledFrame]
    classes: int
    settings: TrainOptions
    run: Run
    out: Path
    """An empty folder for the weights."""

    @cached_property
    def boxed(self) -> list[LabelledFrame]:
        return [each for each in self.pool if each.known.boxed.any()]

    @cached_property
    def unfinished(self) -> list[LabelledFrame]:
        """The frames on which some class is not boxed."""
        return [each for each in self.pool if not each.known.boxed.all()]

    @cached_property
    def plan(self) -> InputConfig:
        boxes = [(each.known.boxes, each.source.size(each.frame)) for each in self.boxed]
        return InputConfig.for_boxes(boxes, self.classes, self.settings.size)

    @property
    def preset(self) -> Preset:
        return self.settings.preset or ("paper" if self.run.device.name == "cuda" else "cpu")

    @property
    def scale(self) -> FiveStageConfig:
        return PRESETS[self.preset]


class Outcome(NamedTuple):
    architecture: Architecture
    steps: int
    licence: str
    """Of the pretrained weights."""


def boxed_among(readable: Mapping[LabelledFrame, T]) -> list[T]:
    require_boxed(readable)
    return [sample for each, sample in readable.items() if each.known.boxed.any()]


def require_boxed(readable: Iterable[LabelledFrame]) -> None:
    if not any(each.known.boxed.any() for each in readable):
        raise MediaError("None of the boxed frames can be read. Restore their files.")
