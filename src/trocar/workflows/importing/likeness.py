"""Whether the pictures that came with labels are frames of a video."""

from collections import Counter
from collections.abc import Callable, Sequence
from functools import cached_property
from pathlib import Path

import cv2
import numpy as np

from trocar.core.arrays import Floats, Picture, Size
from trocar.media.checked import CheckedSource
from trocar.media.source import Source
from trocar.media.stills import read_picture
from trocar.project.videos import Video

_COMPARED_PICTURES = 3
_THUMBNAIL = Size(48, 32)
_SAME_PICTURE = 3.0  # mean difference in levels; encoding again costs about 1
_SAME_PLACE = 24.0  # in any one cell; a moved instrument makes more, where a fixed camera keeps the mean low
_PATIENCE = 10
"""After so many fruitless searches for one folder's pictures, only the videos found so far are searched."""
_BLACK = 12  # a level that a mask stays under in a JPEG
_LEAST_CONTRAST = 4.0
_BT601_TO_BT709 = np.array([[1.0864, -0.0723, -0.0141], [0.0965, 0.8451, 0.0584], [-0.0141, -0.0277, 1.0418]])
"""Tools differ on the colours of HD that names no matrix, so a picture may have been decoded the other way."""


class Samples:
    """A few of the pictures, each with the frame that it is said to be."""

    def __init__(self, pictures: Sequence[tuple[int, Path]]) -> None:
        rows = np.unique(np.linspace(0, len(pictures) - 1, _COMPARED_PICTURES).astype(int))
        self._files = dict(pictures[row] for row in rows)

    @cached_property
    def _thumbnails(self) -> dict[int, Floats]:
        return {frame: _thumbnail(read_picture(file, "RGB")) for frame, file in self._files.items()}

    @property
    def are_telling(self) -> bool:
        """Any video may have a black or fogged frame."""
        return any(each.std(axis=(0, 1)).max() > _LEAST_CONTRAST for each in self._thumbnails.values())

    def are_of(self, source: Source, strictly: bool = False) -> bool:
        """`strictly` is for a video that nothing else points to."""
        return all(frame in source.frames for frame in self._files) and all(
            _alike(brought, _thumbnail(source.picture(frame)), strictly) for frame, brought in self._thumbnails.items()
        )


class ContentSearch:
    """For pictures whose names give a frame but no video: which videos show them at that frame."""

    def __init__(self, videos: Sequence[Video], source: Callable[[Video], CheckedSource]) -> None:
        self._videos, self._source = videos, source
        self._found: dict[Video, None] = {}
        self._misses: Counter[Path] = Counter()

    def find(self, samples: Samples, folder: Path) -> list[Video]:
        def shows(video: Video) -> bool:
            source = self._source(video)
            return video.path != folder and not source.problem and samples.are_of(source, strictly=True)

        if not (self._videos and samples.are_telling):
            return []
        alike = list(filter(shows, self._found))
        if not alike and self._misses[folder] < _PATIENCE:
            alike = list(filter(shows, self._videos))
            self._misses[folder] += not alike
        self._found |= dict.fromkeys(alike)
        return alike


def _thumbnail(picture: Picture) -> Floats:
    return np.asarray(cv2.resize(picture, _THUMBNAIL, interpolation=cv2.INTER_AREA), np.float32)


def _alike(brought: Floats, own: Floats, strictly: bool) -> bool:
    """What is black in the picture that was brought may have been masked on its way out, so it is not compared."""
    masked = cv2.dilate((brought.max(axis=2) < _BLACK).astype(np.uint8), np.ones((3, 3), np.uint8))
    seen = 1 - masked if masked.mean() < 0.9 else 1
    differences = (
        np.abs(each - own).mean(axis=2) * seen for each in (brought, (brought @ _BT601_TO_BT709.T).clip(0, 255))
    )
    return any(each.mean() < _SAME_PICTURE and not (strictly and each.max() > _SAME_PLACE) for each in differences)
