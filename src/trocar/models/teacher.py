"""The teacher: a frozen DINOv2 under a light head that learns in seconds from cached features."""

from functools import partial

import torch
from torch import Tensor, nn
from torchvision.ops import roi_align

from trocar.core.arrays import Floats, Size
from trocar.core.boxes import Boxes
from trocar.models.device import Device
from trocar.models.head import Cells, Head
from trocar.models.network import GridNetwork, to_proposals
from trocar.models.pretrained import TEACHER_BACKBONE, create_backbone
from trocar.models.quantised import quantised_blocks
from trocar.runtime.card import BoxCode
from trocar.runtime.proposals import Proposals

PATCH = 14
_BLOCKS = (8, 11)
_WIDTH = 96
_REGION_SIDE = 2


class Teacher(GridNetwork):
    kind = "teacher"
    multiple = PATCH

    def __init__(self, classes: int, long_side: int, pretrained: bool, boxes: BoxCode = "sizes") -> None:
        super().__init__(TEACHER_BACKBONE, long_side, PATCH)
        self.boxes = boxes
        self.backbone = create_backbone(TEACHER_BACKBONE, pretrained, dynamic_img_size=True).requires_grad_(False)
        self.head = nn.Sequential(
            nn.Dropout2d(0.15),
            nn.Conv2d(len(_BLOCKS) * self.backbone.embed_dim, _WIDTH, 1),
            Head(_WIDTH, classes, PATCH, partial(nn.GroupNorm, 8), boxes),
        )

    @property
    def features_key(self) -> str:
        """Changes whenever `features` would give something else for the same picture."""
        return "-".join(map(str, [TEACHER_BACKBONE, self.long_side, *_BLOCKS]))

    def features(self, pixels: Tensor) -> Tensor:
        """Normalised tokens of two blocks, B×H×W×channels."""
        maps = self.backbone.forward_intermediates(
            self.normalise(pixels), indices=[*_BLOCKS], norm=True, intermediates_only=True
        )
        return torch.cat(maps, dim=1).permute(0, 2, 3, 1)

    @torch.inference_mode()
    def stored_features(self, pixels: Tensor, device: Device) -> Floats:
        """`features` as they are kept: in float16, off the device."""
        if device.name == "cpu":
            features = torch.cat([self._quantised_features(one[None]) for one in pixels])
        else:
            with device.autocast():
                features = self.features(pixels.to(device.name))
        return features.half().contiguous().cpu().numpy()

    def _quantised_features(self, pixels: Tensor) -> Tensor:
        """Nearly `features`, in under half the time. It takes one picture, since a batch would share its scales."""
        backbone, patches = self.backbone, self.backbone.patch_embed(self.normalise(pixels))
        blocks = quantised_blocks(backbone.blocks, _BLOCKS, torch.get_num_threads())
        taps = blocks.run(None, {"tokens": backbone._pos_embed(patches).numpy()})
        tokens = torch.cat([backbone.norm(torch.from_numpy(tap)) for tap in taps], dim=2)
        return tokens[:, backbone.num_prefix_tokens :].reshape(*patches.shape[:3], -1)

    def from_features(self, features: Tensor) -> Cells:
        cells: Cells = self.head(features.float().permute(0, 3, 1, 2))
        return cells

    @torch.inference_mode()
    def propose_from_features(self, features: Floats, picture: Size, device: Device) -> Proposals:
        with device.autocast():
            cells = self.from_features(torch.from_numpy(features)[None].to(device.name))
        return to_proposals(cells, self.input_size(picture), picture)[0]

    @property
    def region_features(self) -> int:
        return int(len(_BLOCKS) * self.backbone.embed_dim * _REGION_SIDE**2)

    def regions(self, features: Floats, boxes: Boxes, picture: Size, side: int = _REGION_SIDE) -> Tensor:
        """The features under each box, pooled on a grid: by default, boxes × `region_features`."""
        xyxy = torch.from_numpy(boxes.resized(picture, self.input_size(picture)).xyxy).float()
        maps = torch.from_numpy(features).float().permute(2, 0, 1)[None]
        pooled: Tensor = roi_align(maps, [xyxy], side, 1 / PATCH, aligned=True)
        return pooled.flatten(1)

    def forward(self, pixels: Tensor) -> Cells:
        return self.from_features(self.features(pixels))
