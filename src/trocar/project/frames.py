"""Frames taken from the store together with what is known of them, and their pictures."""

import hashlib
import json
from collections.abc import Iterator, Sequence
from dataclasses import astuple, dataclass
from importlib.metadata import version
from itertools import groupby
from typing import get_args

import numpy as np

from trocar.core.arrays import Ints, Picture
from trocar.core.boxes import Boxes
from trocar.core.choices import Split
from trocar.core.frames import FrameId, FrameLabels
from trocar.media.masked import pictures_key
from trocar.media.source import Source
from trocar.metrics.frames import ScoredFrame
from trocar.project.splits import Footage, footage
from trocar.project.store import Transaction
from trocar.project.videos import Video


@dataclass(frozen=True, eq=False)
class LabelledFrame:
    video: Video
    source: Source
    frame: int
    time: float
    known: FrameLabels

    @property
    def key(self) -> FrameId:
        return FrameId(self.video.name, self.frame)

    @property
    def pictures_key(self) -> str:
        """Changes whenever the video's pictures do."""
        return pictures_key(self.video.content_hash, self.source)

    def scored(self, found: Boxes) -> ScoredFrame:
        return ScoredFrame(self.key, self.video.operation, self.time, self.known.boxes, self.known.boxed, found)


def labelled_frames(part: Footage, frames: Ints | Sequence[int]) -> list[LabelledFrame]:
    """Those of the frames that the footage has, ascending."""
    rows = np.flatnonzero(np.isin(part.frames, frames))
    columns = (part.frames[rows].tolist(), part.times[rows].tolist(), part.labels.frame_labels(part.frames[rows]))
    return [LabelledFrame(part.video, part.source, *row) for row in zip(*columns, strict=True)]


def boxed_by_split(db: Transaction) -> dict[Split, list[LabelledFrame]]:
    """Every boxed frame of each split that has any, in the order in which exports number them."""
    by_split = {
        split: [each for part in footage(db, split) for each in labelled_frames(part, [*part.labels.boxes])]
        for split in get_args(Split)
    }
    return {split: boxed for split, boxed in by_split.items() if boxed}


def thinned(frames: Sequence[LabelledFrame], most: int) -> list[LabelledFrame]:
    count = min(most, len(frames))
    return [frames[row * len(frames) // count] for row in range(count)]


def digest_of(frames: Sequence[LabelledFrame], *facts: object) -> str:
    """It changes with the frames' pictures and labels, with the facts, and with each release."""
    digest = hashlib.sha256(repr((version("trocar"), facts)).encode())
    for each in frames:
        record = (each.pictures_key, each.frame, astuple(each.known))
        digest.update(json.dumps(record, default=np.ndarray.tolist).encode())
    return digest.hexdigest()


def decode(wanted: Sequence[LabelledFrame]) -> Iterator[tuple[LabelledFrame, Picture]]:
    """Pictures one at a time, for frames in order of video and frame. A damaged frame is left out."""
    for source, group in groupby(wanted, lambda each: each.source):
        by_frame = {each.frame: each for each in group}
        for frame, picture in source.pictures(list(by_frame)):
            yield by_frame[frame], picture
