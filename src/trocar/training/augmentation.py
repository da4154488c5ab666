"""Random views of a frame, as another theatre's camera and light might have shown it."""

from dataclasses import dataclass, replace
from typing import Self

import cv2
import numpy as np
import torch
from torch.nn import functional as F

from trocar.core.arrays import Floats, Picture, Size
from trocar.core.boxes import Boxes
from trocar.core.frames import FrameLabels
from trocar.core.tags import UNKNOWN
from trocar.losses.targets import cell_centres
from trocar.runtime.preprocess import resize

_MAX_ZOOM = 1.8  # a tool comes much nearer to the lens in some operations than in others
_MAX_TURN = 20  # degrees
_UPSIDE_DOWN = 0.15
_ON_AN_OBJECT = 0.8
_WHOLE_ENOUGH = 0.5  # of a box's area; what shows less becomes an ignore region


@dataclass(frozen=True, eq=False)
class RandomAffine:
    """Takes a point of a `source` picture to `linear @ point + shift` in a `window`."""

    source: Size
    window: Size
    linear: Floats
    shift: Floats

    @classmethod
    def random(cls, source: Size, boxes: Boxes, seen: Size, window: Size, rng: np.random.Generator) -> Self:
        """A window on a picture that the network would see at size `seen`, zoomed, turned and flipped."""
        zoom = _MAX_ZOOM ** rng.uniform(-1.2, 1) * 1.1 ** rng.uniform(-1, 1, 2) * np.array(seen) / source
        turn = np.deg2rad(rng.uniform(-_MAX_TURN, _MAX_TURN)) * (rng.random() < 0.5)
        rotation = np.array([[np.cos(turn), -np.sin(turn)], [np.sin(turn), np.cos(turn)]])
        linear = rotation * zoom * np.where(rng.random(2) < (0.5, _UPSIDE_DOWN), -1, 1)
        centre = _window_centre(boxes.objects, np.array(source), np.array(window) / zoom, rng)
        return cls(source, window, linear, np.array(window) / 2 - linear @ centre)

    def picture(self, picture: Picture) -> Picture:
        # OpenCV puts a pixel's centre at whole coordinates, where boxes put its corner.
        matrix = np.column_stack([self.linear, self.shift + self.linear.sum(axis=1) / 2 - 0.5])
        return np.asarray(cv2.warpAffine(picture, matrix, self.window), np.uint8)

    def boxes(self, boxes: Boxes) -> Boxes:
        middle = boxes.xyxy.reshape(-1, 2, 2).mean(axis=1) @ self.linear.T + self.shift
        # Turn the ellipse inside each box: turning the corners would make every box looser.
        half = np.sqrt((boxes.sides / 2) ** 2 @ (self.linear**2).T)
        whole = replace(boxes, xyxy=np.hstack([middle - half, middle + half]))
        shown = whole.clipped(self.window)
        return replace(shown, ignore=boxes.ignore | (shown.areas < _WHOLE_ENOUGH * whole.areas))[shown.areas > 0]

    def cells(self, values: Floats, stride: int) -> Floats:
        """Read an H×W×channels map of the source at the centre of each of the window's cells. Outside it is NaN."""
        places = (cell_centres(self.window, stride).numpy() - self.shift) @ np.linalg.inv(self.linear).T
        grid = torch.from_numpy(2 * places / self.source - 1).float().view(1, self.window.height // stride, -1, 2)
        maps = torch.from_numpy(values).float().permute(2, 0, 1)[None]
        read = F.grid_sample(maps, grid, padding_mode="border", align_corners=False)[0].permute(1, 2, 0)
        return read.where(grid[0].abs().amax(dim=2, keepdim=True) < 1, torch.nan).numpy()


def colour_jitter(picture: Picture, rng: np.random.Generator) -> Picture:
    saturation = rng.uniform(0.6, 1.4)
    mixing = saturation * np.eye(3) + (1 - saturation) / 3
    gain = 1.4 ** rng.uniform(-1, 1) * 1.15 ** rng.uniform(-1, 1, 3)
    curve = 255 * np.linspace(0, 1, 256) ** (1.5 ** rng.uniform(-1, 1))
    lit = cv2.transform(cv2.LUT(picture, curve.round().astype(np.uint8)), gain[:, None] * mixing)
    if rng.random() < 0.2:
        lit = cv2.GaussianBlur(lit, (5, 5), rng.uniform(0.5, 1.3))
    return np.asarray(lit, np.uint8)


def plain_view(
    picture: Picture, boxes: Boxes, seen: Size, window: Size, rng: np.random.Generator
) -> tuple[Picture, Boxes]:
    """Detectron2's augmentation, for `boxes` at size `seen`: shrink a little, maybe mirror, and pad to the window."""
    size = Size(*(np.array(seen) * rng.uniform(0.8, 1)).round().astype(int).tolist())
    picture, boxes = resize(picture, size), boxes.resized(seen, size)
    if rng.random() < 0.5:
        picture, boxes = picture[:, ::-1], mirrored(boxes, size.width)
    padding = ((0, window.height - size.height), (0, window.width - size.width), (0, 0))
    return np.pad(without_ignored(picture, boxes), padding), boxes.objects


def without_ignored(picture: Picture, boxes: Boxes) -> Picture:
    """Black out the ignore regions, but no object, for a loss that would take them for background."""
    hidden = np.zeros(picture.shape[:2], np.bool_)
    for ignore in (True, False):
        for x1, y1, x2, y2 in boxes.xyxy[boxes.ignore == ignore].round().astype(int).clip(min=0):
            hidden[y1:y2, x1:x2] = ignore
    return picture * ~hidden[..., None]


def mirrored(boxes: Boxes, width: int) -> Boxes:
    x1, y1, x2, y2 = boxes.xyxy.T
    return replace(boxes, xyxy=np.stack([width - x2, y1, width - x1, y2], axis=1))


def mosaic(left: tuple[Picture, FrameLabels], right: tuple[Picture, FrameLabels]) -> tuple[Picture, FrameLabels]:
    """Two views as one. A class that is unknown on either is ignored on that side."""
    parts, x = [], 0
    for picture, known in (left, right):
        boxes = known.boxes_ignoring_unknown(Size.of(picture))
        parts.append(replace(boxes, xyxy=boxes.xyxy + np.array([x, 0, x, 0])))
        x += picture.shape[1]
    everything = np.ones_like(known.boxed)
    return np.hstack([left[0], right[0]]), FrameLabels(Boxes.join(parts), everything, np.full_like(known.tags, UNKNOWN))


def _window_centre(objects: Boxes, source: Floats, extent: Floats, rng: np.random.Generator) -> Floats:
    """A window smaller than the picture might show only background, so it seeks out an object."""
    slack = np.abs(source - extent) / 2 + 0.1 * extent
    centre: Floats = source / 2 + rng.uniform(-1, 1, 2) * slack
    if len(objects) and extent.prod() < 0.75 * source.prod() and rng.random() < _ON_AN_OBJECT:
        of_one_class = objects[objects.labels == rng.choice(np.unique(objects.labels))]
        middle = rng.choice(of_one_class.xyxy).reshape(2, 2).mean(axis=0)
        centre = (middle + rng.uniform(-0.4, 0.4, 2) * extent).clip(source / 2 - slack, source / 2 + slack)
    return centre
