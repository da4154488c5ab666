"""The distance from a cell to each edge of its box, as a distribution over bins (Li et al., arXiv 2006.04388).

Unlike theirs, the bins widen with distance and begin below zero: from half a cell beyond the edge, as for a box smaller
than a cell, to 33 cells.
"""

import torch
from torch import Tensor

BINS = 24
_FIRST, _LAST = -0.25, 3.5
_EVEN_UP_TO = 2.0  # cells; beyond this, a bin's width grows with its distance


def bin_places() -> Tensor:
    return torch.linspace(_FIRST, _LAST, BINS)


def expected_distances(logits: Tensor) -> Tensor:
    """In cells, from …×BINS logits. The mean is taken over places, so that a far bin's small share weighs little."""
    place = (logits.softmax(dim=-1) * bin_places().to(logits.device)).sum(dim=-1)
    return _EVEN_UP_TO * (place.exp() - (-place).exp()) / 2  # torch cannot export `sinh`


def distribution_focal_loss(logits: Tensor, distances: Tensor) -> Tensor:
    """Cross-entropy of each distribution against the two bins around the true distance, the nearer counting more."""
    place = (distances / _EVEN_UP_TO).asinh().clamp(_FIRST, _LAST)
    apart = (place[..., None] - bin_places().to(logits.device)).abs() * (BINS - 1) / (_LAST - _FIRST)
    return -((1 - apart).relu() * logits.log_softmax(dim=-1)).sum(dim=-1)
