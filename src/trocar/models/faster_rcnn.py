"""Torchvision's Faster R-CNN with a feature pyramid, fed like every other network here."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Self

import torch
from torch import Tensor, nn
from torchvision.models.detection import FasterRCNN
from torchvision.models.detection.anchor_utils import AnchorGenerator
from torchvision.models.detection.backbone_utils import BackboneWithFPN
from torchvision.models.detection.faster_rcnn import FastRCNNPredictor, TwoMLPHead
from torchvision.models.detection.image_list import ImageList
from torchvision.ops import MultiScaleRoIAlign

from trocar.core.arrays import Picture, Size
from trocar.core.boxes import Boxes
from trocar.models.backbones import RESNET_18, coco_faster_rcnn, create_backbone
from trocar.models.device import Device
from trocar.models.network import Network

_REGION_SIDE = 7
_ANCHOR_CELLS = {4: 8, 8: 4}  # an anchor's side in cells, by the finest stride: the smallest is 32 pixels either way


@dataclass(frozen=True)
class FasterRcnnConfig:
    backbone: str
    finest_stride: int
    """Of the feature pyramid."""
    pyramid_width: int
    mlp_width: int
    """Of the two layers over each region, and so of the refiner."""
    training_proposals: int
    proposals: int
    regions: int
    """Sampled from a picture's proposals in a training step."""


FASTER_RCNNS = {
    config.backbone: config
    for config in (
        FasterRcnnConfig("resnet50", 4, 256, mlp_width=1024, training_proposals=2000, proposals=1000, regions=512),
        FasterRcnnConfig(RESNET_18, 8, 64, mlp_width=128, training_proposals=100, proposals=40, regions=48),
    )
}


class FasterRcnn(Network):
    kind = "faster-rcnn"
    multiple = 32
    licence = "A ResNet from timm (Apache-2.0) or torchvision (BSD). ImageNet and COCO have terms of their own."

    def __init__(self, classes: int, long_side: int, config: FasterRcnnConfig, pretrained: bool) -> None:
        super().__init__(config.backbone, long_side, config.finest_stride)
        self._pretrained = pretrained
        from_imagenet = config.backbone == RESNET_18
        resnet = create_backbone(config.backbone, pretrained and from_imagenet)
        levels = [level for level in resnet.feature_info if level["reduction"] >= config.finest_stride]
        names = {level["module"]: str(number) for number, level in enumerate(levels)}
        strides = [*(level["reduction"] for level in levels), 64]
        self.detector = FasterRCNN(
            BackboneWithFPN(resnet, names, [level["num_chs"] for level in levels], config.pyramid_width),
            rpn_anchor_generator=AnchorGenerator(
                tuple((_ANCHOR_CELLS[config.finest_stride] * stride,) for stride in strides),
                ((0.5, 1.0, 2.0),) * len(strides),
            ),
            rpn_pre_nms_top_n_train=config.training_proposals,
            rpn_post_nms_top_n_train=config.training_proposals,
            rpn_pre_nms_top_n_test=config.proposals,
            rpn_post_nms_top_n_test=config.proposals,
            box_roi_pool=MultiScaleRoIAlign([*names.values()], _REGION_SIDE, sampling_ratio=2),
            box_head=TwoMLPHead(config.pyramid_width * _REGION_SIDE**2, config.mlp_width),
            box_predictor=FastRCNNPredictor(config.mlp_width, classes + 1),  # its class 0 is the background
            box_batch_size_per_image=config.regions,
            box_score_thresh=0.0,
        )
        if pretrained:
            if not from_imagenet:
                self._load_coco()
            for part in (resnet.conv1, resnet.layer1, *self._norms()):  # frozen in Detectron2 too
                part.requires_grad_(False)

    def train(self, mode: bool = True) -> Self:
        super().train(mode)
        for norm in self._norms() if self._pretrained else ():
            norm.eval()
        return self

    def loss(self, pixels: Tensor, objects: Sequence[Boxes]) -> Tensor:
        targets = [
            {
                "boxes": torch.from_numpy(boxes.xyxy).float().to(pixels.device),
                "labels": torch.from_numpy(boxes.labels + 1).to(pixels.device),
            }
            for boxes in objects
        ]
        images, pyramid = self._pyramid(pixels)
        with _exact(pixels):
            proposals, first = self.detector.rpn(images, pyramid, targets)
            _, second = self.detector.roi_heads(pyramid, proposals, images.image_sizes, targets)
        return torch.stack([*first.values(), *second.values()]).sum()

    def detect(self, pictures: Sequence[Picture], min_score: float, device: Device) -> list[Boxes]:
        found = []
        for size, alike in groupby(pictures, Size.of):
            with torch.inference_mode(), device.autocast():
                boxes = self._find(*self._pyramid(self.pixels(list(alike))), min_score)
                found += [each.resized(self.input_size(size), size) for each in boxes]
        return found

    @torch.inference_mode()
    def detect_with_regions(self, picture: Picture, min_score: float, device: Device) -> tuple[Boxes, Tensor]:
        """The boxes, and each one's features as the two MLP layers get them."""
        with device.autocast():
            images, pyramid = self._pyramid(self.pixels([picture]))
            [boxes] = self._find(images, pyramid, min_score)
            xyxy = torch.from_numpy(boxes.xyxy).float().to(device.name)
            regions: Tensor = self.detector.roi_heads.box_roi_pool(pyramid, [xyxy], images.image_sizes)
        return boxes.resized(self.input_size(Size.of(picture)), Size.of(picture)), regions.flatten(1)

    def _pyramid(self, pixels: Tensor) -> tuple[ImageList, dict[str, Tensor]]:
        images = self.normalise(pixels)
        pyramid = {name: level.float() for name, level in self.detector.backbone(images).items()}
        return ImageList(images, [tuple(images.shape[2:])] * len(images)), pyramid

    def _find(self, images: ImageList, pyramid: dict[str, Tensor], min_score: float) -> Iterator[Boxes]:
        with _exact(images.tensors):
            proposals, _ = self.detector.rpn(images, pyramid)
            detections, _ = self.detector.roi_heads(pyramid, proposals, images.image_sizes)
        for found in detections:
            xyxy, labels, scores = (found[key].float().cpu().numpy() for key in ("boxes", "labels", "scores"))
            yield Boxes.of(xyxy, labels - 1, scores)[scores >= min_score]

    def _norms(self) -> list[nn.BatchNorm2d]:
        return [module for module in self.modules() if isinstance(module, nn.BatchNorm2d)]

    def _load_coco(self) -> None:
        """Everything but the last layer, which knows COCO's classes."""
        last = self.detector.roi_heads.box_predictor.state_dict(prefix="roi_heads.box_predictor.")
        self.detector.load_state_dict(coco_faster_rcnn() | last)
        for norm in self._norms():  # these weights were made for norms that add nothing to the variance
            norm.get_buffer("running_var").clamp_(min=1e-10).sub_(norm.eps)


def _exact(pixels: Tensor) -> torch.autocast:
    """Float32 for whatever handles coordinates. Past 512, bf16 has only multiples of 4."""
    return torch.autocast(pixels.device.type, enabled=False)
