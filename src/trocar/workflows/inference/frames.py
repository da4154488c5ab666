"""A frame with its detections, and a lazy stream of such frames."""

from __future__ import annotations  # or `inspect.signature` would fail on the types that load late

import inspect
import logging
from collections.abc import Generator, Iterator, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from typing import TYPE_CHECKING, Any, Self

from trocar.core.arrays import Picture
from trocar.core.choices import DEFAULT_FPS
from trocar.core.display import html_text
from trocar.core.keypoints import point_columns
from trocar.core.shapes import DECIMALS
from trocar.formats.detections_csv import FrameDetections
from trocar.media.overlay import draw_boxes
from trocar.project.redaction import Redaction
from trocar.runtime.results import Detection, Detections, data_frame

if TYPE_CHECKING:
    import pandas as pd
    import supervision as sv
    from PIL.Image import Image

logger = logging.getLogger(__name__)

_PLACE = ("source", "frame", "time")
_DECIMALS = {"score": 4} | dict.fromkeys(("x1", "y1", "x2", "y2"), DECIMALS)


@dataclass(frozen=True, eq=False)
class Input:
    """What the frames of one video, image sequence or stream share."""

    name: str
    """No other input of the run has it."""
    redaction: Redaction
    fps: float = DEFAULT_FPS
    pixel_aspect: Fraction = Fraction(1)
    stills: bool = False


@dataclass(frozen=True)
class DetectedFrame(FrameDetections):
    """It iterates, draws and converts as its `boxes` do."""

    boxes: Detections
    input: Input = field(repr=False)

    @property
    def picture(self) -> Picture:
        """As the detector saw it: black where the project hides it. A recording's is decoded when it is asked for."""
        return self.boxes.picture

    @property
    def classes(self) -> Sequence[str]:
        return self.boxes.classes

    @property
    def place(self) -> dict[str, object]:
        return dict(zip(_PLACE, (self.source, self.frame, round(self.time, 3)), strict=True))

    def __iter__(self) -> Iterator[Detection]:
        return iter(self.boxes)

    def overlay(self) -> Picture:
        """The picture with its boxes drawn."""
        return draw_boxes(self.picture, self.boxes, self.classes)

    def plot(self) -> Image:
        return self.boxes.plot()

    def to_dicts(self) -> list[dict[str, Any]]:
        return [self.place | box for box in self.boxes.to_dicts()]

    def to_pandas(self) -> pd.DataFrame:
        return data_frame(self.to_dicts(), _PLACE, self.boxes.point_names)

    def to_supervision(self) -> sv.Detections:
        return self.boxes.to_supervision()

    def to_supervision_keypoints(self) -> sv.KeyPoints:
        return self.boxes.to_supervision_keypoints()

    def to_json(self) -> dict[str, object]:
        decimals = _DECIMALS | dict.fromkeys(point_columns(self.boxes.point_names), DECIMALS)
        boxes = [
            box | {key: box[key] and round(box[key], n) for key, n in decimals.items()} for box in self.boxes.to_dicts()
        ]
        return self.place | self.size._asdict() | {"boxes": boxes}

    def _repr_html_(self) -> str:
        return html_text(f"{self.source}, frame {self.frame}, {self.time:.2f} s") + self.boxes._repr_html_()


class FrameStream(Iterator[DetectedFrame]):
    """Frames as they are detected, once through. Leaving a `with` block, or `close`, stops the work at once."""

    def __init__(self, frames: Generator[DetectedFrame], inputs: Sequence[str], point_names: Sequence[str]) -> None:
        self._frames, self._inputs, self._point_names = frames, inputs, point_names

    def __iter__(self) -> Self:
        if inspect.getgeneratorstate(self._frames) == inspect.GEN_CLOSED:  # as when a notebook's cell is run again
            logger.warning(
                "The stream of %s has ended. Ask for it again, or keep it as a list.", ", ".join(self._inputs)
            )
        return self

    def __next__(self) -> DetectedFrame:
        return next(self._frames)

    def close(self) -> None:
        self._frames.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def to_pandas(self) -> pd.DataFrame:
        """Go through the remaining frames. The columns are those of `detect`'s CSV."""
        return data_frame((box for frame in self for box in frame.to_dicts()), _PLACE, self._point_names)

    def __repr__(self) -> str:
        return f"<FrameStream of {', '.join(self._inputs)}: loop over it, or call to_pandas()>"
