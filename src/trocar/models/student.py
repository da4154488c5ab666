"""The student: a small convolutional network that runs in real time on a CPU."""

from typing import Self

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from trocar.models.backbones import MOBILENET_V4, create_backbone
from trocar.models.head import Head, HeadOutput
from trocar.models.network import GridNetwork
from trocar.runtime.card import BoxCode

_CHANNELS_AT_STRIDE = {8: 64, 16: 96, 32: 960}  # of the backbone
_WIDTH_AT_STRIDE = {8: 64, 16: 96}  # of the head: a finer grid has four times the cells, so it gets fewer channels


class Student(GridNetwork):
    kind = "student"
    multiple = 32

    def __init__(self, classes: int, long_side: int, stride: int, boxes: BoxCode, pretrained: bool) -> None:
        super().__init__(MOBILENET_V4, long_side, stride)
        self.boxes = boxes
        self.width, backbone = _WIDTH_AT_STRIDE[stride], create_backbone(MOBILENET_V4, pretrained)
        # Frozen: the layers down to stride 4 hold generic filters, and would take half of each training step.
        self.stem = nn.Sequential(backbone.conv_stem, backbone.bn1, backbone.blocks[0]).requires_grad_(False)
        self.stages = nn.ModuleList([backbone.blocks[1], backbone.blocks[2], backbone.blocks[3:]])
        for name, layer in [*self.stages.named_modules()]:
            if isinstance(layer, nn.Conv2d) and layer.groups > 1:
                self.stages.set_submodule(name, _FrozenDepthwise(layer))
        self.laterals = nn.ModuleList(
            _lateral(channels, self.width, level, stride) for level, channels in _CHANNELS_AT_STRIDE.items()
        )
        self.head = Head(self.width, classes, stride, nn.BatchNorm2d, boxes)

    def train(self, mode: bool = True) -> Self:
        super().train(mode)
        self.stem.eval()
        return self

    def features(self, pixels: Tensor) -> Tensor:
        """What the head reads, B×width×H×W."""
        features = self.stem(self.normalise(pixels))
        levels: list[Tensor] = []
        for stage, lateral in zip(self.stages, self.laterals, strict=True):
            features = stage(features)
            levels.append(lateral(features))
        return sum(levels[1:], levels[0])

    def forward(self, pixels: Tensor) -> HeadOutput:
        output: HeadOutput = self.head(self.features(pixels))
        return output


class _FrozenDepthwise(nn.Module):
    """A frozen depthwise convolution, in float32. On a CPU its gradients would take a third of each bf16 step."""

    def __init__(self, layer: nn.Conv2d) -> None:
        super().__init__()
        self.weight = layer.weight.requires_grad_(False)
        self.stride, self.padding, self.groups = layer.stride, layer.padding, layer.groups

    def forward(self, maps: Tensor) -> Tensor:
        with torch.autocast(maps.device.type, enabled=False):
            filtered = F.conv2d(maps.float(), self.weight, None, self.stride, self.padding, groups=self.groups)
        return filtered.to(maps.dtype)


def _lateral(channels: int, width: int, level: int, stride: int) -> nn.Module:
    """Bring the backbone's map at stride `level` to the head's width and stride."""
    step = max(1, stride // level)
    layers = nn.Sequential(nn.Conv2d(channels, width, step, step, bias=False), nn.BatchNorm2d(width))
    return layers.append(nn.Upsample(scale_factor=level // stride, mode="bilinear")) if level > stride else layers
