"""Where a frame's boxes and a model's detections disagree, and how much that should count against the boxes.

The weights put the kinds on one scale: a model is seldom sure of a wrong class, but often sees an object in nothing.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from trocar.core.boxes import Boxes, box_containment, box_iou
from trocar.workflows.audit.suspects import Kind

_TOUCHING, _SAME_OBJECT, _WELL_PLACED = 0.02, 0.25, 0.68  # IoUs
_MOST_OFF = 0.3  # the IoU from which a box is wholly loose
_WITHIN = 0.7  # of a box's area; one that lies so far in another is part of the same instrument
_MISSING_WEIGHT, _CLASS_WEIGHT = 0.9, 1.8
_UNSEEN_SCORE, _UNSEEN_WEIGHT = 0.15, 0.4


class Disagreement(NamedTuple):
    kind: Kind
    score: float
    label: Boxes
    """The box in doubt, or none."""
    better: Boxes
    """The detection that would take its place, or none."""


def disagreements(truth: Boxes, found: Boxes) -> Iterator[Disagreement]:
    """The strongest for each box, and the best detection that no box accounts for."""
    objects, nothing = truth.objects, truth[:0]
    iou, same = box_iou(objects.xyxy, found.xyxy), objects.labels[:, None] == found.labels
    fit = iou * same
    anothers = (fit.max(axis=0, initial=0) >= _SAME_OBJECT) & (fit < fit.max(axis=0, initial=0))
    within = box_containment(truth.xyxy, found.xyxy).max(axis=0, initial=0)
    unboxed = (iou.max(axis=0, initial=0) < _SAME_OBJECT) & (within < _WITHIN)

    for row in range(len(objects)):
        label, near = objects[[row]], found.scores * ~anothers[row]
        own, other = near * (fit[row] >= _TOUCHING), near * ~same[row] * (iou[row] >= _SAME_OBJECT)
        seen = own.max(initial=0)
        doubts = [Disagreement("loose box", _UNSEEN_WEIGHT * (1 - seen / _UNSEEN_SCORE), label, nothing)]
        if other.any():
            score = np.tanh(_CLASS_WEIGHT * (other.max() - seen))
            doubts.append(Disagreement("wrong class", score, label, found[[int(other.argmax())]]))
        if own.any():
            off = np.interp(iou[row, best := int(own.argmax())], (_MOST_OFF, _WELL_PLACED), (1, 0))
            doubts.append(Disagreement("loose box", seen * off, label, found[[best]]))
            unboxed[best] = False
        yield max(doubts, key=lambda each: each.score)
    if unboxed.any():
        best = int((found.scores * unboxed).argmax())
        yield Disagreement("missing box", _MISSING_WEIGHT * found.scores[best], nothing, found[[best]])
