"""What the networks have in common: pictures in, boxes out."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from itertools import groupby
from typing import Any, ClassVar, Literal

import numpy as np
import torch
from timm.data.constants import IMAGENET_DEFAULT_MEAN, IMAGENET_DEFAULT_STD
from torch import Tensor, nn

from trocar.core.arrays import Picture, Size
from trocar.core.boxes import Boxes
from trocar.core.keypoints import NO_KEYPOINTS
from trocar.models.device import Device
from trocar.models.head import HeadOutput
from trocar.models.keypoints import decode_keypoints
from trocar.runtime.card import Architecture, BoxCode
from trocar.runtime.preprocess import input_size, resize
from trocar.runtime.proposals import Proposals


class Network(nn.Module, ABC):
    kind: ClassVar[Literal["student", "teacher", "faster-rcnn"]]
    licence = "Apache-2.0 backbones from timm. A CNN among them was trained on ImageNet, which has terms of its own."
    multiple: int
    """Both sides of the input divide by this."""
    boxes: BoxCode = "sizes"
    keypoints = NO_KEYPOINTS
    separates_keypoints = True
    mean: Tensor
    std: Tensor

    def __init__(
        self, backbone_name: str, long_side: int, stride: int, pretrained_cfg: Mapping[str, Any] | None = None
    ) -> None:
        super().__init__()
        self.backbone_name, self.long_side, self.stride = backbone_name, long_side, stride
        published = pretrained_cfg or {}
        self.register_buffer("mean", 255 * torch.tensor(published.get("mean", IMAGENET_DEFAULT_MEAN)))
        self.register_buffer("std", 255 * torch.tensor(published.get("std", IMAGENET_DEFAULT_STD)))
        if published and (licence := published.get("license") or "unknown") != "apache-2.0":
            self.licence = f"{backbone_name} from timm, which gives its licence as {licence}."

    @property
    def architecture(self) -> Architecture:
        return Architecture(
            network=self.kind,
            backbone=self.backbone_name,
            long_side=self.long_side,
            multiple=self.multiple,
            stride=self.stride,
            boxes=self.boxes,
            separates_keypoints=self.separates_keypoints,
        )

    def input_size(self, picture: Size) -> Size:
        return input_size(picture, self.long_side, self.multiple)

    def pixels(self, pictures: Sequence[Picture]) -> Tensor:
        """Bring pictures of one size to the input size and onto the network's device."""
        size = self.input_size(Size.of(pictures[0]))
        return torch.from_numpy(np.stack([resize(picture, size) for picture in pictures])).to(self.mean.device)

    def normalise(self, pixels: Tensor) -> Tensor:
        """B×H×W×3 bytes to B×3×H×W floats, which stay channels-last in memory."""
        images = pixels.float().sub_(self.mean).div_(self.std).permute(0, 3, 1, 2)
        return images.contiguous() if images.is_mps else images  # see `Device.place`

    @abstractmethod
    def detect(self, pictures: Sequence[Picture], min_score: float, device: Device) -> list[Boxes]:
        """The boxes on each picture, best first."""


class GridNetwork(Network):
    """The teacher and the student, which map B×H×W×3 bytes to `HeadOutput`: a prediction from each cell."""

    def detect(self, pictures: Sequence[Picture], min_score: float, device: Device) -> list[Boxes]:
        return [proposals.detections(min_score) for proposals in self.propose(pictures, device)]

    @torch.inference_mode()
    def propose(self, pictures: Sequence[Picture], device: Device) -> list[Proposals]:
        proposals = []
        for size, alike in groupby(pictures, Size.of):
            with device.autocast():
                output = self(self.pixels(list(alike)))
            proposals += self.to_proposals(output, size)
        return proposals

    def decode(self, output: HeadOutput, seen: Size) -> list[Tensor]:
        """Each cell's box, its scores, and its points if there are any. An export gives the same."""
        xyxy, scores = output.xyxy, output.logits.sigmoid()
        if output.keypoints is None:
            return [xyxy, scores]
        pointed = [scores[..., label] for label, names in enumerate(self.keypoints.by_class) if names]
        objects = (xyxy, torch.stack(pointed).amax(dim=0)) if self.separates_keypoints else None
        return [xyxy, scores, decode_keypoints(output.keypoints, seen, self.stride, objects)]

    def to_proposals(self, output: HeadOutput, picture: Size) -> list[Proposals]:
        seen = self.input_size(picture)
        batch = zip(*(each.cpu().numpy() for each in self.decode(output, seen)), strict=True)
        return [Proposals.from_cells(cells, seen, picture, self.keypoints) for cells in batch]
