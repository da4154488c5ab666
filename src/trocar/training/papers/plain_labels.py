"""Plain pseudo-labels: a model's detections, taken at their word."""

import numpy as np

from trocar.core.arrays import Ints
from trocar.core.boxes import Boxes, box_iou
from trocar.core.frames import FrameLabels

LEAST_SCORE = 0.3
_SAME_OBJECT_IOU = 0.5


def one_per_object(ranked: Boxes) -> Ints:
    """The rows that no better box overlaps. A detector that hesitates between two classes gives a box for each."""
    return np.flatnonzero(~np.tril(box_iou(ranked.xyxy, ranked.xyxy) > _SAME_OBJECT_IOU, -1).any(axis=1))


def completed(known: FrameLabels, found: Boxes) -> FrameLabels:
    """What is known of a frame, with a model's boxes for each class that nobody has boxed."""
    own = known.boxes[known.boxed[known.boxes.labels]]
    return FrameLabels(Boxes.join([own, found[~known.boxed[found.labels]]]), np.ones_like(known.boxed), known.tags)
