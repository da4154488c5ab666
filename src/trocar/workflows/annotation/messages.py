"""What the studio and the learner's process say to each other."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from trocar.core.arrays import Ints
from trocar.core.boxes import Boxes
from trocar.core.frames import FrameId
from trocar.project.splits import Footage


@dataclass(frozen=True)
class LearnerRequest:
    """All that the studio wants at present. Each one replaces the last."""

    refit: int = 0
    """Goes up when the labels have changed enough."""
    watched: tuple[tuple[FrameId, ...], ...] = ()
    """Passes over a video that someone is playing."""
    upcoming: tuple[FrameId, ...] = ()


@dataclass(frozen=True)
class Refitted:
    fits: int
    """Since the head last started afresh, which voided its earlier predictions. 0 if it has learned nothing."""
    classes: tuple[int, ...]
    """The ids of those that its labels point to."""
    point_names: tuple[str, ...] = ()
    """What the columns of its keypoints stand for."""


@dataclass(frozen=True)
class Unscored:
    """The split did not pass the leakage check, so this refit adds no point to the learning curve."""

    reason: str


@dataclass(frozen=True)
class Prediction:
    """The teacher's view of one training frame. It is a cache, and never a label."""

    frame: FrameId
    found: Boxes
    """Down to doubtful scores, whatever the tags say."""
    proposed: Boxes
    """Held to the tags and verdicts: what a person is asked to accept."""
    uncertainty: float
    watched: bool


def predicted_frames(part: Footage, predictions: Mapping[FrameId, Prediction]) -> Ints:
    """Ascending, and only those that the footage still has."""
    frames = np.array([frame for video, frame in predictions if video == part.video.name], np.int64)
    return np.intersect1d(frames, part.frames, assume_unique=True)
