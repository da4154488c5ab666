"""The loss on tagged frames: multiple-instance learning, with a frame as the bag and its cells as the instances."""

from torch import Tensor
from torch.nn import functional as F

from trocar.core.tags import PRESENT, UNKNOWN

_TOP_CELLS = 3
_LEAST_PROBABILITY = 1e-7
_SHARPNESS = 2.0  # a cell that scores 0.8 makes its frame 0.94 sure


def mil_loss(logits: Tensor, tags: Tensor) -> Tensor:
    """Binary cross-entropy between B×C tags and the best of B×N×C logits. Unknown tags teach nothing.

    Fujii et al. (arXiv 2401.02791) pool with the maximum; the mean of the best few cells shares out the gradient.
    """
    bag = _SHARPNESS * logits.topk(min(_TOP_CELLS, logits.shape[1]), dim=1).values.mean(dim=1)
    known = tags != UNKNOWN
    entropy = F.binary_cross_entropy_with_logits(bag, (tags == PRESENT).float(), reduction="none")
    return (entropy * known).sum() / known.sum().clamp(min=1)


def max_pool(instances: Tensor) -> Tensor:
    """Fujii et al.'s Eq. 1 and 2: a frame's C probabilities from those of its N×C instances."""
    return instances.amax(dim=0)


def bag_loss(bag: Tensor, tags: Tensor) -> Tensor:
    """Their Eq. 3: binary cross-entropy between one frame's C probabilities and its tags, summed over known ones."""
    right = bag.where(tags == PRESENT, 1 - bag)
    return -((right + _LEAST_PROBABILITY).log() * (tags != UNKNOWN)).sum()
