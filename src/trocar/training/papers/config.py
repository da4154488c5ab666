"""The hyperparameters of Fujii et al.'s method (arXiv 2401.02791): as published, and within a CPU's reach."""

from dataclasses import dataclass, replace
from typing import Any

from trocar.core.choices import CoOccurrence, Preset
from trocar.models.device import Device
from trocar.models.faster_rcnn import FASTER_RCNNS, FasterRcnnConfig
from trocar.training.optimisers import ADAMW, OptimiserConfig
from trocar.training.options import TrainOptions

TEACHER_STEPS = 400
"""Of our teacher, where it takes the place of Faster R-CNN."""
_PLAIN_SGD = OptimiserConfig("sgd", momentum=0, weight_decay=0, warm_up=0)


@dataclass(frozen=True)
class FiveStageConfig:
    preset: Preset
    network: FasterRcnnConfig
    long_side: int
    batch: int
    steps: int
    optimiser: OptimiserConfig
    backbone_learning_rate: float
    learning_rate: float
    refiner_epochs: int
    refiner_learning_rate: float = 5e-3
    refiner_optimiser: OptimiserConfig = _PLAIN_SGD
    co_occurrence: CoOccurrence = "sigmoid"
    co_occurrence_weight: float = 1e-4
    min_score: float = 0.3
    """Of a pseudo-label."""


PRESETS: dict[Preset, FiveStageConfig] = {
    "paper": FiveStageConfig(
        "paper",
        network=FASTER_RCNNS["resnet50"],
        long_side=1024,
        batch=16,
        steps=3000,
        optimiser=OptimiserConfig("sgd", momentum=0.9, weight_decay=1e-4),
        backbone_learning_rate=0.01,
        learning_rate=0.01,
        refiner_epochs=50,
    ),
    "cpu": FiveStageConfig(
        "cpu",
        network=FASTER_RCNNS["resnet18.a1_in1k"],
        long_side=320,
        batch=4,
        steps=800,
        optimiser=ADAMW,
        backbone_learning_rate=4e-4,
        learning_rate=1e-3,
        refiner_epochs=5,
    ),
}


def configured(options: TrainOptions, device: Device) -> FiveStageConfig:
    preset = PRESETS[options.preset or ("paper" if device.name == "cuda" else "cpu")]
    given = {"long_side": options.size, "steps": options.steps, "refiner_epochs": options.epochs}
    changes: dict[str, Any] = given | {"co_occurrence": options.co_occurrence}
    return replace(preset, **{name: value for name, value in changes.items() if value})
