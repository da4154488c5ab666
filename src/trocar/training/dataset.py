"""The frames that a recipe learns from."""

from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from trocar.core.errors import MediaError
from trocar.core.keypoints import NO_KEYPOINTS, KeypointSchema
from trocar.project.frames import LabelledFrame
from trocar.training.input_config import InputConfig
from trocar.training.pseudo_labels.labeller import PseudoLabeller


@dataclass(frozen=True)
class TrainingSet:
    project: Path
    """Its cache holds the teacher's features."""
    frames: Sequence[LabelledFrame]
    """In order of video and frame."""
    classes: int
    size: int | None = None
    """The input's long side, if the user chose it."""
    keypoints: KeypointSchema = NO_KEYPOINTS

    @cached_property
    def boxed(self) -> list[LabelledFrame]:
        return [each for each in self.frames if each.known.boxed.any()]

    @cached_property
    def unfinished(self) -> list[LabelledFrame]:
        """The frames on which some class is not boxed, or some object lacks one of its points."""
        return [each for each in self.frames if not each.known.boxed.all() or self._lacks_keypoints(each)]

    @cached_property
    def with_keypoints(self) -> set[LabelledFrame]:
        return {each for each in self.boxed if self.keypoints.columns(each.known.boxes.keypoints)[..., 2].any()}

    @cached_property
    def input(self) -> InputConfig:
        boxes = [(each.known.boxes, each.source.size(each.frame)) for each in self.boxed]
        return InputConfig.for_boxes(boxes, self.classes, self.size)

    @cached_property
    def labeller(self) -> PseudoLabeller:
        return PseudoLabeller.for_frames((each.known for each in self.boxed), self.classes)

    def _lacks_keypoints(self, frame: LabelledFrame) -> bool:
        objects, schema = frame.known.boxes.objects, self.keypoints
        return bool(schema.names and (schema.mask[objects.labels] > schema.columns(objects.keypoints)[..., 2]).any())


def oversampled(frames: Sequence[LabelledFrame], favoured: Container[LabelledFrame]) -> list[LabelledFrame]:
    """The frames in their order, with the favoured ones repeated until they are about half."""
    repeats = max(round(len(frames) / max(sum(each in favoured for each in frames), 1)) - 1, 1)
    return [each for each in frames for _ in range(repeats if each in favoured else 1)]


def readable[T](boxed: Sequence[LabelledFrame], samples: Mapping[LabelledFrame, T]) -> list[T]:
    if not (found := [samples[each] for each in boxed if each in samples]):
        raise MediaError("None of the boxed frames can be read. Restore their files.")
    return found
