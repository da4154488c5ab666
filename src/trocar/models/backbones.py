"""The pretrained backbones, by their names in timm."""

from typing import NamedTuple

DINOV2_S = "vit_small_patch14_dinov2.lvd142m"
MOBILENET_V4 = "mobilenetv4_conv_small.e2400_r224_in1k"
RESNET_18 = "resnet18.a1_in1k"


class Backbone(NamedTuple):
    taps: tuple[int, ...] = (-4, -1)
    """The blocks whose features a teacher's head reads."""
    float_blocks: tuple[int, ...] | None = None
    """Those whose activations have outliers that would use up 8 bits. With None, it has no 8-bit path."""


BACKBONES = {
    DINOV2_S: Backbone(taps=(8, 11), float_blocks=(0, 1)),
    MOBILENET_V4: Backbone(),
    RESNET_18: Backbone(),
}
