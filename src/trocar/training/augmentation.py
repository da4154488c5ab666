"""Augmentation: a frame as another theatre's camera and light might have shown it."""

from dataclasses import dataclass, replace
from typing import Self

import cv2
import numpy as np
import torch
from torch.nn import functional as F

from trocar.core.arrays import Floats, Picture, Size
from trocar.core.boxes import Boxes
from trocar.core.frames import FrameLabels
from trocar.core.keypoints import HIDDEN, NO_KEYPOINTS, KeypointSchema
from trocar.core.tags import UNKNOWN
from trocar.losses.targets import cell_centres
from trocar.training.config import AugmentationConfig


@dataclass(frozen=True, eq=False)
class RandomAffine:
    """Takes a point of a `source` picture to `linear @ point + shift` in a `crop`."""

    source: Size
    crop: Size
    linear: Floats
    shift: Floats

    @classmethod
    def draw(
        cls, source: Size, boxes: Boxes, seen: Size, crop: Size, config: AugmentationConfig, rng: np.random.Generator
    ) -> Self:
        """A crop of a picture that the network would see at size `seen`, zoomed, turned and flipped."""
        zoom = config.max_zoom ** rng.uniform(-1.2, 1) * 1.1 ** rng.uniform(-1, 1, 2) * np.array(seen) / source
        angle = np.deg2rad(rng.uniform(-config.max_degrees, config.max_degrees)) * (rng.random() < config.rotation)
        rotation = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
        linear = rotation * zoom * np.where(rng.random(2) < (config.horizontal_flip, config.vertical_flip), -1, 1)
        centre = _crop_centre(boxes.objects, np.array(source), np.array(crop) / zoom, config.on_object, rng)
        return cls(source, crop, linear, np.array(crop) / 2 - linear @ centre)

    def picture(self, picture: Picture) -> Picture:
        # OpenCV puts a pixel's centre at whole coordinates, where boxes put its corner.
        matrix = np.column_stack([self.linear, self.shift + self.linear.sum(axis=1) / 2 - 0.5])
        return np.asarray(cv2.warpAffine(picture, matrix, self.crop), np.uint8)

    def boxes(self, boxes: Boxes, min_visible: float, schema: KeypointSchema = NO_KEYPOINTS) -> Boxes:
        middle = boxes.xyxy.reshape(-1, 2, 2).mean(axis=1) @ self.linear.T + self.shift
        # Turn the ellipse inside each box: turning the corners would make every box looser.
        half = np.sqrt((boxes.sides / 2) ** 2 @ (self.linear**2).T)
        whole = replace(boxes, xyxy=np.hstack([middle - half, middle + half]), keypoints=self._keypoints(boxes, schema))
        shown = whole.clipped(self.crop)
        return replace(shown, ignore=boxes.ignore | (shown.areas < min_visible * whole.areas))[shown.areas > 0]

    def _keypoints(self, boxes: Boxes, schema: KeypointSchema) -> Floats:
        """A point that leaves the crop is hidden."""
        keypoints = schema.columns(boxes.keypoints)
        keypoints[..., :2] = places = keypoints[..., :2] @ self.linear.T + self.shift
        keypoints[((places < 0) | (places > self.crop)).any(axis=2)] = (np.nan, np.nan, HIDDEN)
        return keypoints[:, schema.mirror] if np.linalg.det(self.linear) < 0 else keypoints

    def cells(self, values: Floats, stride: int) -> Floats:
        """Read an H×W×channels map of the source at the centre of each of the crop's cells. Outside it is NaN."""
        places = (cell_centres(self.crop, stride).numpy() - self.shift) @ np.linalg.inv(self.linear).T
        grid = torch.from_numpy(2 * places / self.source - 1).float().view(1, self.crop.height // stride, -1, 2)
        maps = torch.from_numpy(values).float().permute(2, 0, 1)[None]
        read = F.grid_sample(maps, grid, padding_mode="border", align_corners=False)[0].permute(1, 2, 0)
        return read.where(grid[0].abs().amax(dim=2, keepdim=True) < 1, torch.nan).numpy()


def colour_jitter(picture: Picture, config: AugmentationConfig, rng: np.random.Generator) -> Picture:
    saturation = rng.uniform(1 - config.saturation, 1 + config.saturation)
    mixing = saturation * np.eye(3) + (1 - saturation) / 3
    gain = config.max_brightness ** rng.uniform(-1, 1) * config.max_tint ** rng.uniform(-1, 1, 3)
    curve = 255 * np.linspace(0, 1, 256) ** (config.max_gamma ** rng.uniform(-1, 1))
    lit = cv2.transform(cv2.LUT(picture, curve.round().astype(np.uint8)), gain[:, None] * mixing)
    if rng.random() < config.blur:
        lit = cv2.GaussianBlur(lit, (5, 5), rng.uniform(0.5, 1.3))
    return np.asarray(lit, np.uint8)


def mirrored(boxes: Boxes, width: int, schema: KeypointSchema = NO_KEYPOINTS) -> Boxes:
    flipped = boxes.scaled(-1, 1).shifted(width, 0)
    keypoints = schema.columns(flipped.keypoints)[:, schema.mirror]
    return replace(flipped, xyxy=flipped.xyxy[:, [2, 1, 0, 3]], keypoints=keypoints)


def mosaic(left: tuple[Picture, FrameLabels], right: tuple[Picture, FrameLabels]) -> tuple[Picture, FrameLabels]:
    """Two crops side by side. A class that is unknown on either is ignored on that side."""
    parts, x = [], 0
    for picture, known in (left, right):
        parts.append(known.boxes_ignoring_unknown(Size.of(picture)).shifted(x, 0))
        x += picture.shape[1]
    everything = np.ones_like(known.boxed)
    return np.hstack([left[0], right[0]]), FrameLabels(Boxes.join(parts), everything, np.full_like(known.tags, UNKNOWN))


def _crop_centre(objects: Boxes, source: Floats, extent: Floats, on_object: float, rng: np.random.Generator) -> Floats:
    """A crop smaller than the picture might show only background, so it seeks out an object."""
    slack = np.abs(source - extent) / 2 + 0.1 * extent
    centre: Floats = source / 2 + rng.uniform(-1, 1, 2) * slack
    if len(objects) and extent.prod() < 0.75 * source.prod() and rng.random() < on_object:
        of_one_class = objects[objects.labels == rng.choice(np.unique(objects.labels))]
        middle = rng.choice(of_one_class.xyxy).reshape(2, 2).mean(axis=0)
        centre = (middle + rng.uniform(-0.4, 0.4, 2) * extent).clip(source / 2 - slack, source / 2 + slack)
    return centre
