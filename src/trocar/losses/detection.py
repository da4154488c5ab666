"""The loss on boxed frames."""

from dataclasses import dataclass

from torch import Tensor
from torch.nn import functional as F
from torchvision.ops import generalized_box_iou_loss

from trocar.losses.edges import distribution_focal_loss
from trocar.losses.keypoints import keypoint_loss
from trocar.losses.targets import Targets


@dataclass(frozen=True)
class LossConfig:
    sigma: float
    """Of the heat map's Gaussians, as a share of a box's sides."""
    box_weight: float
    size_weight: float
    dfl_weight: float
    keypoint_weight: float


def detection_loss(
    logits: Tensor, xyxy: Tensor, edges: Tensor | None, keypoints: Tensor | None, targets: Targets, config: LossConfig
) -> Tensor:
    """Quality focal loss (Li et al., arXiv 2006.04388) on B×N×C logits plus GIoU on B×N×4 boxes.

    Every object counts equally in the box term, whatever its size. GIoU is flat for a box that is far too large, so
    the term also has the error in the logarithm of each side, whose slope brings such a box back. If the boxes
    came from distributions over `edges`, it has the distribution focal loss too.
    """
    targets = Targets(*(each.to(logits.device) for each in targets))
    entropy = F.binary_cross_entropy_with_logits(logits, targets.heat_map, reduction="none")
    focal = entropy * (logits.sigmoid() - targets.heat_map).square() * targets.loss_mask
    own = targets.box_weights > 0
    giou: Tensor = generalized_box_iou_loss(xyxy[own], targets.xyxy[own])
    sizes = (_log_sides(xyxy[own]) - _log_sides(targets.xyxy[own])).abs().sum(dim=1)
    errors = giou + config.size_weight * sizes
    if edges is not None:
        errors = errors + config.dfl_weight * distribution_focal_loss(edges[own], targets.distances[own]).mean(dim=1)
    boxes = (errors * targets.box_weights[own]).sum() / targets.box_weights.sum().clamp(min=1)
    loss = focal.sum() / targets.heat_map.sum().clamp(min=1) + config.box_weight * boxes
    if keypoints is not None:
        loss = loss + config.keypoint_weight * keypoint_loss(keypoints, targets.keypoints, targets.keypoint_weights)
    return loss


def _log_sides(xyxy: Tensor) -> Tensor:
    return (xyxy[:, 2:] - xyxy[:, :2]).log1p()
