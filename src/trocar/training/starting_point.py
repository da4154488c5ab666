"""A trained model that training carries on from, under the classes of the project that adapts it."""

from collections.abc import Sequence
from pathlib import Path

import torch

from trocar.core.arrays import Picture
from trocar.core.labels import class_key
from trocar.models.device import Device
from trocar.models.student import Student, create_student
from trocar.models.weights import load_network
from trocar.runtime.card import WEIGHTS_FILE
from trocar.runtime.model import Model
from trocar.runtime.proposals import Proposals
from trocar.training.pseudo_labels.labeller import PLAUSIBLE

_LAST_LAYER = ("head.out.weight", "head.out.bias")


class StartingPoint:
    def __init__(self, folder: Path, model: Model, classes: Sequence[str]) -> None:
        self._folder, self._model, self.card = folder, model, model.card
        self._theirs = [class_key(name) for name in model.classes]
        names = {class_key(name): name for name in [*classes, *model.classes]} | {
            class_key(name): name for name in classes
        }
        self._ours, self.classes = [*names], [*names.values()]
        """The project's, and then those that only the model knows."""
        self.videos = {video.content_hash for video in self.card.training.videos}

    def propose(self, picture: Picture) -> Proposals:
        [boxes] = self._model.detect([picture], PLAUSIBLE)
        return Proposals.from_boxes(boxes.renamed(self._theirs, self._ours), len(self._ours))

    def can_become(self, backbone: str, size: int | None) -> bool:
        """Whether its weights can start such a student. Any other model, and an export, passes on only its labels."""
        shape = self.card.architecture
        return (shape.network, shape.backbone, size) == ("student", backbone, None) and (
            self._folder / WEIGHTS_FILE
        ).exists()

    def student(self) -> Student:
        """Its network, with an untrained row of the last layer for each new class."""
        shape = self.card.architecture
        student = create_student(shape.backbone, len(self._ours), shape.long_side, shape.stride, shape.boxes, False)
        self.interpolate(student, 1)
        return student

    def interpolate(self, student: Student, share: float) -> None:
        """Move a student's weights that share of the way back to these (Wortsman et al., WiSE-FT, arXiv 2109.01903)."""
        weights = {name: value.cpu() for name, value in student.state_dict().items()}
        earlier = load_network(self._folder, self.card, Device("cpu", bf16=False)).state_dict()
        for name in _LAST_LAYER:
            rows, count = earlier[name], len(self._theirs)
            scores = [
                rows[self._theirs.index(key)] if key in self._theirs else weights[name][label]
                for label, key in enumerate(self._ours)
            ]
            earlier[name] = torch.cat([torch.stack(scores), rows[count:]])
        student.load_state_dict(
            {
                name: value.lerp(earlier[name], share) if value.is_floating_point() else value
                for name, value in weights.items()
            }
        )
