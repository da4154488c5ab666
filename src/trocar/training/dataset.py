"""The frames that a recipe learns from."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TypeVar

from trocar.core.errors import MediaError
from trocar.project.frames import LabelledFrame
from trocar.training.input_config import InputConfig
from trocar.training.pseudo_labels.labeller import PseudoLabeller

T = TypeVar("T")


@dataclass(frozen=True)
class TrainingSet:
    project: Path
    """Its cache holds the teacher's features."""
    frames: Sequence[LabelledFrame]
    """In order of video and frame."""
    classes: int
    size: int | None = None
    """The input's long side, if the user chose it."""

    @cached_property
    def boxed(self) -> list[LabelledFrame]:
        return [each for each in self.frames if each.known.boxed.any()]

    @cached_property
    def unfinished(self) -> list[LabelledFrame]:
        """The frames on which some class is not boxed."""
        return [each for each in self.frames if not each.known.boxed.all()]

    @cached_property
    def input(self) -> InputConfig:
        boxes = [(each.known.boxes, each.source.size(each.frame)) for each in self.boxed]
        return InputConfig.for_boxes(boxes, self.classes, self.size)

    @cached_property
    def labeller(self) -> PseudoLabeller:
        return PseudoLabeller.for_frames((each.known for each in self.boxed), self.classes)


def boxed_among(readable: Mapping[LabelledFrame, T]) -> list[T]:
    if not (boxed := [sample for each, sample in readable.items() if each.known.boxed.any()]):
        raise MediaError("None of the boxed frames can be read. Restore their files.")
    return boxed
