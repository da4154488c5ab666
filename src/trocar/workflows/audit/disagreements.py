"""Where a frame's boxes and a model's detections disagree, and how much that should count against the boxes."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from trocar.core.boxes import Boxes, box_containment, box_iou
from trocar.workflows.audit.suspects import Kind


class Disagreement(NamedTuple):
    kind: Kind
    score: float
    label: Boxes
    """The box in doubt, or none."""
    better: Boxes
    """The detection that would take its place, or none."""


def disagreements(truth: Boxes, found: Boxes) -> Iterator[Disagreement]:
    if not len(found):
        return
    objects = truth.objects
    iou, same = box_iou(objects.xyxy, found.xyxy), objects.labels[:, None] == found.labels
    unboxed = found.scores * (box_containment(truth.xyxy, found.xyxy).max(axis=0, initial=0) < 0.1)
    yield Disagreement("missing box", unboxed.max(), objects[:0], found[[int(unboxed.argmax())]])
    for row in range(len(objects)):
        there = found.scores * (iou[row] >= 0.1)
        own, other = there * same[row], there * ~same[row]
        yield Disagreement("wrong class", other.max() - own.max(), objects[[row]], found[[int(other.argmax())]])
        off = np.clip(2 - 3.3 * iou[row, own.argmax()], 0, 1)
        yield Disagreement("loose box", own.max() * off, objects[[row]], found[[int(own.argmax())]])
