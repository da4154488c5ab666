"""Flat outlines turned into lit, rounded objects, and pasted into a picture at any pose."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import cv2
import numpy as np
from numpy.typing import ArrayLike

from trocar.core.arrays import Floats, Picture

DETAIL = 320
"""Pixels per unit of outline at which a sprite is shaded."""
MARGIN = 0.1
"""Room around an outline for its contact shadow."""
LAMP = np.array([0.15, -0.4, 0.9], np.float32)


class Material(NamedTuple):
    colour: ArrayLike
    gloss: float = 0.6
    mirror: float = 0.0
    """How strongly it shows the light and dark bands of polished metal."""

    def lit(self, relief: Floats) -> Floats:
        """Shade a height map, in pixels, to RGB."""
        down, across = np.gradient(relief)
        facing = ((LAMP[2] - LAMP[0] * across - LAMP[1] * down) / np.sqrt(1 + across**2 + down**2)).clip(0, 1)
        diffuse = (0.25 + 0.75 * facing) * (1 - self.mirror * np.sin(9 * facing) ** 2)
        shaded: Floats = (
            diffuse[..., None] * np.array(self.colour, np.float32) + 255 * self.gloss * facing[..., None] ** 60
        )
        return shaded.clip(0, 255)


def pose(place: complex = 0, angle: float = 0, scale: float = 1, squash: float = 1) -> Floats:
    """The 3×3 matrix that squashes y, scales, turns and then moves."""
    cos, sin = scale * np.cos(angle), scale * np.sin(angle)
    return np.array([[cos, -sin * squash, place.real], [sin, cos * squash, place.imag], [0, 0, 1]])


def moved(points: ArrayLike, matrix: Floats) -> Floats:
    return np.asarray(np.asarray(points) @ matrix[:2, :2].T + matrix[:2, 2], np.float64)


def fill(canvas: Picture, outline: Floats, colour: tuple[float, ...]) -> None:
    """Fill a polygon with sub-pixel corners, so that slow movement does not step."""
    cv2.fillPoly(canvas, [np.rint(outline * 16).astype(np.int32)], colour, cv2.LINE_AA, shift=4)


@dataclass(frozen=True)
class Sprite:
    """One rigid part."""

    pixels: Picture
    """RGB multiplied by opacity, then opacity."""
    frame: Floats
    """The matrix from its pixels to the units of its outline."""
    outline: Floats
    """One polygon; a seam leads to the hole, if any, through which other things show."""

    @classmethod
    def mould(cls, outline: ArrayLike, material: Material, bevel: float, scale: float, hole: ArrayLike = ()) -> Self:
        """Round off an outline over the width `bevel`, for pasting at about `scale` pixels a unit."""
        outline = np.asarray(outline, np.float64)
        corner = outline.min(axis=0) - MARGIN
        width, height = ((np.ptp(outline, axis=0) + 2 * MARGIN) * DETAIL).astype(int)
        mask = np.zeros((height, width), np.uint8)
        rings = [np.reshape(ring, (-1, 2)) for ring in (outline, hole) if np.size(ring)]
        cv2.fillPoly(mask, [np.rint((ring - corner) * DETAIL).astype(np.int32) for ring in rings], (1,))
        radius = bevel * DETAIL
        inset = np.minimum(cv2.distanceTransform(mask, cv2.DIST_L2, cv2.DIST_MASK_PRECISE), radius)
        relief = cv2.GaussianBlur(np.sqrt(inset * (2 * radius - inset)), (0, 0), 1 + radius / 8)
        solid = cv2.GaussianBlur(mask.astype(np.float32), (0, 0), 0.8)
        shadow = 0.7 * cv2.GaussianBlur(solid, (0, 0), MARGIN * DETAIL / 2.5 * min(1, 8 * bevel))
        pixels = np.dstack(
            [material.lit(np.asarray(relief, np.float32)) * solid[..., None], 255 * np.maximum(solid, shadow)]
        )
        shrink = 1.5 * scale / DETAIL
        small = cv2.resize(pixels, None, fx=shrink, fy=shrink, interpolation=cv2.INTER_AREA)
        frame = pose(complex(*corner), scale=1 / DETAIL) @ pose((0.5 + 0.5j) * (1 / shrink - 1), scale=1 / shrink)
        seamed = np.concatenate([np.vstack([ring, ring[0]]) for ring in rings])
        return cls(small.round().astype(np.uint8), frame, seamed)

    def paste(self, picture: Picture, matrix: Floats) -> None:
        """Blend into the picture, touching only the pixels around the outline."""
        matrix = matrix @ self.frame
        rows, columns = self.pixels.shape[:2]
        corners = moved([(0, 0), (columns, 0), (0, rows), (columns, rows)], matrix)
        (left, top), (right, bottom) = np.array([corners.min(axis=0), corners.max(axis=0) + 1], int).clip(min=0)
        region = picture[top:bottom, left:right]
        if region.size:
            layer = cv2.warpAffine(self.pixels, (pose(-complex(left, top)) @ matrix)[:2], region.shape[1::-1])
            clear = cv2.cvtColor(255 - layer[..., 3], cv2.COLOR_GRAY2RGB)
            region[:] = cv2.add(cv2.multiply(region, clear, scale=1 / 255), cv2.cvtColor(layer, cv2.COLOR_RGBA2RGB))
