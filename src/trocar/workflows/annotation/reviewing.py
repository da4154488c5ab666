"""A video under the model's boxes, and the moments in it that deserve a look."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from trocar.core.arrays import Floats
from trocar.core.boxes import Boxes
from trocar.core.choices import DEFAULT_THRESHOLD
from trocar.core.frames import FrameId
from trocar.core.tags import UNKNOWN, Tags
from trocar.project.splits import Footage
from trocar.sampling.runs import find_runs
from trocar.sampling.uncertainty import uncertain_moments
from trocar.workflows.annotation.messages import Prediction, predicted_frames
from trocar.workflows.annotation.verifying import unjudged

_PREDICTIONS_A_SECOND = (1, 4)  # the teacher is slower than the video, so the page interpolates between these
_PREDICTIONS_AHEAD = 40
_NEAR_SECONDS = 120
_INSTANCES = 4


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
    known = labels.frame_labels(frames)
    found = [unjudged(each.found, frame_labels.rejected) for each, frame_labels in zip(predicted, known, strict=True)]
    times = part.times[np.searchsorted(part.frames, frames)]
    moments = _uncertain_instances(times, found, labels.tags(frames))
    surplus = [_surplus_class(boxes, each.proposed) for boxes, each in zip(found, predicted, strict=True)]
    for row, (before, label) in enumerate(pairwise([None, *surplus])):
        if label is not None and label != before:
            moments.setdefault(row, ("more boxes than usual", label))
    near = np.flatnonzero(np.abs(frames - playhead) <= _NEAR_SECONDS * part.video.fps)
    return Review(
        {int(frames[row]): _shown(found[row], labels.confirmed.get(int(frames[row]), Boxes.of())) for row in near},
        {int(frames[row]): moments[row] for row in sorted(moments) if frames[row] not in labels.boxes},
    )


def _uncertain_instances(times: Floats, found: Sequence[Boxes], tags: Tags) -> dict[int, tuple[str, int]]:
    """The best box of a class, its second best and so on each have a curve of their own. Tags speak of the best."""
    classes = tags.shape[1]
    scores = np.zeros((len(found), _INSTANCES, classes))
    for row, boxes in enumerate(found):
        for label in np.unique(boxes.labels):
            best = np.sort(boxes.scores[boxes.labels == label])[::-1][:_INSTANCES]
            scores[row, : len(best), label] = best
    columns = _INSTANCES * classes
    tags = np.pad(tags, ((0, 0), (0, columns - classes)), constant_values=UNKNOWN)
    moments = uncertain_moments(times, scores.reshape(len(found), columns), tags)
    return {row: (reason, column % classes) for row, (reason, column) in moments.items()}


def _surplus_class(found: Boxes, proposed: Boxes) -> int | None:
    """One that the model sees more often than any boxed frame has it, which is where its proposals stop."""
    counts = Counter(found.labels[found.scores >= DEFAULT_THRESHOLD].tolist())
    return next((label for label, count in counts.items() if count > max(1, np.sum(proposed.labels == label))), None)


def _shown(found: Boxes, confirmed: Boxes) -> Boxes:
    return Boxes.join([confirmed, unjudged(found[found.scores >= DEFAULT_THRESHOLD], confirmed)])
