"""The table of backbones, and their weights: from the Hugging Face hub, or from a folder where there is no network."""

import filecmp
import os
import shutil
from contextlib import suppress
from pathlib import Path
from pickle import UnpicklingError
from typing import Any, NamedTuple

import timm
import torch
from huggingface_hub import hf_hub_download
from safetensors import SafetensorError
from torchvision.models.detection import FasterRCNN_ResNet50_FPN_Weights

from trocar.core.errors import ModelError
from trocar.media.owned import output

FOLDER_VARIABLE = "TROCAR_WEIGHTS"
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


def create_backbone(name: str, pretrained: bool, **options: object) -> Any:  # noqa: ANN401 (timm builds them untyped)
    """Build a timm model. Without `pretrained` it is bare, ready for a saved model's weights."""
    if not pretrained:
        return timm.create_model(name, **options)  # type: ignore[arg-type]
    file = weights_file(name)
    try:
        return timm.create_model(name, True, pretrained_cfg_overlay={"file": str(file)}, **options)  # type: ignore[arg-type]
    except (SafetensorError, RuntimeError) as error:
        raise ModelError(f"{file} is damaged, or holds other weights. Delete it and fetch it again.") from error


def weights_file(name: str) -> Path:
    if not (folder := os.environ.get(FOLDER_VARIABLE)):
        return _from_hub(name)
    file = Path(folder, f"{name}.safetensors")
    if not file.is_file():
        raise ModelError(
            f"{file} is missing from the folder that {FOLDER_VARIABLE} names. "
            "Fill it with `trocar weights DIR` on a machine with a network."
        )
    return file


def coco_faster_rcnn() -> dict[str, torch.Tensor]:
    """Torchvision's ResNet-50 Faster R-CNN, from download.pytorch.org. Only its tensors are unpickled."""
    published, folder = FasterRCNN_ResNet50_FPN_Weights.COCO_V1, os.environ.get(FOLDER_VARIABLE)
    try:
        weights: dict[str, torch.Tensor] = (
            torch.load(Path(folder, Path(published.url).name), weights_only=True)
            if folder
            else published.get_state_dict(check_hash=True, weights_only=True)
        )
    except (OSError, RuntimeError, UnpicklingError) as error:
        raise ModelError(
            f"The COCO weights of the paper preset could not be {'read' if folder else 'downloaded'} "
            f"({type(error).__name__}).\nPut {published.url} in the folder that {FOLDER_VARIABLE} names, "
            "or use --preset cpu."
        ) from error
    return weights


def copy_weights(folder: Path) -> list[Path]:
    """Put every backbone that training needs into a folder."""
    files = {name: folder / f"{name}.safetensors" for name in BACKBONES}
    for name, file in files.items():
        published = _from_hub(name)
        if not (file.exists() and filecmp.cmp(published, file, shallow=False)):
            with output(file) as scratch:
                shutil.copyfile(published, scratch)
    return list(files.values())


def _from_hub(name: str) -> Path:
    with suppress(FileNotFoundError):  # a copy in the cache needs no request at all
        return Path(hf_hub_download(f"timm/{name}", "model.safetensors", local_files_only=True))
    try:
        return Path(hf_hub_download(f"timm/{name}", "model.safetensors"))
    except Exception as error:  # the hub's HTTP client has errors of its own, which change between versions
        raise ModelError(
            f"The pretrained weights timm/{name} could not be downloaded from huggingface.co "
            f"({type(error).__name__}).\nRun `trocar weights DIR` on a machine with a network, "
            f"copy DIR here and set {FOLDER_VARIABLE}=DIR."
        ) from error
