"""A trained network and its card: saved as a folder, loaded from one, and called on pictures."""

from collections.abc import Sequence
from pathlib import Path
from typing import Self

from safetensors import SafetensorError
from safetensors.torch import load_file, save_file

from trocar.core.arrays import Picture
from trocar.core.boxes import Boxes
from trocar.core.errors import ModelError
from trocar.models.device import Device
from trocar.models.network import Network
from trocar.models.student import Student
from trocar.models.teacher import Teacher
from trocar.runtime.card import WEIGHTS_FILE, ModelCard


class Model:
    """A detector. `model(picture)` gives the boxes on one RGB picture, with labels that point into `classes`."""

    def __init__(self, network: Network, card: ModelCard, device: Device) -> None:
        self.card = card
        self._network, self._device = device.place(network).eval(), device

    @classmethod
    def load(cls, folder: Path) -> Self:
        card = ModelCard.read(folder)
        shape, classes = card.architecture, len(card.classes)
        if shape.network == "teacher":
            network: Network = Teacher(classes, shape.long_side, pretrained=False)
        else:
            network = Student(classes, shape.long_side, shape.stride, pretrained=False)
        try:
            network.load_state_dict(load_file(folder / WEIGHTS_FILE))
        except (OSError, SafetensorError, RuntimeError) as error:
            raise ModelError(
                f"{folder / WEIGHTS_FILE} is missing, damaged or from another model. Restore it, or train again."
            ) from error
        return cls(network, card, Device.best())

    def save(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        weights = {name: value.contiguous() for name, value in self._network.state_dict().items()}
        save_file(weights, folder / WEIGHTS_FILE)
        self.card.write(folder)

    @property
    def classes(self) -> Sequence[str]:
        return self.card.classes

    @property
    def threshold(self) -> float:
        return self.card.threshold

    def detect(self, pictures: Sequence[Picture], min_score: float | None = None) -> list[Boxes]:
        """The boxes on each picture, best first, down to `min_score` (by default, `threshold`)."""
        for picture in pictures:
            if picture.ndim != 3 or picture.shape[2] != 3 or picture.dtype != "uint8":
                raise ValueError(f"a picture is height × width × 3 RGB bytes, not {picture.shape} of {picture.dtype}")
        floor = self.threshold if min_score is None else min_score
        return [proposals.detections(floor) for proposals in self._network.propose(pictures, self._device)]

    def __call__(self, picture: Picture, min_score: float | None = None) -> Boxes:
        return self.detect([picture], min_score)[0]
