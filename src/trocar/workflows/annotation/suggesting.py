"""The model's presence curves on a clip, and the intervals that they suggest."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from trocar.core.arrays import Floats
from trocar.core.choices import DEFAULT_THRESHOLD
from trocar.core.frames import FrameId
from trocar.project.splits import Footage
from trocar.sampling.runs import find_runs
from trocar.workflows.annotation.changes import Span, Stretch
from trocar.workflows.annotation.messages import Prediction, predicted_frames
from trocar.workflows.annotation.tagging import spans_of

_REACH_SECONDS = 1.0  # a prediction says nothing of frames further away
_SMOOTHING_SECONDS = 1.2
_LEAST_SECONDS = 0.5


@dataclass(frozen=True)
class Suggestions:
    frames: list[int]
    scores: list[list[float]]
    """By class, its best score on each of those frames, whatever the tags say."""
    suggested: list[list[Span]]


def suggest(part: Footage, stretch: Stretch, predictions: Mapping[FrameId, Prediction]) -> Suggestions:
    rows = slice(*part.frames.searchsorted((stretch.start, stretch.stop)))
    frames, times, classes = part.frames[rows], part.times[rows], part.labels.classes
    predicted = np.intersect1d(predicted_frames(part, predictions), frames)
    if not len(predicted):
        return Suggestions([], [[]] * classes, [[]] * classes)
    scores = np.zeros((classes, len(predicted)))
    for column, frame in enumerate(predicted.tolist()):
        found = predictions[FrameId(part.video.name, frame)].found
        np.maximum.at(scores[:, column], found.labels, found.scores)
    at = times[frames.searchsorted(predicted)]
    nearest = np.interp(times, at, np.arange(len(at))).round().astype(np.int64)
    reached = np.abs(at[nearest] - times) <= _REACH_SECONDS
    suggested = []
    for curve in _median_filtered(at, scores):
        present = reached & (curve[nearest] >= DEFAULT_THRESHOLD)
        starts, lengths = find_runs(present)
        lasting = times[starts + lengths - 1] - times[starts] + 1 / part.video.fps >= _LEAST_SECONDS
        suggested.append(spans_of(frames, present & np.repeat(lasting, lengths)))
    return Suggestions(predicted.tolist(), scores.round(2).tolist(), suggested)


def _median_filtered(times: Floats, scores: Floats) -> Floats:
    """So that one missed or spurious frame neither splits an interval nor makes one."""
    windows = zip(*(times.searchsorted(times + side * _SMOOTHING_SECONDS) for side in (-1, 1)), strict=True)
    return np.column_stack([np.median(scores[:, start:stop], axis=1) for start, stop in windows])
