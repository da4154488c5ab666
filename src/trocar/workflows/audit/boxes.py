"""Boxes that are probably wrong: by plain checks, and by what a model finds on the same frame."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import combinations, takewhile

import numpy as np

from trocar.core.boxes import Boxes, box_iou
from trocar.core.labels import class_key
from trocar.core.tags import PRESENT
from trocar.core.words import counted
from trocar.project.frames import LabelledFrame
from trocar.workflows.audit.disagreements import disagreements
from trocar.workflows.audit.suspects import Kind, Suspect

_SPECK_PIXELS = 3
_TWICE_IOU = 0.85
_SHORTEST_NAME = 4
_REASONS = {
    "missing box": "The model sees {1} where there is no box.",
    "wrong class": "The model takes the {0} for {1}.",
    "loose box": "The model does not see {0} where its box is.",
}


def box_suspects(frame: LabelledFrame, found: Boxes | None, classes: Sequence[str]) -> Iterator[Suspect]:
    """`found` is None on a frame that no model has looked at."""
    objects = frame.known.boxes.objects

    def suspect(kind: Kind, score: float, reason: str, label: Boxes, better: Boxes | None = None) -> Suspect:
        corners = [boxes.xyxy[0].tolist() if boxes else None for boxes in (label, better)]
        name, other = (classes[boxes.labels[0]] if boxes else None for boxes in (label, better))
        place = frame.video.name, frame.frame, kind, name or other or ""
        return Suspect(*place, round(float(score), 4), reason.format(name, other), corners[0], other, corners[1])

    for row in np.flatnonzero(objects.sides.min(axis=1) < _SPECK_PIXELS).tolist():
        yield suspect("speck", 0.97, f"The box of {{0}} is under {_SPECK_PIXELS} pixels across.", objects[[row]])
    for row in np.flatnonzero(np.tril(box_iou(objects.xyxy, objects.xyxy) >= _TWICE_IOU, -1).any(axis=1)).tolist():
        yield suspect("duplicate", 0.98, "The box of {0} lies on another.", objects[[row]])
    if found is None or not frame.known.boxed.any():
        return
    found = found[frame.known.boxed[found.labels]]
    for kind, score, label, better in disagreements(frame.known.boxes, found):
        yield suspect(kind, score, _REASONS[kind], label, better)


def misspelt_classes(frames: Sequence[LabelledFrame], classes: Sequence[str]) -> Iterator[Suspect]:
    """Of two names that are one letter apart, the rarer, on the first frame that has it."""
    counts, firsts = Counter[int](), {}
    for each in reversed(frames):
        for label in np.flatnonzero(each.known.tags == PRESENT).tolist():
            counts[label], firsts[label] = counts[label] + 1, each
    for rare, usual in combinations(sorted(counts, key=lambda label: (counts[label], -label)), 2):
        if one_letter_apart(classes[rare], classes[usual]):
            reason = f"{classes[rare]}, on {counted(counts[rare], 'frame')}, is one letter from {classes[usual]}."
            place = firsts[rare].video.name, firsts[rare].frame
            yield Suspect(*place, "class name", classes[rare], 0.99, reason, suggested_class=classes[usual])


def one_letter_apart(a: str, b: str) -> bool:
    """By a letter more, another letter, or two swapped. `arm 1` and `arm 2`, or `jaw L` and `jaw R`, are meant so."""
    marks = [
        {word for word in re.findall(r"[^\W\d_]+|\d+", name.casefold()) if len(word) == 1 or word.isdigit()}
        for name in (a, b)
    ]
    a, b = class_key(a), class_key(b)
    if marks[0] != marks[1] or max(len(a), len(b)) < _SHORTEST_NAME:
        return False
    same = sum(1 for _ in takewhile(bool, map(str.__eq__, a, b, strict=False)))
    a, b = a[same:], b[same:]
    return a[1:] in (b, b[1:]) or a == b[1:] or (a[:2] == b[1::-1] and a[2:] == b[2:])
