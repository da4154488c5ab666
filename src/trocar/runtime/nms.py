"""Non-maximum suppression."""

from dataclasses import replace

import cv2
import numpy as np

from trocar.core.arrays import Ints
from trocar.core.boxes import Boxes, box_containment

_REPEAT_PENALTY = 0.75


def nms(ranked: Boxes, max_iou: float) -> Ints:
    """The rows, of boxes that come best first, that no better kept box of their class overlaps."""
    xywh, order = np.hstack([ranked.xyxy[:, :2], ranked.sides]), np.arange(len(ranked), 0, -1, dtype=np.float32)
    return np.array(cv2.dnn.NMSBoxesBatched(xywh, order, ranked.labels.astype(np.int32), 0, max_iou), np.int64)  # type: ignore[arg-type]


def soft_nms(ranked: Boxes) -> Boxes:
    """A box that lies on a better one of its class is a second guess at that object: worth keeping, not showing."""
    repeats = box_containment(ranked.xyxy, ranked.xyxy) * (ranked.labels[:, None] == ranked.labels)
    return replace(ranked, scores=ranked.scores * (1 - _REPEAT_PENALTY * np.tril(repeats, -1).max(axis=1, initial=0)))
