"""A network's raw predictions for one picture, and how they become detections."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from trocar.core.arrays import Bools, Floats, Size
from trocar.core.boxes import Boxes, box_areas, box_iou
from trocar.core.keypoints import HIDDEN, NO_KEYPOINTS, NO_POINT, VISIBLE, KeypointSchema
from trocar.runtime.nms import nms, soft_nms

SAME_OBJECT_IOU = 0.45
MAX_DETECTIONS = 100
_MAX_PROPOSALS = 200


@dataclass(frozen=True, eq=False)
class Proposals:
    """Boxes with a score for every class. One object usually has several."""

    xyxy: Floats  # N×4
    scores: Floats  # N×C
    keypoints: Floats  # N×K×3, with the probability of being visible
    schema: KeypointSchema = NO_KEYPOINTS

    @classmethod
    def from_cells(
        cls, cells: Sequence[Floats], seen: Size, picture: Size, schema: KeypointSchema = NO_KEYPOINTS
    ) -> Self:
        """Keep the most promising cells of a network that saw the picture at another size."""
        xyxy, scores, *keypoints = cells
        best = np.argsort(-scores.max(axis=1), kind="stable")[:_MAX_PROPOSALS]
        extent = np.array([*picture, *picture])
        scale = extent / [*seen, *seen]
        corners = (xyxy[best] * scale).clip(0, extent)
        inside = box_areas(corners) > 0
        rows = best[inside]
        points = keypoints[0][rows] * (*scale[:2], 1) if keypoints else np.empty((len(rows), 0, 3))
        return cls(corners[inside].astype(np.float32), scores[rows], points, schema)

    @classmethod
    def from_boxes(cls, boxes: Boxes, classes: int, schema: KeypointSchema = NO_KEYPOINTS) -> Self:
        keypoints = schema.columns(boxes.keypoints)
        keypoints[..., 2] = keypoints[..., 2] == VISIBLE
        return cls(boxes.xyxy, np.eye(classes)[boxes.labels] * boxes.scores[:, None], keypoints, schema)

    def joined(self, other: Self) -> Self:
        """Two models' proposals as one's. Scoring each by its overlap with the others would favour large boxes."""
        xyxy, scores = np.vstack([self.xyxy, other.xyxy]), np.vstack([self.scores, other.scores])
        return replace(self, xyxy=xyxy, scores=scores, keypoints=np.vstack([self.keypoints, other.keypoints]))

    def of_classes(self, kept: Bools | bool) -> Self:
        return replace(self, scores=self.scores * kept)

    def resized(self, old: Size, new: Size) -> Self:
        boxes = Boxes.of(self.xyxy, keypoints=self.keypoints).resized(old, new)
        return replace(self, xyxy=boxes.xyxy, keypoints=boxes.keypoints)

    def detections(self, min_score: float) -> Boxes:
        """NMS within each class, box voting among the proposals that it suppresses, and then soft NMS."""
        labels, rows = np.nonzero(min_score <= self.scores.T)
        ranked = Boxes.of(self.xyxy[rows], labels, self.scores[rows, labels]).best_first()
        found = ranked[nms(ranked, SAME_OBJECT_IOU)[:MAX_DETECTIONS]]
        found = soft_nms(self.box_voting(found, self.scores.T[found.labels]))
        return found[found.scores >= min_score].best_first()

    def box_voting(self, boxes: Boxes, scores: Floats) -> Boxes:
        """Give each of M boxes the mean corners and points of the proposals that overlap it, by M×N scores."""
        weights = (box_iou(boxes.xyxy, self.xyxy) > SAME_OBJECT_IOU) * scores.astype(np.float64) ** 2
        xyxy = weights @ self.xyxy / weights.sum(axis=1, keepdims=True)
        if not self.schema.names:
            return replace(boxes, xyxy=xyxy)
        votes = weights @ ~np.isnan(self.keypoints[..., 0]) * self.schema.mask[boxes.labels]
        keypoints = np.tensordot(weights, np.nan_to_num(self.keypoints), 1) / np.where(votes, votes, 1)[..., None]
        keypoints[..., 2] = np.where(keypoints[..., 2] < 0.5, HIDDEN, VISIBLE)
        keypoints[votes == 0] = NO_POINT
        return replace(boxes, xyxy=xyxy, keypoints=keypoints)
