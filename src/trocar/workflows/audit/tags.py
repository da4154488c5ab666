"""Tag intervals that the boxes contradict, or that a model disagrees with for some time."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby

import numpy as np

from trocar.core.boxes import Boxes
from trocar.core.tags import PRESENT, UNKNOWN
from trocar.project.frames import LabelledFrame
from trocar.project.labels import VideoLabels
from trocar.workflows.audit.suspects import Suspect

_SEEN, _NOT_SEEN = 0.45, 0.1  # a class's best score on a frame
_LEAST_RUN = 3  # frames, since a model is often wrong on one
_CONTRADICTED = 0.95


def tag_suspects(
    frames: Sequence[LabelledFrame], labels: VideoLabels, found: Mapping[LabelledFrame, Boxes], classes: Sequence[str]
) -> Iterator[Suspect]:
    """Of one video. Each run of frames on which one class's tag is in doubt is one suspect.

    A run may pass over frames that nothing has judged, but it ends with its interval.
    """
    tags = labels.tags(np.array([each.frame for each in frames], np.int64))
    intervals = (np.diff(tags, axis=0, prepend=tags[:1]) != 0).cumsum(axis=0)
    judged = [row for row, each in enumerate(frames) if each.known.boxed.any() or each in found]
    for label, name in enumerate(classes):
        doubt_of = {row: _doubt(frames[row], label, tags[row, label], found) for row in judged}
        runs = groupby(judged, {row: (intervals[row, label], doubt_of[row] > 0) for row in judged}.get)
        for _, (*rows,) in runs:
            run, doubts, tag = [frames[row] for row in rows], [doubt_of[row] for row in rows], tags[rows[0], label]
            by_boxes = max(doubts) == _CONTRADICTED
            if doubts[0] and (by_boxes or len(run) >= _LEAST_RUN):
                said, seen = ("present", "does not show it") if tag == PRESENT else ("absent", "shows it")
                reason = f"{name} is tagged as {said}, but {'a boxed frame' if by_boxes else 'the model'} {seen}."
                score = _CONTRADICTED if by_boxes else float(np.mean(doubts)) * len(run) / (len(run) + _LEAST_RUN)
                worst, span = run[np.argmax(doubts)], [run[0].frame, run[-1].frame]
                place, present = (worst.video.name, worst.frame), bool(tag == PRESENT)
                yield Suspect(*place, "wrong tag", name, round(score, 4), reason, frames=span, present=present)


def _doubt(frame: LabelledFrame, label: int, tag: int, found: Mapping[LabelledFrame, Boxes]) -> float:
    if tag == UNKNOWN:
        return 0
    if frame.known.boxed[label]:
        return _CONTRADICTED if frame.known.tags[label] == 1 - tag else 0
    if (boxes := found.get(frame)) is None:
        return 0
    best = float(boxes.scores[boxes.labels == label].max(initial=0))
    return 0.9 * (max(0, 1 - best / _NOT_SEEN) if tag == PRESENT else (best >= _SEEN) * min(1, best + 0.2))
