"""The hyperparameters of Trocar's own recipes. The defaults are the default recipe's."""

from dataclasses import dataclass, replace
from typing import Any, Self

from trocar.core.arrays import Size
from trocar.losses.detection import LossConfig
from trocar.models.backbones import DINOV2_B, DINOV2_S, MOBILENET_V4, published_name
from trocar.models.device import Device
from trocar.training.optimisers import ADAMW, MUON, OptimiserConfig
from trocar.training.options import TrainOptions
from trocar.training.pseudo_labels.labeller import PseudoLabelConfig


@dataclass(frozen=True)
class AugmentationConfig:
    max_zoom: float = 1.8  # a tool comes much nearer to the lens in some operations than in others
    rotation: float = 0.5  # its chance, as for flips and blur
    max_degrees: float = 20
    horizontal_flip: float = 0.5
    vertical_flip: float = 0.15
    on_object: float = 0.8  # the chance that a small crop is placed on an object
    min_visible: float = 0.5  # of a box's area; what shows less becomes an ignore region
    saturation: float = 0.4  # its largest change
    max_brightness: float = 1.4  # a factor either way, like the next two
    max_tint: float = 1.15
    max_gamma: float = 1.5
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
    min_size: int = 0  # of the input's long side, which otherwise follows the boxes
    frozen_share: float = 2 / 3  # of the backbone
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
    earlier_weights: float = 0.5  # their share in an adapted model, if the videos that taught them are not at hand
    backbone_learning_rate: float = 1e-3
    transformer_learning_rate: float = 1e-4
    learning_rate: float = 3e-3
    optimiser: OptimiserConfig = MUON


@dataclass(frozen=True)
class RecipeConfig:
    teacher: TeacherConfig = TeacherConfig()
    student: StudentConfig = StudentConfig()
    augmentation: AugmentationConfig = AugmentationConfig()
    pseudo_labels: PseudoLabelConfig = PseudoLabelConfig()  # noqa: RUF009
    loss: LossConfig = LossConfig(sigma=0.2, box_weight=2.0, size_weight=0.25, dfl_weight=0.25, keypoint_weight=0.5)  # noqa: RUF009

    def with_teacher(self, **changes: Any) -> Self:  # noqa: ANN401
        return replace(self, teacher=replace(self.teacher, **changes))

    def with_student(self, **changes: Any) -> Self:  # noqa: ANN401
        return replace(self, student=replace(self.student, **changes))


DEFAULT = RecipeConfig()
ACCURATE = RecipeConfig(
    TeacherConfig(DINOV2_B),
    StudentConfig(DINOV2_S, min_size=336, steps=1200, min_steps=300, steps_per_frame=1, batch=6),
)
QUICK = RecipeConfig(TeacherConfig(crops=0, whole_frames=8, mirror=0.5, optimiser=ADAMW))
"""A teacher that learns in seconds, since it needs no features but the cached ones."""
_CONFIGS = {"default": DEFAULT, "accurate": ACCURATE}


def configured(options: TrainOptions, frames: int, device: Device) -> RecipeConfig:
    """The student's steps follow the frames. The teacher takes at most half as many, and a crop for each."""
    config = for_device(_CONFIGS[options.recipe], device)
    student = config.student
    steps = options.steps or min(max(int(student.steps_per_frame * frames), student.min_steps), student.steps)
    return _with_steps(config.with_student(backbone=published_name(options.backbone or student.backbone)), steps)


def for_adapting(config: RecipeConfig, steps: int | None) -> RecipeConfig:
    """A trained student takes the place of the first round, and needs half of the second."""
    return _with_steps(config, steps or int(config.student.steps * (1 - config.student.first_round) / 2))


def _with_steps(config: RecipeConfig, steps: int) -> RecipeConfig:
    most, teacher = max(steps // 2, 1), config.teacher
    return config.with_student(steps=steps).with_teacher(steps=min(most, teacher.steps), crops=min(most, teacher.crops))


def for_device(config: RecipeConfig, device: Device) -> RecipeConfig:
    """On CUDA nothing is frozen or cropped small, batches fill the memory, and schedules grow with the labels."""
    if not device.gigabytes:
        return config
    batch, student = min(max(int(2 * device.gigabytes), config.student.batch), 64), config.student
    return config.with_teacher(backbone=DINOV2_B, steps=3000, max_boxed_frames=10_000, crops=3000).with_student(
        frozen_share=0,
        steps=50_000,
        min_steps=3 * student.min_steps,
        steps_per_frame=2 * student.steps_per_frame,
        batch=batch,
        max_pixels=batch * 448 * 256,
        max_crop=Size(896, 640),
        transformer_learning_rate=student.transformer_learning_rate / 2,
    )
