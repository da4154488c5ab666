"""What every writer is given."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import NamedTuple

from trocar.core.arrays import Size
from trocar.core.boxes import Boxes
from trocar.core.choices import DEFAULT_FPS
from trocar.core.frames import FrameLabels
from trocar.core.shapes import DECIMALS
from trocar.formats.keypoints import Point


@dataclass(frozen=True, eq=False)
class ExportedPicture:
    id: int
    part: str
    """`train`, `test` or `model-labelled`."""
    file: PurePosixPath
    """Where the picture lies, from the export's folder."""
    size: Size
    known: FrameLabels
    video: str
    frame: int
    operation: str
    fps: float = DEFAULT_FPS
    video_frames: int = 0
    """One more than the number of the video's last frame."""


class BoxRow(NamedTuple):
    xyxy: list[float]
    label: int
    score: float
    ignore: bool
    track: int
    points: list[Point]


def box_rows(boxes: Boxes) -> Iterator[BoxRow]:
    columns = (boxes.xyxy.astype(float).round(DECIMALS), boxes.labels, boxes.scores, boxes.ignore, boxes.tracks)
    points = boxes.keypoints.round(DECIMALS).tolist()
    return map(BoxRow._make, zip(*(column.tolist() for column in columns), points, strict=True))


def pixels(value: float) -> str:
    """Whole numbers have no point, since many readers take no other."""
    return f"{value:.{DECIMALS}f}".rstrip("0").rstrip(".")


def grouped[T, K](items: Iterable[T], key: Callable[[T], K]) -> dict[K, list[T]]:
    groups = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return dict(groups)
