"""Feature distillation (Romero et al., arXiv 1412.6550): the student learns to predict the teacher's features.

A frame's boxes say a few numbers about it, and some are wrong. Its features say something true about every cell.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import torch
from torch import Tensor, nn

from trocar.core.arrays import Floats
from trocar.training.samples import Sample

_PCA_FRAMES = 100
_LEAST_VARIANCE = 1e-4


def distillation_targets[K](samples: Mapping[K, Sample[Floats]], channels: int) -> dict[K, Floats]:
    pca = FeaturePca.of(
        [each.load() for each in [*samples.values()][:: math.ceil(len(samples) / _PCA_FRAMES)]], channels
    )
    return {key: pca(sample.load()) for key, sample in samples.items()}


@dataclass(frozen=True, eq=False)
class FeaturePca:
    """A feature map's leading principal components, half whitened so that the small ones count."""

    mean: Floats
    axes: Floats  # features × components

    @classmethod
    def of(cls, maps: Sequence[Floats], components: int) -> Self:
        tokens = torch.cat([torch.from_numpy(each).flatten(0, 1) for each in maps]).float()
        variances, axes = torch.linalg.eigh(tokens.T.cov(correction=0))
        stds = variances[-components:].clamp(min=_LEAST_VARIANCE).sqrt()
        return cls(tokens.mean(dim=0).numpy(), (axes[:, -components:] / (stds * stds.mean()).sqrt()).numpy())

    def __call__(self, features: Floats) -> Floats:
        """In NumPy: between results that are kept, torch's aligned temporaries would leave gigabytes of holes."""
        return ((features - self.mean) @ self.axes).astype(np.float16)


class DistillationHead(nn.Sequential):
    """Predicts the teacher's features from the student's. It serves training only, and is no part of the model."""

    def __init__(self, width: int, channels: int) -> None:
        super().__init__(nn.Conv2d(width, 2 * width, 1), nn.ReLU(), nn.Conv2d(2 * width, channels, 1))

    def loss(self, features: Tensor, targets: Tensor) -> Tensor:
        """The mean squared error, for B×width×H×W features, over those of B×H×W targets that are not NaN."""
        given = ~targets[..., 0].isnan()
        errors: Tensor = (self(features).permute(0, 2, 3, 1)[given] - targets[given]).square().mean(dim=1)
        return errors.sum() / given.sum().clamp(min=1)
