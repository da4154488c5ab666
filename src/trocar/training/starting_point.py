"""A trained model that training carries on from, under the classes of the project that adapts it."""

from collections.abc import Sequence
from itertools import product
from pathlib import Path

import torch

from trocar.core.arrays import Picture
from trocar.core.keypoints import KeypointSchema
from trocar.core.labels import class_key
from trocar.losses.keypoints import CODE
from trocar.models.device import Device
from trocar.models.student import Student, create_student
from trocar.models.weights import load_network
from trocar.runtime.card import WEIGHTS_FILE
from trocar.runtime.model import Model
from trocar.runtime.proposals import Proposals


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

    def keypoints_with(self, labelled: KeypointSchema) -> KeypointSchema:
        """For each of `classes`, the model's points and then the project's other ones."""
        theirs, ours = self._model.keypoints.to_dict(self._theirs), labelled.to_dict(self._ours)
        return KeypointSchema(
            tuple(tuple(dict.fromkeys(theirs.get(key, []) + ours.get(key, []))) for key in self._ours)
        )

    def propose(self, keypoints: KeypointSchema, min_score: float, picture: Picture) -> Proposals:
        [boxes] = self._model.detect([picture], min_score)
        boxes = boxes.renamed(self._theirs, self._ours).keypoints_renamed(self._model.keypoints.names, keypoints.names)
        return Proposals.from_boxes(boxes, len(self._ours), keypoints)

    def can_become(self, backbone: str, size: int | None) -> bool:
        """Whether its weights can start such a student. Any other model, and an export, passes on only its labels."""
        shape, has_weights = self.card.architecture, (self._folder / WEIGHTS_FILE).exists()
        is_same = (shape.network, shape.backbone) == ("student", backbone) and size in (None, shape.long_side)
        return has_weights and is_same

    def student(self, keypoints: KeypointSchema) -> Student:
        """Its network, with untrained rows of the last layers for each new class and point."""
        shape, classes = self.card.architecture, len(self._ours)
        student = create_student(shape.backbone, classes, shape.long_side, shape.stride, shape.boxes, False, keypoints)
        self.interpolate(student, 1)
        return student

    def interpolate(self, student: Student, share: float) -> None:
        """Move a student's weights that share of the way back to these (Wortsman et al., WiSE-FT, arXiv 2109.01903)."""
        weights = {name: value.cpu() for name, value in student.state_dict().items()}
        earlier = load_network(self._folder, self.card, Device("cpu", bf16=False)).state_dict()
        box_rows = range(len(earlier["head.out.bias"]) - len(self._theirs))
        rows = {  # what each row of a layer stands for, there and here
            "head.out": ([*self._theirs, *box_rows], [*self._ours, *box_rows]),
            "head.keypoints": [[*product(each.keypoints.names, range(CODE))] for each in (self._model, student)],
        }
        for name, value in weights.items():
            if meanings := rows.get(name.rpartition(".")[0]):
                theirs = dict(zip(meanings[0], earlier.get(name, ()), strict=True))
                earlier[name] = torch.stack([theirs.get(*row) for row in zip(meanings[1], value, strict=True)])
            weights[name] = value.lerp(earlier[name], share) if value.is_floating_point() else value
        student.load_state_dict(weights)
