"""The students: networks that learn end to end, and run without torch."""

import math
from abc import abstractmethod
from functools import partial
from types import MethodType
from typing import Self

import torch
from timm.layers import LayerNorm2d  # type: ignore[attr-defined]
from timm.models.vision_transformer import VisionTransformer
from torch import Tensor, nn
from torch.nn import functional as F

from trocar.core.keypoints import NO_KEYPOINTS, KeypointSchema
from trocar.models.backbones import MOBILENET_V4, create_backbone, create_pyramid
from trocar.models.head import Head, HeadOutput
from trocar.models.network import GridNetwork
from trocar.runtime.card import BoxCode

_MOBILENET_CHANNELS = {8: 64, 16: 96, 32: 960}  # by stride
_WIDTH, _FINE_WIDTH = 96, 64  # of the head: a finer grid has four times the cells, so it gets fewer channels


def create_student(
    backbone: str,
    classes: int,
    long_side: int,
    stride: int,
    boxes: BoxCode,
    pretrained: bool,
    keypoints: KeypointSchema = NO_KEYPOINTS,
) -> Student:
    if backbone == MOBILENET_V4:
        return MobileStudent(classes, long_side, stride, boxes, pretrained, keypoints)
    return TimmStudent(backbone, classes, long_side, boxes, pretrained, keypoints)


class Student(GridNetwork):
    kind = "student"
    is_transformer = False
    width: int
    laterals: nn.ModuleList
    head: Head

    @abstractmethod
    def features(self, pixels: Tensor) -> Tensor:
        """What the head reads, B×width×H×W."""

    @abstractmethod
    def freeze(self, share: float) -> nn.Module:
        """Freeze the backbone's lower layers, or with a share of 0 nothing. Returns the backbone."""

    def forward(self, pixels: Tensor) -> HeadOutput:
        output: HeadOutput = self.head(self.features(pixels))
        return output


class MobileStudent(Student):
    """MobileNetV4, which runs in real time on a CPU."""

    multiple = 32

    def __init__(
        self, classes: int, long_side: int, stride: int, boxes: BoxCode, pretrained: bool, keypoints: KeypointSchema
    ) -> None:
        super().__init__(MOBILENET_V4, long_side, stride)
        self.boxes, self.keypoints, self.width = boxes, keypoints, _WIDTH if stride == 16 else _FINE_WIDTH
        backbone = create_backbone(MOBILENET_V4, pretrained)
        self.stem = nn.Sequential(backbone.conv_stem, backbone.bn1, backbone.blocks[0])
        self.stages = nn.ModuleList([backbone.blocks[1], backbone.blocks[2], backbone.blocks[3:]])
        for name, layer in [*self.stages.named_modules()]:
            if isinstance(layer, nn.Conv2d) and layer.groups > 1:
                self.stages.set_submodule(name, _Depthwise(layer))
        self.laterals = nn.ModuleList(
            _lateral(channels, self.width, level, stride) for level, channels in _MOBILENET_CHANNELS.items()
        )
        self.head = Head(self.width, classes, stride, nn.BatchNorm2d, boxes, points=len(keypoints.names))

    def freeze(self, share: float) -> nn.Module:
        """Whatever the share: the stem and the depthwise filters, whose gradients would take most of a CPU's step."""
        for part in (self.stem, *(layer for layer in self.stages.modules() if isinstance(layer, _Depthwise))):
            part.requires_grad_(not share)
        return nn.ModuleList([self.stem, self.stages])

    def train(self, mode: bool = True) -> Self:
        super().train(mode)
        self.stem.eval()
        return self

    def features(self, pixels: Tensor) -> Tensor:
        features = self.stem(self.normalise(pixels))
        levels: list[Tensor] = []
        for stage, lateral in zip(self.stages, self.laterals, strict=True):
            features = stage(features)
            levels.append(lateral(features))
        return sum(levels[1:], levels[0])


class TimmStudent(Student):
    """Any timm backbone. Its grid has a cell for each patch, or each 16 pixels, and with `boxes="sizes"` four."""

    def __init__(
        self, backbone: str, classes: int, long_side: int, boxes: BoxCode, pretrained: bool, keypoints: KeypointSchema
    ) -> None:
        pyramid = create_pyramid(backbone, pretrained)
        strides, channels = pyramid.feature_info.reduction(), pyramid.feature_info.channels()
        is_transformer, multiple = len(set(strides)) == 1, max(strides)
        stride = (multiple if is_transformer else 16) // (1 if boxes == "edges" else 2)
        super().__init__(backbone, math.ceil(long_side / multiple) * multiple, stride, pyramid.pretrained_cfg)
        self.backbone, self.multiple, self.is_transformer = pyramid, multiple, is_transformer
        self.boxes, self.keypoints, self.width = boxes, keypoints, _WIDTH if boxes == "edges" else _FINE_WIDTH
        for module in pyramid.modules():
            if isinstance(module, VisionTransformer) and module.pos_embed is not None:
                module._pos_embed = MethodType(_with_positions, module)  # type: ignore[method-assign]
        self.laterals = nn.ModuleList(nn.Sequential(LayerNorm2d(n), nn.Conv2d(n, self.width, 1)) for n in channels)
        self.head = Head(
            self.width, classes, stride, partial(nn.GroupNorm, 8), boxes, boxes == "edges", len(keypoints.names)
        )

    def freeze(self, share: float) -> nn.Module:
        backbone: nn.Module = self.backbone
        parameters = [*backbone.parameters()]
        for number, parameter in enumerate(parameters):
            parameter.requires_grad_(number >= share * len(parameters))
        return backbone

    def features(self, pixels: Tensor) -> Tensor:
        grid = (pixels.shape[1] // self.stride, pixels.shape[2] // self.stride)
        levels = zip(self.laterals, self.backbone(self.normalise(pixels)), strict=True)
        maps = [F.interpolate(lateral(level), grid, mode="bilinear") for lateral, level in levels]
        return torch.stack(maps).mean(dim=0)


class _Depthwise(nn.Module):
    """A depthwise convolution in float32, in which a CPU runs it quicker than in bf16."""

    def __init__(self, layer: nn.Conv2d) -> None:
        super().__init__()
        self.weight, self.stride, self.padding, self.groups = layer.weight, layer.stride, layer.padding, layer.groups

    def forward(self, maps: Tensor) -> Tensor:
        with torch.autocast(maps.device.type, enabled=False):
            filtered = F.conv2d(maps.float(), self.weight, None, self.stride, self.padding, groups=self.groups)
        return filtered.to(maps.dtype)


def _lateral(channels: int, width: int, level: int, stride: int) -> nn.Module:
    """Bring the backbone's map at stride `level` to the head's width and stride."""
    step = max(1, stride // level)
    layers = nn.Sequential(nn.Conv2d(channels, width, step, step, bias=False), nn.BatchNorm2d(width))
    return layers.append(nn.Upsample(scale_factor=level // stride, mode="bilinear")) if level > stride else layers


def _with_positions(vit: VisionTransformer, patches: Tensor) -> Tensor:
    """B×H×W×width patches as tokens. timm's own resizes the positions with antialiasing, which OpenVINO gets wrong."""
    assert vit.pos_embed is not None
    batch, height, width, _ = patches.shape
    first = 0 if vit.no_embed_class else vit.num_prefix_tokens
    grid = vit.pos_embed[:, first:].unflatten(1, vit.patch_embed.grid_size).permute(0, 3, 1, 2)  # type: ignore[no-untyped-call]
    positions = F.interpolate(grid, (height, width), mode="bilinear").permute(0, 2, 3, 1)
    prefix = [token.expand(batch, -1, -1) for token in (vit.cls_token, vit.reg_token) if token is not None]
    tokens = torch.cat([*prefix, (patches + positions).flatten(1, 2)], dim=1)
    return torch.cat([tokens[:, :first] + vit.pos_embed[:, :first], tokens[:, first:]], dim=1)
