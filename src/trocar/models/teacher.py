"""The teacher: a frozen vision transformer under a light head that learns in seconds from cached features."""

import hashlib
from functools import partial

import numpy as np
import torch
from torch import Tensor, nn
from torchvision.ops import roi_align

from trocar.core.arrays import Floats, Size
from trocar.core.boxes import Boxes
from trocar.core.errors import ModelError
from trocar.core.keypoints import NO_KEYPOINTS, KeypointSchema
from trocar.models.backbones import BACKBONES, Backbone, create_backbone
from trocar.models.device import Device
from trocar.models.head import Head, HeadOutput
from trocar.models.network import GridNetwork
from trocar.models.quantised import quantised_blocks
from trocar.runtime.card import BoxCode
from trocar.runtime.proposals import Proposals

_WIDTH = 96
_REGION_SIDE = 2


class Teacher(GridNetwork):
    kind = "teacher"

    def __init__(
        self,
        backbone: str,
        classes: int,
        long_side: int,
        boxes: BoxCode,
        pretrained: bool,
        keypoints: KeypointSchema = NO_KEYPOINTS,
    ) -> None:
        if not backbone.startswith(("vit_", "deit", "eva")):
            raise ModelError(f"A teacher needs a vision transformer, which {backbone} is not. Use it in a student.")
        transformer = create_backbone(backbone, pretrained, dynamic_img_size=True).requires_grad_(False)
        super().__init__(backbone, long_side, transformer.patch_embed.patch_size[0], transformer.pretrained_cfg)
        self.backbone, self.multiple, self.boxes, self.keypoints = transformer, self.stride, boxes, keypoints
        self.spec = BACKBONES.get(backbone, Backbone())
        self.channels: int = len(self.spec.taps) * transformer.embed_dim
        self.head = nn.Sequential(
            nn.Dropout2d(0.15),
            nn.Conv2d(self.channels, _WIDTH, 1),
            # A frozen backbone never learns how far off an object's edges are, so the head must see them itself.
            Head(_WIDTH, classes, self.stride, partial(nn.GroupNorm, 8), boxes, boxes == "edges", len(keypoints.names)),
        )

    @property
    def features_key(self) -> str:
        """Changes whenever `stored_features` would give something else here for the same picture."""
        device, sample = Device.best(), torch.cat([each.flatten()[:16] for each in self.backbone.parameters()])
        precision = "int8" if self._is_quantised(device) else "bf16" if device.bf16 else "float32"
        weights = hashlib.sha256(sample.numpy(force=True).tobytes()).hexdigest()[:8]
        return "-".join(map(str, [self.backbone_name, self.long_side, *self.spec.taps, precision, weights]))

    def features(self, pixels: Tensor) -> Tensor:
        """Normalised tokens of the tapped blocks, B×H×W×channels."""
        maps = self.backbone.forward_intermediates(
            self.normalise(pixels), indices=[*self.spec.taps], norm=True, intermediates_only=True
        )
        return torch.cat(maps, dim=1).permute(0, 2, 3, 1)

    @torch.inference_mode()
    def stored_features(self, pixels: Tensor, device: Device) -> Floats:
        """`features` as they are kept: in float16, off the device."""
        if self._is_quantised(device):
            features = self._quantised_features(pixels)
        else:
            with device.autocast():
                features = self.features(pixels.to(device.name))
        return features.half().contiguous().cpu().numpy()

    def _is_quantised(self, device: Device) -> bool:
        return device.name == "cpu" and self.spec.float_blocks is not None

    def _quantised_features(self, pixels: Tensor) -> Tensor:
        """Nearly `features`. Pictures go through the blocks singly, since a batch would share its 8-bit scales."""
        backbone, patches = self.backbone, self.backbone.patch_embed(self.normalise(pixels))
        cores = quantised_blocks(backbone.blocks, self.spec, torch.get_num_threads())
        entering = [*backbone._pos_embed(patches).numpy()]
        taps = cores.map(lambda engine, tokens: np.stack(engine.run(tokens[None]), axis=2), entering)
        leaving: Tensor = backbone.norm(torch.from_numpy(np.concatenate(taps)))  # B×N×taps×width
        return leaving[:, backbone.num_prefix_tokens :].reshape(*patches.shape[:3], -1)

    def from_features(self, features: Tensor) -> HeadOutput:
        kind = features.device.type
        precision = torch.get_autocast_dtype(kind) if torch.is_autocast_enabled(kind) else torch.float32
        output: HeadOutput = self.head(features.to(precision).permute(0, 3, 1, 2))
        return output

    @torch.inference_mode()
    def propose_from_features(self, features: Floats, picture: Size, device: Device) -> list[Proposals]:
        """From the `stored_features` of pictures of one size."""
        with device.autocast():
            output = self.from_features(torch.from_numpy(features).to(device.name))
        return self.to_proposals(output, picture)

    @property
    def region_features(self) -> int:
        return self.channels * _REGION_SIDE**2

    def regions(self, features: Floats, boxes: Boxes, picture: Size, side: int = _REGION_SIDE) -> Tensor:
        """The features under each box, pooled on a square grid and flattened."""
        xyxy = torch.from_numpy(boxes.resized(picture, self.input_size(picture)).xyxy).float()
        maps = torch.from_numpy(features).float().permute(2, 0, 1)[None]
        pooled: Tensor = roi_align(maps, [xyxy], side, 1 / self.stride, aligned=True)
        return pooled.flatten(1)

    def forward(self, pixels: Tensor) -> HeadOutput:
        return self.from_features(self.features(pixels))
