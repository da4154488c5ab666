"""What a model gives a user: boxes that know their classes' names and their picture."""

from __future__ import annotations  # or `inspect.signature` would fail on the types that load late

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from math import isnan
from typing import TYPE_CHECKING, Any, NamedTuple, Self, overload

import numpy as np

from trocar.core.arrays import Bools, Ints, Picture
from trocar.core.boxes import COLUMNS, NO_TRACK, Boxes
from trocar.core.display import html_table
from trocar.core.keypoints import UNLABELLED, VISIBLE, padded_keypoints, point_columns
from trocar.core.words import counted

if TYPE_CHECKING:
    import pandas as pd
    import supervision as sv
    from PIL.Image import Image

KEYS = ("class", "score", "x1", "y1", "x2", "y2", "track")
"""Of a box as a dictionary or a table's row."""


class Keypoint(NamedTuple):
    """A hidden one may have no position, and then has NaN."""

    x: float
    y: float
    visible: bool = True


class Detection(NamedTuple):
    """One box."""

    name: str
    score: float
    xyxy: tuple[float, float, float, float]
    track: int | None = None
    ignore: bool = False
    points: Mapping[str, Keypoint] = {}
    """By name, without those that are unlabelled."""


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Detections(Boxes):
    """The boxes on one picture. A loop or a number gives a `Detection`, and a mask or a slice `Detections`."""

    classes: Sequence[str]
    """The names that `labels` point into."""
    point_names: Sequence[str]
    """What the columns of `keypoints` stand for."""
    _picture: Callable[[], Picture] = field(compare=False)

    @classmethod
    def on(
        cls, picture: Callable[[], Picture], boxes: Boxes, classes: Sequence[str], point_names: Sequence[str] = ()
    ) -> Self:
        """The picture is fetched only if someone asks for it."""
        columns = {column: getattr(boxes, column) for column in COLUMNS}
        columns["keypoints"] = padded_keypoints(boxes.keypoints[:, : len(point_names)], len(point_names))
        return cls(**columns, classes=classes, point_names=point_names, _picture=picture)

    @property
    def picture(self) -> Picture:
        return self._picture()

    @property
    def names(self) -> list[str]:
        """Each box's class."""
        return [self.classes[label] for label in self.labels.tolist()]

    def __iter__(self) -> Iterator[Detection]:
        columns = (self.names, self.scores.tolist(), self.xyxy.tolist(), self.tracks.tolist(), self.ignore.tolist())
        for name, score, xyxy, track, ignore, row in zip(*columns, self.keypoints.tolist(), strict=True):
            named = zip(self.point_names, row, strict=True)
            points = {key: Keypoint(x, y, flag == VISIBLE) for key, (x, y, flag) in named if flag != UNLABELLED}
            yield Detection(name, score, tuple(xyxy), None if track == NO_TRACK else track, ignore, points)

    @overload
    def __getitem__(self, rows: int) -> Detection: ...
    @overload
    def __getitem__(self, rows: Bools | Ints | list[int] | slice) -> Self: ...
    def __getitem__(self, rows: int | Bools | Ints | list[int] | slice) -> Detection | Self:
        if isinstance(rows, int | np.integer):
            return next(iter(self[[int(rows)]]))
        return replace(self, **{column: getattr(self, column)[rows] for column in COLUMNS})

    def renamed(self, old: Sequence[str], new: Sequence[str]) -> Self:
        return replace(super().renamed(old, new), classes=new)

    def keypoints_renamed(self, old: Sequence[str], new: Sequence[str]) -> Self:
        return replace(super().keypoints_renamed(old, new), point_names=new)

    def only(self, *names: str) -> Self:
        """The boxes of these classes."""
        if strangers := set(names).difference(self.classes):
            raise ValueError(f"there is no class {min(strangers)!r}, only {', '.join(self.classes)}")
        return self[np.isin(self.labels, [self.classes.index(name) for name in names])]

    def plot(self) -> Image:
        """The picture with the boxes drawn, which Jupyter shows. `np.asarray` makes RGB bytes of it."""
        from PIL import Image

        from trocar.media.overlay import draw_boxes

        return Image.fromarray(draw_boxes(self.picture, self, self.classes))

    def to_dicts(self) -> list[dict[str, Any]]:
        """A point without a position has None."""
        keys = (*KEYS, *point_columns(self.point_names))
        places = self.keypoints[..., :2].reshape(len(self), 2 * len(self.point_names)).tolist()
        return [
            dict(
                zip(
                    keys,
                    (box.name, box.score, *box.xyxy, box.track, *(None if isnan(x) else x for x in xy)),
                    strict=True,
                )
            )
            for box, xy in zip(self, places, strict=True)
        ]

    def to_pandas(self) -> pd.DataFrame:
        return data_frame(self.to_dicts(), point_names=self.point_names)

    def to_supervision(self) -> sv.Detections:
        """`tracker_id` is None if there are boxes and none has a track, so a tracked video's is never None."""
        import supervision as sv

        return sv.Detections(
            self.xyxy.astype(np.float32),
            confidence=self.scores.astype(np.float32),
            class_id=self.labels.copy(),
            tracker_id=None if len(self) and (self.tracks == NO_TRACK).all() else self.tracks.copy(),
            data={"class_name": np.array(self.names, str)},
        )

    def to_supervision_keypoints(self) -> sv.KeyPoints:
        """Row by row with `to_supervision`. A point that is not visible has no confidence, and may be at 0, 0."""
        import supervision as sv

        if not (len(self) and self.point_names):
            return sv.KeyPoints.empty()
        xy, is_visible = np.nan_to_num(self.keypoints[..., :2]).astype(np.float32), self.keypoints[..., 2] == VISIBLE
        return sv.KeyPoints(
            xy, self.labels.astype(int), is_visible.astype(np.float32), data={"class_name": np.array(self.names, str)}
        )

    def __repr__(self) -> str:
        boxes = (f"{box.name}{'' if box.track is None else f' #{box.track}'} {box.score:.2f}" for box in self)
        return f"Detections({', '.join(boxes)})"

    def _repr_html_(self) -> str:
        rows = ((box.name, f"{box.score:.2f}", *(f"{x:.1f}" for x in box.xyxy), box.track) for box in self)
        return html_table(counted(len(self), "box"), KEYS, rows)

    def __reduce__(self) -> tuple[Callable[..., Self], tuple[object, ...]]:
        """A copy or a pickle takes the picture along, since it cannot take an open video."""
        return self.on, (self.picture.view, Boxes.join([self]), self.classes, self.point_names)


def data_frame(
    boxes: Iterable[Mapping[str, Any]], before: Sequence[str] = (), point_names: Sequence[str] = ()
) -> pd.DataFrame:
    """One row a box. It has its columns even without rows, and tracks stay whole numbers."""
    import pandas as pd

    points = point_columns(point_names)
    table = pd.DataFrame(list(boxes), columns=[*before, *KEYS, *points])
    return table.astype({"track": "Int64"} | dict.fromkeys(points, "float64"))
