"""YOLO pose: after each row's box come the same number of keypoints, whatever its class."""

from collections.abc import Sequence
from typing import Annotated, NamedTuple

import numpy as np
from pydantic import Field

from trocar.core.arrays import Floats, Size
from trocar.core.boxes import Boxes
from trocar.core.errors import LabelError
from trocar.core.keypoints import NO_POINT, VISIBLE, KeypointSchema, padded_keypoints
from trocar.core.labels import numbered_names
from trocar.formats.json_files import Count, Record
from trocar.formats.keypoints import Point, flagged_point

_UNUSED = "-"
"""In `kpt_names`, it keeps the place of a point that only other classes have."""
_MOST_POINTS = 1000


class Pose(NamedTuple):
    names: Sequence[Sequence[str]]
    """For each class number, a name for every place in a row."""
    dimensions: int

    def listed(self, number: int) -> list[str]:
        return [name for name in self.names[number] if name != _UNUSED]

    def points(self, number: int, values: Sequence[float], where: str) -> dict[str, Point]:
        """From what follows a row's box. Without flags, the corner or a negative position means unlabelled."""
        names, step = self.names[number], self.dimensions
        if len(values) not in (0, step * len(names)):
            raise LabelError(
                f"{where}: the box is followed by {len(values)} values, and kpt_shape asks for {len(names)}×{step}. "
                "Make them agree."
            )
        points = {}
        for k, name in enumerate(names if values else ()):
            x, y, *flag = values[step * k : step * (k + 1)]
            if max(x, y) > 2:
                raise LabelError(f"{where}: a point seems to be in pixels. Divide by the picture's width and height.")
            unflagged = (x, y, VISIBLE) if min(x, y) >= 0 and (x or y) else NO_POINT
            points[name] = flagged_point(x, y, *flag) if flag else unflagged
        return points


class PoseSettings(Record):
    kpt_shape: tuple[Annotated[int, Field(ge=0, le=_MOST_POINTS)], Annotated[int, Field(ge=2, le=3)]] | None = None
    kpt_names: object = None
    flip_idx: list[Count] | None = None

    def pose(self, classes: int) -> Pose | None:
        if self.kpt_shape is None:
            return None
        count, dimensions = self.kpt_shape
        given = (
            self.kpt_names
            if isinstance(self.kpt_names, dict)
            else dict.fromkeys(map(str, range(classes)), self.kpt_names)
        )
        lists = (given.get(str(number)) for number in range(classes))
        padded = (
            [*map(str, each), *[_UNUSED] * count] if isinstance(each, list) else self._numbered(count) for each in lists
        )
        return Pose([names[:count] for names in padded], dimensions)

    def _numbered(self, count: int) -> list[str]:
        """Two that `flip_idx` swaps get names that swap."""
        names, flips = [*numbered_names(count)], dict(enumerate(self.flip_idx or ()))
        for k, other in flips.items():
            if k < other < count and flips.get(other) == k:
                names[k], names[other] = f"{names[k]}_l", f"{names[k]}_r"
        return names


def pose_settings(schema: KeypointSchema) -> dict[str, object]:
    names = [[name if name in own else _UNUSED for name in schema.names] for own in schema.by_class]
    return {
        "kpt_shape": [len(schema.names), 3],
        "flip_idx": schema.mirror.tolist(),
        "kpt_names": dict(enumerate(names)),
    }


def pose_columns(boxes: Boxes, size: Size, schema: KeypointSchema) -> Floats:
    """Ultralytics refuses a picture with a point outside it, so those are unlabelled."""
    points = padded_keypoints(boxes.keypoints, len(schema.names)) / (*size, 1)
    is_inside = ((points[..., :2] >= 0) & (points[..., :2] <= 1)).all(axis=2, keepdims=True)
    return np.where(is_inside, points, 0).reshape(len(boxes), 3 * len(schema.names))
