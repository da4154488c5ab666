"""Every hyperparameter of Fujii et al.'s method (arXiv 2401.02791): as published, and within a CPU's reach."""

from dataclasses import dataclass

from trocar.core.choices import Preset
from trocar.models.faster_rcnn import FASTER_RCNNS, FasterRcnnConfig
from trocar.training.loop import ADAMW, OptimiserConfig


@dataclass(frozen=True)
class FiveStageConfig:
    network: FasterRcnnConfig
    long_side: int
    batch: int
    steps: int
    optimiser: OptimiserConfig
    backbone_learning_rate: float
    learning_rate: float
    refiner_epochs: int


PRESETS: dict[Preset, FiveStageConfig] = {
    "paper": FiveStageConfig(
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
