"""Keypoints as offsets from cells, in two steps, as in CenterNet (Zhou et al., arXiv 1904.07850).

The cells at an object's centre say which points are its own, but from afar. The cells around a point say exactly where
it is, but not whose. For each point a cell gives five numbers: the offset to its object's point, the offset to the
nearest such point, both in cells, and the logit that its object's point is visible.
"""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from trocar.core.arrays import Floats, Ints
from trocar.core.keypoints import UNLABELLED, VISIBLE

CODE = 5
NEAR = 2.0
"""How many cells around a point learn where exactly it is."""


class KeypointTargets(NamedTuple):
    code: Floats  # N×K×5
    weights: Floats  # N×K×5, 0 where nothing is known


def keypoint_targets(keypoints: Floats, centres: Floats, stride: int, owner: Ints, weights: Floats) -> KeypointTargets:
    """For M×K×3 points and N cells, each of which speaks for the object `owner` with that weight."""
    code, known = np.zeros((2, len(centres), keypoints.shape[1], CODE), np.float32)
    if not keypoints.size:
        return KeypointTargets(code, known)
    offsets = (keypoints[:, None, :, :2] - centres[:, None]) / stride  # M×N×K×2
    distances = np.nan_to_num(np.linalg.norm(offsets, axis=3), nan=np.inf)
    code[..., :2] = offsets[owner, np.arange(len(centres))]
    code[..., 2:4] = np.take_along_axis(offsets, distances.argmin(axis=0)[None, ..., None], axis=0)[0]
    code[..., 4] = np.where(keypoints[owner, :, 2] == UNLABELLED, np.nan, keypoints[owner, :, 2] == VISIBLE)
    known[:] = weights[:, None, None]
    known[..., 2:4] = (np.maximum(1 - (distances.min(axis=0) / NEAR) ** 2, 0) / (np.pi * NEAR**2 / 2))[..., None]
    return KeypointTargets(np.nan_to_num(code), known * ~np.isnan(code))


def keypoint_loss(code: Tensor, targets: Tensor, weights: Tensor) -> Tensor:
    """L1 on the offsets and cross-entropy on visibility, each a mean over the labelled points. All are B×N×K×5."""
    errors = torch.cat(
        [
            (code[..., :4] - targets[..., :4]).abs(),
            F.binary_cross_entropy_with_logits(code[..., 4:], targets[..., 4:], reduction="none"),
        ],
        dim=-1,
    )
    return ((errors * weights).sum(dim=(0, 1, 2)) / weights.sum(dim=(0, 1, 2)).clamp(min=1)).sum()
