"""The measurements that need the boxed frames' pictures: blur, brightness and stability."""

import hashlib
from collections.abc import Iterable, Mapping, Sequence
from itertools import groupby
from pathlib import Path

import numpy as np

from trocar.core.arrays import Floats, Picture
from trocar.core.boxes import Boxes
from trocar.core.progress import Progress
from trocar.metrics.stability import Stability, StabilityMeter, is_dense
from trocar.project.cache import CachedArray
from trocar.project.frames import LabelledFrame, decode

_MOST_PIXELS = 256  # across; more are passed over


class PictureMeter:
    """It is shown each picture while that is at hand, so that none is decoded twice."""

    def __init__(self, frames: Iterable[LabelledFrame], classes: Sequence[str], threshold: float) -> None:
        self.qualities: dict[LabelledFrame, Floats] = {}
        self.dense = {video[0].video for video in boxed_videos(frames) if is_dense([each.time for each in video])}
        self._classes, self._threshold = classes, threshold
        self._measuring: dict[str, StabilityMeter] = {}
        self._finished: list[Stability] = []

    def add(self, frame: LabelledFrame, picture: Picture, found: Boxes) -> None:
        """In order of video and frame."""
        if not frame.known.boxed.any():
            return
        self.qualities[frame] = _blur_and_brightness(picture)
        if frame.video in self.dense:
            if (name := frame.video.name) not in self._measuring:
                self._finished = self.stability()
                self._measuring = {name: StabilityMeter(name, self._classes, self._threshold)}
            self._measuring[name].add(frame.scored(found), picture)

    def read(self, project: Path, found: Mapping[LabelledFrame, Boxes], progress: Progress) -> None:
        """Where the pictures are not at hand. Only dense videos are decoded every time, and not just the first."""
        videos = boxed_videos(found)
        for frames in progress(videos, "Measuring pictures", len(videos)):
            key = hashlib.sha256(repr((frames[0].pictures_key, [each.frame for each in frames])).encode()).hexdigest()
            if (cached := CachedArray.at(project, "qualities", key)).exists() and frames[0].video not in self.dense:
                self.qualities |= zip(frames, cached.load(), strict=True)
                continue
            for each, picture in decode(frames):
                self.add(each, picture, found[each])
            if all(each in self.qualities for each in frames):
                cached.save(np.array([self.qualities[each] for each in frames]))

    def stability(self) -> list[Stability]:
        return self._finished + [curve for meter in self._measuring.values() for curve in meter.result()]


def boxed_videos(frames: Iterable[LabelledFrame]) -> list[list[LabelledFrame]]:
    boxed = (each for each in frames if each.known.boxed.any())
    return [list(video) for _, video in groupby(boxed, lambda each: each.video)]


def _blur_and_brightness(picture: Picture) -> Floats:
    """Of the middle, clear of the scope's rim. Blur is the lack of fine contrast for the brightness."""
    height, width = picture.shape[:2]
    step = max(1, width // 2 // _MOST_PIXELS)
    middle = picture[height // 4 : height - height // 4 : step, width // 4 : width - width // 4 : step]
    green = middle[..., 1].astype(np.int16)
    brightness = float(green.mean())
    return np.array([-np.abs(np.diff(green, 2)).sum() / green.size / (brightness + 1), brightness])
