"""What each cell of a detector's grid should say about a frame."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from trocar.core.arrays import Floats, Size
from trocar.core.frames import FrameLabels
from trocar.core.keypoints import NO_KEYPOINTS, KeypointSchema
from trocar.losses.keypoints import keypoint_targets

_REGRESS_ABOVE = 0.3


class Targets(NamedTuple):
    """For B frames, N cells and C classes."""

    heat_map: Tensor  # B×N×C, 1 at an object's centre
    loss_mask: Tensor  # B×N×C, 0 where nothing is known
    xyxy: Tensor  # B×N×4
    box_weights: Tensor  # B×N, sums to 1 over each object's cells
    distances: Tensor  # B×N×4, in cells, from the centre outwards to each edge of `xyxy`
    keypoints: Tensor  # B×N×K×5
    keypoint_weights: Tensor


def cell_centres(size: Size, stride: int) -> Tensor:
    """`x, y` of every cell, row by row, N×2. It is in torch, so that an exported graph follows its input's size."""
    y, x = torch.meshgrid(torch.arange(size.height // stride), torch.arange(size.width // stride), indexing="ij")
    return (torch.stack([x.flatten(), y.flatten()], dim=1) + 0.5) * stride


def build_targets(
    frames: Sequence[FrameLabels], size: Size, stride: int, sigma: float, schema: KeypointSchema = NO_KEYPOINTS
) -> Targets:
    """`sigma` is the width of the heat map's Gaussians, as a share of a box's sides."""
    centres = cell_centres(size, stride).numpy()
    columns = zip(*(_frame_targets(frame, centres, stride, sigma, schema) for frame in frames), strict=True)
    return Targets(*(torch.from_numpy(np.stack(column)) for column in columns))


def _frame_targets(
    frame: FrameLabels, centres: Floats, stride: int, sigma: float, schema: KeypointSchema
) -> tuple[Floats, ...]:
    cells = len(centres)
    heat_map = np.zeros((cells, len(frame.boxed)), np.float32)
    loss_mask = np.tile(frame.boxed.astype(np.float32), (cells, 1))
    xyxy = np.tile(np.array([0, 0, 1, 1], np.float32), (cells, 1))
    box_weights, owner = np.zeros(cells, np.float32), np.zeros(cells, np.int64)

    regions = frame.boxes[frame.boxes.ignore]
    for box, label in zip(regions.xyxy, regions.labels, strict=True):
        loss_mask[((centres >= box[:2] - stride / 2) & (centres <= box[2:] + stride / 2)).all(axis=1), label] = 0

    objects = frame.boxes.objects
    objects = objects[np.argsort(objects.areas, kind="stable")]
    if len(objects):
        gaussians = _gaussians(objects.xyxy, centres, stride, sigma)
        owner = gaussians.argmax(axis=0)
        for row, (box, label) in enumerate(zip(objects.xyxy, objects.labels, strict=True)):
            heat_map[:, label] = np.maximum(heat_map[:, label], gaussians[row])
            own = (owner == row) & (gaussians[row] > _REGRESS_ABOVE)
            loss_mask[own, label] = 1
            xyxy[own] = box
            box_weights[own] = gaussians[row, own] / gaussians[row, own].sum()
    distances = np.hstack([centres - xyxy[:, :2], xyxy[:, 2:] - centres]) / stride
    keypoints = keypoint_targets(schema.columns(objects.keypoints), centres, stride, owner, box_weights)
    return heat_map, loss_mask, xyxy, box_weights, distances, *keypoints


def _gaussians(xyxy: Floats, centres: Floats, stride: int, sigma: float) -> Floats:
    """A Gaussian around each box's centre, K×N. Each box in turn claims a cell of its own, however small it is."""
    widths = np.maximum(sigma * (xyxy[:, 2:] - xyxy[:, :2]), 0.35 * stride)
    middle = (xyxy[:, :2] + xyxy[:, 2:]) / 2
    distance = (((centres[None] - middle[:, None]) / widths[:, None]) ** 2).sum(axis=2)
    gaussians: Floats = np.exp((distance.min(axis=1, keepdims=True) - distance) / 2)
    for row in range(len(xyxy)):
        cell = distance[row].argmin()
        distance[:, cell] = np.inf
        gaussians[:, cell] = np.minimum(gaussians[:, cell], 0.99)
        gaussians[row, cell] = 1
    return gaussians
