"""A trained network's weights, saved to a model's folder and loaded from one."""

from collections.abc import Mapping
from pathlib import Path

from safetensors import SafetensorError
from safetensors.torch import load_file, save
from torch import Tensor

from trocar.core.errors import ModelError
from trocar.core.keypoints import KeypointSchema
from trocar.models.device import Device
from trocar.models.faster_rcnn import FASTER_RCNNS, FasterRcnn
from trocar.models.network import Network
from trocar.models.student import create_student
from trocar.models.teacher import Teacher
from trocar.runtime.card import WEIGHTS_FILE, ModelCard


def save_tensors(tensors: Mapping[str, Tensor], file: Path) -> None:
    """Not with `save_file`, whose files only their owner can read."""
    file.write_bytes(save({name: value.contiguous() for name, value in tensors.items()}))


def save_network(network: Network, folder: Path) -> None:
    save_tensors(network.state_dict(), folder / WEIGHTS_FILE)


def load_network(folder: Path, card: ModelCard, device: Device) -> Network:
    shape, classes = card.architecture, len(card.classes)
    keypoints = KeypointSchema.of(card.classes, card.keypoints)
    if shape.network == "teacher":
        network: Network = Teacher(shape.backbone, classes, shape.long_side, shape.boxes, False, keypoints)
    elif shape.network == "faster-rcnn":
        network = FasterRcnn(classes, shape.long_side, FASTER_RCNNS[shape.backbone], pretrained=False)
    else:
        network = create_student(shape.backbone, classes, shape.long_side, shape.stride, shape.boxes, False, keypoints)
    network.separates_keypoints = shape.separates_keypoints
    try:
        network.load_state_dict(load_file(folder / WEIGHTS_FILE))
    except (OSError, SafetensorError, RuntimeError) as error:
        raise ModelError(
            f"{folder / WEIGHTS_FILE} is missing, damaged or from another model. Restore it, or train again."
        ) from error
    return device.place(network).eval()
