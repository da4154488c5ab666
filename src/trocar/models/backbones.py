"""The table of backbones, and their weights: from the Hugging Face hub, or from a folder where there is no network."""

import filecmp
import os
import shutil
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from pickle import UnpicklingError
from typing import Any, NamedTuple

import timm
import torch
from huggingface_hub import constants, hf_hub_download
from safetensors import SafetensorError
from torchvision.models.detection import FasterRCNN_ResNet50_FPN_Weights

from trocar.core.errors import ModelError
from trocar.media.owned import output

FOLDER_VARIABLE = "TROCAR_WEIGHTS"
DINOV2_S = "vit_small_patch14_dinov2.lvd142m"
DINOV2_B = "vit_base_patch14_reg4_dinov2.lvd142m"
MOBILENET_V4 = "mobilenetv4_conv_small.e2400_r224_in1k"
RESNET_18 = "resnet18.a1_in1k"
_LONGEST_WAIT = 24 * 3600  # seconds: the hub's client overflows on a timeout of years, which people set to mean "never"


class Backbone(NamedTuple):
    """A timm model that has no row gets these defaults."""

    revision: str | None = None
    """The commit of its weights on the hub."""
    taps: tuple[int, ...] = (-4, -1)
    """The blocks whose features a teacher's head reads."""
    float_blocks: tuple[int, ...] | None = None
    """Those whose activations have outliers that would use up 8 bits. With None, it has no 8-bit path."""


BACKBONES = {
    DINOV2_S: Backbone("4610ca143709d58a633b6397a74412c2c3842454", taps=(8, 11), float_blocks=(0, 1)),
    DINOV2_B: Backbone("3b06466a5548c52b8b98822e1390987695fcbf82", taps=(8, 11), float_blocks=(0, 1, 3, 7, 10)),
    MOBILENET_V4: Backbone("331fb803779522b685cf942e15f914fb6741c1eb"),
    RESNET_18: Backbone("491b427b45c94c7fb0e78b5474cc919aff584bbf"),
}


def published_name(name: str) -> str:
    """With the tag of timm's default weights, if it was given without one."""
    with suppress(RuntimeError):
        if (config := timm.models.get_pretrained_cfg(name)) and (config.hf_hub_id or "").startswith("timm/"):
            return f"{config.architecture}.{config.tag}"
    raise ModelError(f"timm has no pretrained model called {name}. `timm.list_pretrained()` gives their names.")


def create_pyramid(name: str, pretrained: bool) -> Any:  # noqa: ANN401
    """A backbone that gives its last three feature maps, for pictures of any shape."""
    options = {"dynamic_img_size": True} if timm.models.get_pretrained_cfg_value(name, "fixed_input_size") else {}
    try:
        pyramid = create_backbone(name, pretrained, features_only=True, out_indices=(-3, -2, -1), **options)
        side = max(pyramid.feature_info.reduction())
        with torch.no_grad():
            channels = [level.shape[1] for level in pyramid.eval()(torch.zeros(1, 3, 2 * side, 3 * side))]
        assert channels == pyramid.feature_info.channels()
    except (AssertionError, IndexError, RuntimeError, TypeError) as error:
        raise ModelError(f"{name} gives no feature maps for pictures of any shape. Choose another backbone.") from error
    return pyramid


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
            f"On a machine with a network, get it with `trocar weights DIR{'' if name in BACKBONES else ' ' + name}`."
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


def copy_weights(folder: Path, others: Sequence[str] = ()) -> list[Path]:
    """Put every backbone that training needs, and any others, into a folder."""
    files = {name: folder / f"{name}.safetensors" for name in [*BACKBONES, *map(published_name, others)]}
    for name, file in files.items():
        published = _from_hub(name)
        if not (file.exists() and filecmp.cmp(published, file, shallow=False)):
            with output(file) as scratch:
                shutil.copyfile(published, scratch)
    return list(files.values())


def _from_hub(name: str) -> Path:
    download = partial(
        hf_hub_download, f"timm/{name}", "model.safetensors", revision=BACKBONES.get(name, Backbone()).revision
    )
    with suppress(FileNotFoundError):  # a copy in the cache needs no request at all
        return Path(download(local_files_only=True))
    constants.HF_HUB_ETAG_TIMEOUT = min(constants.HF_HUB_ETAG_TIMEOUT, _LONGEST_WAIT)
    try:
        return Path(download())
    except Exception as error:  # the hub's HTTP client has errors of its own, which change between versions
        raise ModelError(
            f"The pretrained weights timm/{name} could not be downloaded from huggingface.co "
            f"({type(error).__name__}).\nRun `trocar weights DIR` on a machine with a network, "
            f"copy DIR here and set {FOLDER_VARIABLE}=DIR."
        ) from error
