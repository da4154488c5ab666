"""Two scales for the method of Fujii et al. (arXiv 2401.02791): as published, and within a CPU's reach."""

from dataclasses import dataclass

from trocar.core.choices import Preset
from trocar.models.device import Device
from trocar.models.loop import ADAMW, Descent
from trocar.models.pretrained import CPU_BACKBONE


@dataclass(frozen=True)
class Scale:
    backbone: str
    long_side: int
    finest_stride: int
    """Of the feature pyramid."""
    pyramid_width: int
    mlp_width: int
    """Of the two layers over each region, and so of the refiner."""
    training_proposals: int
    proposals: int
    regions: int
    """Sampled from a picture's proposals in a training step."""
    batch: int
    steps: int
    descent: Descent
    backbone_rate: float
    rate: float
    refiner_epochs: int


PRESETS: dict[Preset, Scale] = {
    "paper": Scale(
        backbone="resnet50",
        long_side=1024,
        finest_stride=4,
        pyramid_width=256,
        mlp_width=1024,
        training_proposals=2000,
        proposals=1000,
        regions=512,
        batch=16,
        steps=3000,
        descent=Descent("sgd", momentum=0.9, weight_decay=1e-4),
        backbone_rate=0.01,
        rate=0.01,
        refiner_epochs=50,
    ),
    "cpu": Scale(
        backbone=CPU_BACKBONE,
        long_side=320,
        finest_stride=8,
        pyramid_width=64,
        mlp_width=128,
        training_proposals=100,
        proposals=40,
        regions=48,
        batch=4,
        steps=800,
        descent=ADAMW,
        backbone_rate=4e-4,
        rate=1e-3,
        refiner_epochs=5,
    ),
}


def usual_preset(device: Device) -> Preset:
    return "paper" if device.name == "cuda" else "cpu"


def scale_of(backbone: str) -> Scale:
    return next(scale for scale in PRESETS.values() if scale.backbone == backbone)
