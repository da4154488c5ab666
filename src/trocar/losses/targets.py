"""What each cell of a detector's grid should say about a frame."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from trocar.core.arrays import Floats, Size
from trocar.core.frames import FrameLabels

_SIGMA = 0.2  # of a box's sides
_REGRESS_ABOVE = 0.3


class Targets(NamedTuple):
    """For B frames, N cells and C classes."""

    heat: Tensor  # B×N×C, 1 at an object's centre
    taught: Tensor  # B×N×C, 0 where nothing is known
    xyxy: Tensor  # B×N×4
    share: Tensor  # B×N, sums to 1 over each object's cells
    distances: Tensor  # B×N×4, in cells, from the centre outwards to each edge of `xyxy`


def cell_centres(size: Size, stride: int) -> Tensor:
    """`x, y` of every cell, row by row, N×2. It is in torch, so that an exported graph follows its input's size."""
    y, x = torch.meshgrid(torch.arange(size.height // stride), torch.arange(size.width // stride), indexing="ij")
    return (torch.stack([x.flatten(), y.flatten()], dim=1) + 0.5) * stride


def build_targets(frames: Sequence[FrameLabels], size: Size, stride: int, device: str) -> Targets:
    centres = cell_centres(size, stride).numpy()
    columns = zip(*(_frame_targets(frame, centres, stride) for frame in frames), strict=True)
    return Targets(*(torch.from_numpy(np.stack(column)).to(device) for column in columns))


def _frame_targets(frame: FrameLabels, centres: Floats, stride: int) -> tuple[Floats, ...]:
    cells = len(centres)
    heat = np.zeros((cells, len(frame.boxed)), np.float32)
    taught = np.tile(frame.boxed.astype(np.float32), (cells, 1))
    xyxy = np.tile(np.array([0, 0, 1, 1], np.float32), (cells, 1))
    share = np.zeros(cells, np.float32)

    regions = frame.boxes[frame.boxes.ignore]
    for box, label in zip(regions.xyxy, regions.labels, strict=True):
        taught[((centres >= box[:2] - stride / 2) & (centres <= box[2:] + stride / 2)).all(axis=1), label] = 0

    objects = frame.boxes.objects
    objects = objects[np.argsort(objects.areas, kind="stable")]
    if len(objects):
        closeness = _closeness(objects.xyxy, centres, stride)
        owner = closeness.argmax(axis=0)
        for row, (box, label) in enumerate(zip(objects.xyxy, objects.labels, strict=True)):
            heat[:, label] = np.maximum(heat[:, label], closeness[row])
            own = (owner == row) & (closeness[row] > _REGRESS_ABOVE)
            taught[own, label] = 1
            xyxy[own] = box
            share[own] = closeness[row, own] / closeness[row, own].sum()
    return heat, taught, xyxy, share, np.hstack([centres - xyxy[:, :2], xyxy[:, 2:] - centres]) / stride


def _closeness(xyxy: Floats, centres: Floats, stride: int) -> Floats:
    """A Gaussian around each box's centre, K×N. Each box in turn claims a cell of its own, however small it is."""
    sigma = np.maximum(_SIGMA * (xyxy[:, 2:] - xyxy[:, :2]), 0.35 * stride)
    middle = (xyxy[:, :2] + xyxy[:, 2:]) / 2
    distance = (((centres[None] - middle[:, None]) / sigma[:, None]) ** 2).sum(axis=2)
    closeness: Floats = np.exp((distance.min(axis=1, keepdims=True) - distance) / 2)
    for row in range(len(xyxy)):
        cell = distance[row].argmin()
        distance[:, cell] = np.inf
        closeness[:, cell] = np.minimum(closeness[:, cell], 0.99)
        closeness[row, cell] = 1
    return closeness
