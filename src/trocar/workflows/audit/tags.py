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
    """Of one video. Each run of frames on which one class's tag is in doubt is one suspect."""
    frames = [each for each in frames if each.known.boxed.any() or each in found]
    tags = labels.tags(np.array([each.frame for each in frames], np.int64))
    for label, name in enumerate(classes):
        tagged = [
            (each, tag, _doubt(each, label, tag, found)) for each, tag in zip(frames, tags[:, label], strict=True)
        ]
        for (tag, doubted), group in groupby(tagged, lambda row: (row[1], row[2] > 0)):
            run, _, doubts = zip(*group, strict=True)
            by_boxes = max(doubts) == _CONTRADICTED
            if doubted and (by_boxes or len(run) >= _LEAST_RUN):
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
