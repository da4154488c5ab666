"""From a model's folder to a detector."""

from functools import partial
from pathlib import Path

from trocar.runtime.card import ModelCard
from trocar.runtime.model import Model


def load_model(folder: Path) -> Model:
    card = ModelCard.read(folder)
    if card.architecture.network == "yolo":
        from trocar.runtime.yolo import load_yolo

        return Model(card, load_yolo(folder, card))
    from trocar.models.device import Device
    from trocar.models.trained import load_network

    device = Device.best()
    return Model(card, partial(load_network(folder, card, device).detect, device=device))
