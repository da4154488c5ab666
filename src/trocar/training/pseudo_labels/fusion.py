"""One opinion from two models. Their errors differ, so it makes better labels than either does alone."""

import numpy as np

from trocar.core.arrays import Floats
from trocar.core.boxes import box_iou
from trocar.runtime.proposals import Proposals

_AGREEING_IOU = 0.6
_OWN_SCORE = 0.2  # keeps the peak of a group of proposals above its flanks


def fuse(a: Proposals, b: Proposals, share_of_a: Floats) -> Proposals:
    """Pool the proposals, and score each by what both models say of its place. `share_of_a` is per class."""
    xyxy = np.concatenate([a.xyxy, b.xyxy])
    support = share_of_a * _support(xyxy, a) + (1 - share_of_a) * _support(xyxy, b)
    own = np.concatenate([a.scores * (share_of_a > 0), b.scores])
    return Proposals(xyxy, (1 - _OWN_SCORE) * support + _OWN_SCORE * own)


def _support(xyxy: Floats, model: Proposals) -> Floats:
    """Boxes × classes: the model's best score at about the same place."""
    boxes, proposals = np.nonzero(box_iou(xyxy, model.xyxy) > _AGREEING_IOU)
    support = np.zeros((len(xyxy), model.scores.shape[1]), model.scores.dtype)
    np.maximum.at(support, boxes, model.scores[proposals])
    return support
