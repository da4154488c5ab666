"""What the camera does to a picture: the black border around its field of view, and its own motion."""

import math

import cv2
import numpy as np

from trocar.core.arrays import Bools, Floats, Ints, Picture

STILL = np.eye(2, 3)

_BLACK = 24
_OFTEN_LIT = 0.2
_LEAST_FIELD = 0.2
"""A lit patch with less of the picture than this is something bright in a dark scene, and no field of view."""
_GRID = (14, 9)
_WINDOW, _LEVELS = 15, 3
_FLOW_WINDOW = (16, 16)  # OpenCV takes twice as long over one whose width is no multiple of 8
_LEAST_POINTS = 10
_TOLERANCE = 4.0
"""Pixels by which the usual point may stray from the camera's motion, since tissue is not rigid."""


def lit_pixels(picture: Picture) -> Bools:
    lit: Bools = cv2.inRange(picture, (0, 0, 0), (_BLACK,) * 3) == 0
    return lit


def field_of_view(lit: Ints, pictures: int) -> Floats:
    """The box around the picture inside its black border, in fractions, from how often each pixel was lit.

    Text that a recorder writes in the border is left out, since it is not joined to the picture.
    """
    height, width = lit.shape
    _, _, patches, _ = cv2.connectedComponentsWithStats((lit > _OFTEN_LIT * pictures).astype(np.uint8))
    left, top, across, down, _ = max(patches[1:].tolist(), key=lambda patch: patch[-1], default=[0] * 5)
    if across * down < _LEAST_FIELD * lit.size:
        return np.array([0.0, 0.0, 1.0, 1.0])
    return np.array([left / width, top / height, (left + across) / width, (top + down) / height])


def backdrop(lit: Bools, xyxy: Floats, shafts: Floats) -> Bools:
    """Where a picture shows only tissue: away from the border, which never moves, and from boxes and their shafts."""
    free = lit.astype(np.uint8)
    for (x1, y1, x2, y2), shaft in zip(np.rint(xyxy).astype(int).tolist(), shafts, strict=True):
        cv2.rectangle(free, (x1, y1), (x2, y2), (0,), cv2.FILLED)
        if length := math.hypot(*shaft):
            centre = np.array([x1 + x2, y1 + y2]) // 2
            end = centre + (shaft / length * max(lit.shape)).astype(int)
            cv2.line(free, centre.tolist(), end.tolist(), (0,), max(1, min(x2 - x1, y2 - y1, *lit.shape) // 2))
    return np.asarray(cv2.erode(free, np.ones((_WINDOW, _WINDOW), np.uint8)), bool)


def texture(picture: Picture) -> Picture:
    """A small picture's detail in grey, without its lighting, which changes as an instrument catches the light."""
    grey = cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY)
    return np.asarray(cv2.addWeighted(grey, 2, cv2.blur(grey, (_WINDOW, _WINDOW)), -2, 128), np.uint8)


def camera_motion(before: Picture, after: Picture, tissue: Bools) -> Floats:
    """The 2×3 similarity that takes one `texture` to the next, or `STILL` if the tissue agrees on none.

    Lucas-Kanade flow follows a grid of points on the later one's `tissue`, and least median of squares fits them.
    """
    height, width = after.shape
    columns, rows = (
        np.linspace(0, side, count + 2, dtype=int)[1:-1] for side, count in zip((width, height), _GRID, strict=True)
    )
    grid = np.stack(np.meshgrid(columns, rows), axis=-1).reshape(-1, 2)
    points = grid[tissue[grid[:, 1], grid[:, 0]]].astype(np.float32)
    if len(points) < _LEAST_POINTS or before.shape != after.shape:
        return STILL
    earlier, status, _ = cv2.calcOpticalFlowPyrLK(
        after,
        before,
        points,
        np.empty_like(points),
        winSize=_FLOW_WINDOW,
        maxLevel=_LEVELS,
        criteria=(cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 10, 0.02),
    )
    if (followed := status.ravel() == 1).sum() < _LEAST_POINTS:
        return STILL
    earlier, points = earlier[followed], points[followed]
    motion, _ = cv2.estimateAffinePartial2D(earlier, points, method=cv2.LMEDS)
    if motion is None or np.median(np.hypot(*(earlier @ motion[:, :2].T + motion[:, 2] - points).T)) > _TOLERANCE:
        return STILL
    return np.asarray(motion, float)


def camera_drift(motions: Floats, points: Floats) -> Floats:
    """How far the camera alone has carried a point since its first frame, from its motion onto each frame."""
    steps = np.einsum("nij,nj->ni", motions[1:, :, :2], points[:-1]) + motions[1:, :, 2] - points[:-1]
    return np.vstack([np.zeros(2), steps.cumsum(axis=0)])
