"""A network's raw predictions for one picture, and how they become detections."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from trocar.core.arrays import Bools, Floats, Size
from trocar.core.boxes import Boxes, box_areas, box_containment, box_iou
from trocar.runtime.nms import nms

SAME_OBJECT_IOU = 0.45
MAX_DETECTIONS = 100
_MAX_PROPOSALS = 200
_REPEAT_PENALTY = 0.75


@dataclass(frozen=True, eq=False)
class Proposals:
    """Boxes with a score for every class. One object usually has several."""

    xyxy: Floats  # N×4
    scores: Floats  # N×C

    @classmethod
    def from_cells(cls, xyxy: Floats, scores: Floats, seen: Size, picture: Size) -> Self:
        """Keep the most promising cells of a network that saw the picture at another size."""
        best = np.argsort(-scores.max(axis=1), kind="stable")[:_MAX_PROPOSALS]
        extent = np.array([*picture, *picture])
        corners = (xyxy[best] * (extent / [*seen, *seen])).clip(0, extent)
        inside = box_areas(corners) > 0
        return cls(corners[inside].astype(np.float32), scores[best[inside]])

    @classmethod
    def from_boxes(cls, boxes: Boxes, classes: int) -> Self:
        return cls(boxes.xyxy, np.eye(classes)[boxes.labels] * boxes.scores[:, None])

    def joined(self, other: Self) -> Self:
        """Two models' proposals as one's. Scoring each by its overlap with the others would favour large boxes."""
        return type(self)(np.vstack([self.xyxy, other.xyxy]), np.vstack([self.scores, other.scores]))

    def of_classes(self, kept: Bools | bool) -> Self:
        return replace(self, scores=self.scores * kept)

    def resized(self, old: Size, new: Size) -> Self:
        return replace(self, xyxy=Boxes.of(self.xyxy).resized(old, new).xyxy)

    def detections(self, min_score: float) -> Boxes:
        """NMS within each class, box voting among the proposals that it suppresses, and then soft NMS."""
        labels, rows = np.nonzero(min_score <= self.scores.T)
        ranked = Boxes.of(self.xyxy[rows], labels, self.scores[rows, labels]).best_first()
        found = ranked[nms(ranked, SAME_OBJECT_IOU)[:MAX_DETECTIONS]]
        found = _soft_nms(replace(found, xyxy=self.box_voting(found.xyxy, self.scores.T[found.labels])))
        return found[found.scores >= min_score].best_first()

    def box_voting(self, xyxy: Floats, scores: Floats) -> Floats:
        """Move each of K boxes to the mean of the proposals that overlap it, weighted by K×N scores."""
        weights = (box_iou(xyxy, self.xyxy) > SAME_OBJECT_IOU) * scores.astype(np.float64) ** 2
        mean: Floats = weights @ self.xyxy / weights.sum(axis=1, keepdims=True)
        return mean


def _soft_nms(ranked: Boxes) -> Boxes:
    """A box that lies on a better one of its class is a second guess at that object: worth keeping, not showing."""
    repeats = box_containment(ranked.xyxy, ranked.xyxy) * (ranked.labels[:, None] == ranked.labels)
    return replace(ranked, scores=ranked.scores * (1 - _REPEAT_PENALTY * np.tril(repeats, -1).max(axis=1, initial=0)))
