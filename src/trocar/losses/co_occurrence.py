"""A reward for naming tools together that the tags often show together: Fujii et al., arXiv 2401.02791, Eq. 4 to 6."""

import torch
from torch import Tensor

from trocar.core.choices import CoOccurrence
from trocar.core.tags import PRESENT, UNKNOWN


def pointwise_mutual_information(tags: Tensor) -> Tensor:
    """Eq. 5 from frames × C tags, C×C. Each pair counts the frames on which both are known; NaN if one never shows."""
    present, known = (tags == PRESENT).double(), (tags != UNKNOWN).double()
    together, alone, frames = present.T @ present, present.T @ known, known.T @ known
    return (together * frames / (alone * alone.T)).log().float()


def affinities(tags: Tensor, form: CoOccurrence) -> Tensor:
    """Eq. 6, C×C with a zero diagonal.

    As `printed`, 1 / (1 + exp(s)) falls as a pair co-occurs more, against the paper's text. `sigmoid` rises.
    """
    information = pointwise_mutual_information(tags)
    squashed = (-information if form == "printed" else information).sigmoid()
    return torch.where((information > 0) & (form != "off"), squashed, 0).fill_diagonal_(0)


def co_occurrence_loss(bag: Tensor, affinity: Tensor) -> Tensor:
    """Eq. 4, −pᵀSp, for one frame's C probabilities."""
    return -(bag @ affinity @ bag)
