"""The student: a small convolutional network that runs in real time on a CPU."""

from typing import Self

from torch import Tensor, nn

from trocar.models.head import Cells, Head
from trocar.models.network import Network
from trocar.models.pretrained import STUDENT_BACKBONE, create_backbone

_WIDTH_AT_STRIDE = {16: 96, 8: 64}  # a finer grid has four times the cells, so it gets fewer channels


class Student(Network):
    kind = "student"
    backbone_name = STUDENT_BACKBONE
    multiple = 32

    def __init__(self, classes: int, long_side: int, stride: int, pretrained: bool) -> None:
        super().__init__(long_side, stride)
        width = _WIDTH_AT_STRIDE[stride]
        self.backbone = create_backbone(STUDENT_BACKBONE, pretrained, features_only=True, out_indices=(2, 3, 4))
        levels = self.backbone.feature_info
        self.laterals = nn.ModuleList(
            _lateral(channels, width, level, stride)
            for channels, level in zip(levels.channels(), levels.reduction(), strict=True)
        )
        self.head = Head(width, classes, stride, nn.BatchNorm2d)
        for layer in self._stem():
            layer.requires_grad_(False)

    def _stem(self) -> list[nn.Module]:
        """The layers down to stride 4. They hold generic filters and take half of a training step, so they rest."""
        return [self.backbone.conv_stem, self.backbone.bn1, self.backbone.blocks[0]]

    def train(self, mode: bool = True) -> Self:
        super().train(mode)
        for layer in self._stem():
            layer.eval()
        return self

    def forward(self, pixels: Tensor) -> Cells:
        levels = self.backbone(self.normalise(pixels))
        cells: Cells = self.head(sum(lateral(level) for lateral, level in zip(self.laterals, levels, strict=True)))
        return cells


def _lateral(channels: int, width: int, level: int, stride: int) -> nn.Module:
    """Bring the backbone's map at stride `level` to the head's width and stride."""
    step = max(1, stride // level)
    layers = nn.Sequential(nn.Conv2d(channels, width, step, step, bias=False), nn.BatchNorm2d(width))
    return layers.append(nn.Upsample(scale_factor=level // stride, mode="bilinear")) if level > stride else layers
