"""What every recipe is given, and what it hands back."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple, TypeVar

from trocar.core.choices import Preset
from trocar.core.errors import MediaError
from trocar.models.loop import Run
from trocar.models.plan import Plan
from trocar.models.presets import PRESETS, Scale, usual_preset
from trocar.runtime.card import Architecture
from trocar.workflows.examples import Example
from trocar.workflows.settings import Settings

T = TypeVar("T")


@dataclass(frozen=True)
class Task:
    project: Path
    """Its cache holds the teacher's features."""
    pool: Sequence[Example]
    classes: int
    settings: Settings
    run: Run
    out: Path
    """An empty folder for the weights."""

    @cached_property
    def boxed(self) -> list[Example]:
        return [each for each in self.pool if each.known.boxed.any()]

    @cached_property
    def unfinished(self) -> list[Example]:
        """The frames on which some class is not boxed."""
        return [each for each in self.pool if not each.known.boxed.all()]

    @cached_property
    def plan(self) -> Plan:
        boxes = [(each.known.boxes, each.source.size(each.frame)) for each in self.boxed]
        return Plan.for_boxes(boxes, self.classes, self.settings.size)

    @property
    def preset(self) -> Preset:
        return self.settings.preset or usual_preset(self.run.device)

    @property
    def scale(self) -> Scale:
        return PRESETS[self.preset]


class Outcome(NamedTuple):
    architecture: Architecture
    steps: int
    licence: str
    """Of the pretrained weights."""


def boxed_among(readable: Mapping[Example, T]) -> list[T]:
    require_boxed(readable)
    return [lesson for each, lesson in readable.items() if each.known.boxed.any()]


def require_boxed(readable: Iterable[Example]) -> None:
    if not any(each.known.boxed.any() for each in readable):
        raise MediaError("None of the boxed frames can be read. Restore their files.")
