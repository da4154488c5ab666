"""Where an instrument enters the picture from, and so which end of its box is the tip."""

from typing import Literal

import cv2
import numpy as np

from trocar.core.arrays import Bools, Floats, Picture

Side = Literal["left", "right"]

_RAYS, _SAMPLES, _SHORTEST_RAY = 48, 64, 3
_ANGLES = np.linspace(0, 2 * np.pi, _RAYS, endpoint=False)
_DIRECTIONS = np.column_stack([np.cos(_ANGLES), np.sin(_ANGLES)])
_DARK = 40
"""Grey levels added to the brightness, so that the noise of a black shaft is not taken for colour."""
_GREYER = (0.4, 0.8)
"""By how much the best ray is less colourful than the usual one: from no sign of a shaft to a clear one."""
_LEAST_COLOUR = 0.005
_FROM_TIP = 0.5
_CLEAR_SHAFT = 0.3
"""From this length, the mean of a track's shaft vectors gives a direction."""
_ENDS, _MIDDLE = 0.5, 0.05
"""Against a clear shaft, what it counts for the side where a track begins and ends, and where it mostly is."""


def find_shafts(picture: Picture, lit: Bools, xyxy: Floats) -> Floats:
    """For each box, a vector along its shaft, away from the tip: of length 1 if a shaft is clear, down to 0 if none is.

    Tissue has colour and instruments have little, so the shaft is the way out of the picture that crosses least colour.
    """
    red, green, blue = cv2.split(picture)
    brightness, least = cv2.max(cv2.max(red, green), blue), cv2.min(cv2.min(red, green), blue)
    colour = ((brightness - least) / (brightness + np.float32(_DARK))) ** 2 * lit
    layers, reach = cv2.merge([colour, lit.astype(np.float32)]), max(picture.shape)
    radii, shafts = np.arange(_SAMPLES) * reach / _SAMPLES, np.zeros((len(xyxy), 2))
    for shaft, (x1, y1, x2, y2) in zip(shafts, xyxy.tolist(), strict=True):
        polar = cv2.warpPolar(layers, (_SAMPLES, _RAYS), ((x1 + x2) / 2, (y1 + y2) / 2), reach, cv2.WARP_FILL_OUTLIERS)
        best = polar[..., 0].sum(axis=1).argmin()
        crossed, length = polar[:, radii > max(x2 - x1, y2 - y1) / 2].sum(axis=1).T  # beyond the box
        if length[best] >= _SHORTEST_RAY:
            density = crossed / np.maximum(length, 1) + _LEAST_COLOUR
            shaft[:] = _DIRECTIONS[best] * np.interp(1 - density[best] / np.median(density), _GREYER, (0, 1))
    return shafts


def shafts_from_tips(xyxy: Floats, tips: Floats) -> Floats:
    """As `find_shafts`, from the way back from each tip through its box. A head can bend, so this counts for less."""
    back = (xyxy[:, :2] + xyxy[:, 2:]) / 2 - tips
    reach = np.maximum(np.hypot(*(xyxy[:, 2:] - xyxy[:, :2]).T) / 2, np.hypot(*back.T))
    directions: Floats = _FROM_TIP * back / np.maximum(reach, 1)[:, None]
    return directions


def entry_direction(shaft: Floats, across: Floats) -> Floats:
    """The unit vector from a track's boxes towards where the instrument enters the picture.

    `shaft` is the mean of its shaft vectors. `across` is its place on each frame, from -1 (left) to 1 (right).
    """
    ends = across[[0, -1]] * abs(across[[0, -1]]) @ (1, 0.5)
    sign = 1.0 if shaft[0] + _ENDS * ends + _MIDDLE * across.mean() >= 0 else -1.0
    length = float(np.hypot(*shaft))
    return np.array([sign * abs(shaft[0]), shaft[1]]) / length if length >= _CLEAR_SHAFT else np.array([sign, 0])


def side_of(entry: Floats) -> Side:
    return "left" if np.signbit(entry[0]) else "right"


def box_ends(xyxy: Floats, entry: Floats) -> Floats:
    """Where the line of the shaft leaves each box. It estimates the tip of a class that has none marked."""
    centres, halves = (xyxy[:, :2] + xyxy[:, 2:]) / 2, (xyxy[:, 2:] - xyxy[:, :2]) / 2
    reach = (halves / np.maximum(abs(entry), np.finfo(np.float32).tiny)).min(axis=1, keepdims=True)
    points: Floats = centres - reach * entry
    return points
