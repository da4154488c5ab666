"""The loss on boxed frames."""

from torch import Tensor
from torch.nn import functional as F
from torchvision.ops import generalized_box_iou_loss

from trocar.losses.edges import distribution_focal_loss
from trocar.losses.targets import Targets

_BOX_WEIGHT = 2.0
_SIZE_WEIGHT = 0.25
_EDGE_WEIGHT = 0.25


def detection_loss(logits: Tensor, xyxy: Tensor, edges: Tensor | None, targets: Targets) -> Tensor:
    """Quality focal loss (Li et al., arXiv 2006.04388) on B×N×C logits plus GIoU on B×N×4 boxes.

    Every object counts equally in the box term, whatever its size. GIoU is flat for a box that is far too large, so
    the term also has the error in the logarithm of each side, whose slope brings such a box back. If the boxes
    came from distributions over `edges`, those are taught too.
    """
    entropy = F.binary_cross_entropy_with_logits(logits, targets.heat, reduction="none")
    focal = entropy * (logits.sigmoid() - targets.heat).square() * targets.taught
    own = targets.share > 0
    giou: Tensor = generalized_box_iou_loss(xyxy[own], targets.xyxy[own])
    sizes = (_log_sides(xyxy[own]) - _log_sides(targets.xyxy[own])).abs().sum(dim=1)
    errors = giou + _SIZE_WEIGHT * sizes
    if edges is not None:
        errors = errors + _EDGE_WEIGHT * distribution_focal_loss(edges[own], targets.distances[own]).mean(dim=1)
    boxes = (errors * targets.share[own]).sum() / targets.share.sum().clamp(min=1)
    return focal.sum() / targets.heat.sum().clamp(min=1) + _BOX_WEIGHT * boxes


def _log_sides(xyxy: Tensor) -> Tensor:
    return (xyxy[:, 2:] - xyxy[:, :2]).log1p()
