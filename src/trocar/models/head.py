"""The detection head that the teacher and the student share."""

from collections.abc import Callable
from typing import NamedTuple

import torch
from torch import Tensor, nn

from trocar.core.arrays import Size
from trocar.losses.edges import BINS, bin_places, expected_distances
from trocar.losses.keypoints import CODE
from trocar.losses.targets import cell_centres
from trocar.runtime.card import BoxCode

_PLAIN, _DILATED = (1, 1, 1), (1, 2, 4)  # the blocks' dilations, with which a cell sees 7 or 15 cells across
_BACKGROUND_LOGIT = -4.0  # nearly every cell is background, so start there
_USUAL_SIDE = 3.0  # cells
_LARGEST_LOG_SCALE = 5


class HeadOutput(NamedTuple):
    """One prediction from each of the N cells of B pictures."""

    logits: Tensor  # B×N×C
    xyxy: Tensor  # B×N×4, in input pixels
    edges: Tensor | None = None  # B×N×4×bins, the logits that `xyxy` came from
    keypoints: Tensor | None = None  # B×N×K×5, in the code of `losses.keypoints`


class Head(nn.Module):
    """With `boxes="edges"` it fits tighter boxes. With `"sizes"` it places boxes of any size, however small."""

    def __init__(
        self,
        width: int,
        classes: int,
        stride: int,
        norm: Callable[[int], nn.Module],
        boxes: BoxCode,
        dilated: bool = False,
        points: int = 0,
    ) -> None:
        super().__init__()
        self.classes, self.stride, self.boxes = classes, stride, boxes
        self.blocks = nn.ModuleList(
            nn.Sequential(nn.Conv2d(width, width, 3, padding=step, dilation=step, bias=False), norm(width), nn.ReLU())
            for step in (_DILATED if dilated else _PLAIN)
        )
        usual_box = -2 * (bin_places() - 1).square().repeat(4) if boxes == "edges" else torch.zeros(4)
        self.out = nn.Linear(width, classes + len(usual_box))
        nn.init.normal_(self.out.weight, std=0.01)
        with torch.no_grad():
            self.out.bias.copy_(torch.cat([torch.full([classes], _BACKGROUND_LOGIT), usual_box]))
        self.keypoints = nn.Linear(width, points * CODE) if points else None
        if self.keypoints:
            nn.init.normal_(self.keypoints.weight, std=0.01)

    def forward(self, features: Tensor) -> HeadOutput:  # B×width×H×W
        for block in self.blocks:
            features = features + block(features)
        size = Size(features.shape[3] * self.stride, features.shape[2] * self.stride)
        centres = cell_centres(size, self.stride).to(features.device)
        with torch.autocast(features.device.type, enabled=False):  # bf16 cannot place a box to the pixel
            cells = features.flatten(2).transpose(1, 2).float()
            out = self.out(cells)
            keypoints = self.keypoints(cells).unflatten(2, (-1, CODE)) if self.keypoints else None
        logits, code = out[..., : self.classes], out[..., self.classes :]
        if self.boxes == "sizes":
            return HeadOutput(logits, _from_sizes(code, centres, self.stride), None, keypoints)
        edges = code.reshape(code.shape[0], -1, 4, BINS)
        return HeadOutput(logits, _from_edges(edges, centres, self.stride), edges, keypoints)


def _from_sizes(code: Tensor, centres: Tensor, stride: int) -> Tensor:
    """An offset to the box's middle, and the logarithm of its sides."""
    scale = code[..., 2:]
    scale = scale - (scale.detach() - _LARGEST_LOG_SCALE).relu()  # a clamp that lets the gradient through
    half = scale.exp() * (_USUAL_SIDE * stride / 2)
    middle = centres + code[..., :2] * (half.detach() + stride / 2)
    return torch.cat([middle - half, middle + half], dim=-1)


def _from_edges(edges: Tensor, centres: Tensor, stride: int) -> Tensor:
    distances = expected_distances(edges) * stride
    starts, ends = centres - distances[..., :2], centres + distances[..., 2:]
    return torch.cat([starts, torch.maximum(ends, starts + 1)], dim=-1)
