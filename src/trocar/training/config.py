"""Every hyperparameter of Trocar's own recipes. The defaults are the default recipe's."""

from dataclasses import dataclass, replace
from typing import Self

from trocar.core.arrays import Size
from trocar.losses.detection import LossConfig
from trocar.models.backbones import DINOV2_S, MOBILENET_V4
from trocar.training.optimisers import ADAMW, MUON, OptimiserConfig


@dataclass(frozen=True)
class AugmentationConfig:
    max_zoom: float = 1.8  # a tool comes much nearer to the lens in some operations than in others
    max_degrees: float = 20
    vertical_flip: float = 0.15
    on_object: float = 0.8  # the chance that a small crop is placed on an object
    min_visible: float = 0.5  # of a box's area; what shows less becomes an ignore region
    blur: float = 0.2


@dataclass(frozen=True)
class TeacherConfig:
    backbone: str = DINOV2_S
    steps: int = 700
    max_boxed_frames: int = 500  # each costs features, and the head is small
    crops: int = 700  # augmented, of the boxed frames; without them the head gives every tool about its usual size
    batch: int = 8  # of crops, and again of tagged frames
    whole_frames: int = 3  # boxed ones, in each batch
    mirror: float = 0  # the chance that a feature map is mirrored
    mil_weight: float = 0.5
    learning_rate: float = 3e-3
    optimiser: OptimiserConfig = MUON


@dataclass(frozen=True)
class StudentConfig:
    backbone: str = MOBILENET_V4
    steps: int = 2400  # at most
    min_steps: int = 600
    steps_per_frame: float = 2.4
    first_round: float = 1 / 3  # of the steps
    batch: int = 12
    max_pixels: int = 12 * 384 * 224  # in a batch
    max_crop: Size = Size(448, 320)  # noqa: RUF009 (a tuple)
    min_boxed_share: float = 0.25  # of a batch
    mosaic: float = 0.75
    distillation_weight: float = 2.0
    distilled_channels: int = 96
    backbone_learning_rate: float = 1e-3
    learning_rate: float = 3e-3
    optimiser: OptimiserConfig = MUON


@dataclass(frozen=True)
class RecipeConfig:
    teacher: TeacherConfig = TeacherConfig()
    student: StudentConfig = StudentConfig()
    augmentation: AugmentationConfig = AugmentationConfig()
    loss: LossConfig = LossConfig(sigma=0.2, box_weight=2.0, size_weight=0.25, dfl_weight=0.25)  # noqa: RUF009

    def with_teacher(self, **changes: int) -> Self:
        return replace(self, teacher=replace(self.teacher, **changes))  # type: ignore[arg-type]


DEFAULT = RecipeConfig()
QUICK = RecipeConfig(TeacherConfig(crops=0, whole_frames=8, mirror=0.5, optimiser=ADAMW))
"""A teacher that learns in seconds, since it needs no features but the cached ones."""
