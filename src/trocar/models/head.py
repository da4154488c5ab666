"""The detection head that the teacher and the student share."""

from collections.abc import Callable
from typing import NamedTuple

import torch
from torch import Tensor, nn

from trocar.core.arrays import Size
from trocar.losses.targets import cell_centres

_BLOCKS = 3
_BACKGROUND_LOGIT = -4.0  # nearly every cell is background, so start there
_USUAL_SIDE = 3.0  # cells
_LARGEST_LOG_SCALE = 5


class Cells(NamedTuple):
    """One guess from each of the N cells of B pictures."""

    logits: Tensor  # B×N×C
    xyxy: Tensor  # B×N×4, in input pixels


class Head(nn.Module):
    def __init__(self, width: int, classes: int, stride: int, norm: Callable[[int], nn.Module]) -> None:
        super().__init__()
        self.stride = stride
        self.blocks = nn.ModuleList(
            nn.Sequential(nn.Conv2d(width, width, 3, padding=1, bias=False), norm(width), nn.ReLU())
            for _ in range(_BLOCKS)
        )
        self.out = nn.Linear(width, classes + 4)
        nn.init.normal_(self.out.weight, std=0.01)
        with torch.no_grad():
            self.out.bias.copy_(torch.tensor([_BACKGROUND_LOGIT] * classes + [0.0] * 4))

    def forward(self, features: Tensor) -> Cells:  # B×width×H×W
        for block in self.blocks:
            features = features + block(features)
        with torch.autocast(features.device.type, enabled=False):  # bf16 cannot place a box to the pixel
            out = self.out(features.flatten(2).transpose(1, 2).float())
        size = Size(features.shape[3] * self.stride, features.shape[2] * self.stride)
        # An offset and a size, not four distances: a cell's centre can lie outside a box smaller than the cell.
        scale = out[..., -2:]
        scale = scale - (scale.detach() - _LARGEST_LOG_SCALE).relu()  # a clamp that lets the gradient through
        half = scale.exp() * (_USUAL_SIDE * self.stride / 2)
        middle = cell_centres(size, self.stride).to(out.device) + out[..., -4:-2] * (half.detach() + self.stride / 2)
        return Cells(out[..., :-4], torch.cat([middle - half, middle + half], dim=-1))
