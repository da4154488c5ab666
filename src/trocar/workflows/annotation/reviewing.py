"""A video under the model's boxes, and the moments in it that deserve a look."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from trocar.core.boxes import Boxes
from trocar.core.frames import FrameId
from trocar.project.splits import Footage
from trocar.sampling.runs import find_runs
from trocar.sampling.uncertainty import doubtful_moments
from trocar.workflows.annotation.messages import Prediction, predicted_frames

_PREDICTIONS_A_SECOND = (1, 4)  # the teacher is slower than the video, so the page interpolates between these
_PREDICTIONS_AHEAD = 40
_NEAR_SECONDS = 120


@dataclass(frozen=True)
class Review:
    boxes: dict[int, Boxes]
    """By frame, near the playhead."""
    moments: dict[int, tuple[str, int]]
    """By frame, over the whole video: why to look, and at which class."""


def frames_to_watch(part: Footage, playhead: int, paused: bool) -> list[tuple[FrameId, ...]]:
    """Passes over what lies ahead, coarse to fine. The first alone keeps up with playback on a small CPU."""
    start = min(int(np.searchsorted(part.frames, playhead)), len(part.frames) - 1)
    passes = [np.array([start])] if paused else []
    for rate in _PREDICTIONS_A_SECOND:
        rows, _ = find_runs(np.floor(part.times * rate))
        passes.append(rows[rows >= start][:_PREDICTIONS_AHEAD])
    return [tuple(FrameId(part.video.name, frame) for frame in part.frames[rows].tolist()) for rows in passes]


def review(part: Footage, playhead: int, predictions: Mapping[FrameId, Prediction]) -> Review:
    frames, labels = predicted_frames(part, predictions), part.labels
    predicted = [predictions[FrameId(part.video.name, frame)] for frame in frames.tolist()]
    scores = np.zeros((len(frames), labels.classes))
    for row, prediction in enumerate(predicted):
        np.maximum.at(scores[row], prediction.found.labels, prediction.found.scores)
    moments = doubtful_moments(part.times[np.searchsorted(part.frames, frames)], scores, labels.tags(frames))
    near = np.flatnonzero(np.abs(frames - playhead) <= _NEAR_SECONDS * part.video.fps)
    return Review(
        {int(frames[row]): predicted[row].shown for row in near},
        {int(frames[row]): moments[row] for row in sorted(moments) if frames[row] not in labels.boxes},
    )
