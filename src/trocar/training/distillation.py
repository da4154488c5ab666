"""Hints: what the teacher's backbone sees at each place, for the student to imitate (Romero et al., arXiv 1412.6550).

A frame's boxes say a few numbers about it, and some are wrong. Its hints say something true about every cell.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import torch
from torch import Tensor, nn

from trocar.core.arrays import Floats

HINT_CHANNELS = 96
_LEAST_VARIANCE = 1e-4


@dataclass(frozen=True, eq=False)
class FeaturePca:
    """From a feature map to its hints: the leading principal components, half whitened so that the small ones count."""

    mean: Floats
    axes: Floats  # channels × HINT_CHANNELS

    @classmethod
    def of(cls, maps: Sequence[Floats]) -> Self:
        tokens = torch.cat([torch.from_numpy(each).flatten(0, 1) for each in maps]).float()
        variances, axes = torch.linalg.eigh(tokens.T.cov(correction=0))
        spreads = variances[-HINT_CHANNELS:].clamp(min=_LEAST_VARIANCE).sqrt()
        return cls(tokens.mean(dim=0).numpy(), (axes[:, -HINT_CHANNELS:] / (spreads * spreads.mean()).sqrt()).numpy())

    def __call__(self, features: Floats) -> Floats:
        """In NumPy: between results that are kept, torch's aligned temporaries would leave gigabytes of holes."""
        return ((features - self.mean) @ self.axes).astype(np.float16)


class DistillationHead(nn.Sequential):
    """Guesses the hints from the student's features. It serves training only, and is no part of the model."""

    def __init__(self, width: int) -> None:
        super().__init__(nn.Conv2d(width, 2 * width, 1), nn.ReLU(), nn.Conv2d(2 * width, HINT_CHANNELS, 1))

    def loss(self, features: Tensor, hints: Tensor) -> Tensor:
        """The mean squared error, for B×width×H×W features, over those of B×H×W hints that are not NaN."""
        given = ~hints[..., 0].isnan()
        errors: Tensor = (self(features).permute(0, 2, 3, 1)[given] - hints[given]).square().mean(dim=1)
        return errors.sum() / given.sum().clamp(min=1)
