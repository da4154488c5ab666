"""Non-maximum suppression."""

import cv2
import numpy as np

from trocar.core.arrays import Ints
from trocar.core.boxes import Boxes


def nms(ranked: Boxes, max_iou: float) -> Ints:
    """The rows, of boxes that come best first, that no better kept box of their class overlaps."""
    xywh, order = np.hstack([ranked.xyxy[:, :2], ranked.sides]), np.arange(len(ranked), 0, -1, dtype=np.float32)
    return np.array(cv2.dnn.NMSBoxesBatched(xywh, order, ranked.labels.astype(np.int32), 0, max_iou), np.int64)  # type: ignore[arg-type]
