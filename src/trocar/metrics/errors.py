"""Why detections are wrong, and what each kind of error costs in mAP50.

The kinds and their fixes are those of TIDE (Bolya et al., ECCV 2020, arXiv 2008.08115).
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple, Self, get_args

import numpy as np

from trocar.core.arrays import Bools, Ints
from trocar.core.boxes import Boxes, box_intersections, box_iou
from trocar.core.frames import FrameId
from trocar.metrics.frames import ScoredFrame

Kind = Literal["wrong class", "loose box", "wrong class and loose box", "duplicate", "background", "miss"]
KINDS: tuple[Kind, ...] = get_args(Kind)
_CLASS, _LOOSE, _BOTH, _DUPLICATE, _BACKGROUND, _MISS = range(len(KINDS))
TRUE = NOTHING = -1

_FOREGROUND_IOU, _BACKGROUND_IOU = 0.5, 0.1
_RECALLS = np.arange(101) / 100


class Error(NamedTuple):
    frame: FrameId
    operation: str
    kind: Kind
    found: Boxes
    """The wrong detection. It is empty for a miss."""
    truth: Boxes
    """The object that it concerns. It is empty for background."""


@dataclass(frozen=True, eq=False)
class Diagnosis:
    """Every detection and object of some frames, joined, with what became of each."""

    found: Boxes
    found_frames: Ints
    kinds: Ints
    """Positions in `KINDS`, or `TRUE`."""
    partners: Ints
    """The object that each detection takes or comes near, or `NOTHING`."""
    counted: Bools
    """False for a wrong detection in an ignore region."""
    objects: Boxes
    object_frames: Ints

    @classmethod
    def of(cls, frames: Sequence[ScoredFrame]) -> Self:
        frames = [frame.known() for frame in frames]
        found, objects = [frame.found.best_first() for frame in frames], [frame.truth.objects for frame in frames]
        found_frames, object_frames = (
            np.repeat(np.arange(len(frames)), [len(boxes) for boxes in side]).astype(int) for side in (found, objects)
        )
        columns = [_classify(boxes, frame.truth) for boxes, frame in zip(found, frames, strict=True)]
        kinds, partners, counted = np.hstack([np.empty((3, 0), np.int64), *columns])
        partners = np.where(partners == NOTHING, NOTHING, partners + object_frames.searchsorted(found_frames))
        return cls(Boxes.join(found), found_frames, kinds, partners, counted > 0, Boxes.join(objects), object_frames)

    @property
    def taken(self) -> Bools:
        """Per object, whether a true detection has it."""
        return np.isin(np.arange(len(self.objects)), self.partners[self.kinds == TRUE])

    def map50(self, found: Bools, objects: Bools) -> float | None:
        """On some of the detections and objects."""
        ap = self._ap(self.found.labels, self.kinds == TRUE, found & self.counted, objects)
        return float(np.mean([*ap.values()])) if ap else None

    def lost_ap(self) -> dict[Kind, float]:
        """How much mAP50 would rise if one kind of error were fixed, and the others left. They do not add up."""
        true, every_object = self.kinds == TRUE, np.ones(len(self.objects), np.bool_)
        before, rescuers = self._ap(self.found.labels, true, self.counted, every_object), self._rescuers()
        lost = {}
        for kind, name in enumerate(KINDS):
            fixed, labels = rescuers[self.kinds[rescuers] == kind], self.found.labels.copy()
            hits, kept = true.copy(), self.counted & (self.kinds != kind)
            labels[fixed], hits[fixed], kept[fixed] = self.objects.labels[self.partners[fixed]], True, True
            after = self._ap(labels, hits, kept, ~self._missed() if kind == _MISS else every_object)
            # A class that is left with detections and no objects scores 0.
            after = {label: after.get(label, 0) for label in before if label in after or label in labels[kept]}
            lost[name] = max(0.0, float(np.mean([*after.values()]) - np.mean([*before.values()]))) if after else 0.0
        return lost

    def errors(self, frames: Sequence[ScoredFrame]) -> Iterator[Error]:
        """The wrong detections, and then the objects that none came near. `frames` are those it was made of."""
        wrong = self.counted & (self.kinds != TRUE)
        wrong[self._rescuers()] = True
        for row in np.flatnonzero(wrong).tolist():
            frame, partner = frames[self.found_frames[row]], self.partners[row]
            truth = self.objects[partner : partner + 1]  # which is empty for NOTHING
            yield Error(frame.id, frame.operation, KINDS[self.kinds[row]], self.found[row : row + 1], truth)
        for row in np.flatnonzero(self._missed()).tolist():
            frame = frames[self.object_frames[row]]
            yield Error(frame.id, frame.operation, "miss", self.found[:0], self.objects[row : row + 1])

    def _rescuers(self) -> Ints:
        """For each object that no true detection has, the best one that would be true with its class or its box."""
        near = np.flatnonzero(np.isin(self.kinds, (_CLASS, _LOOSE)))
        near = near[~self.taken[self.partners[near]]]
        return np.asarray(near[np.unique(self.partners[near], return_index=True)[1]])

    def _missed(self) -> Bools:
        return ~self.taken & ~np.isin(np.arange(len(self.objects)), self.partners[self._rescuers()])

    def _ap(self, labels: Ints, hits: Bools, found: Bools, objects: Bools) -> dict[int, float]:
        """COCO's 101-point AP of each class that has objects. Matches are given, so the evaluator cannot serve."""
        ap = {}
        for label, count in zip(*np.unique(self.objects.labels[objects], return_counts=True), strict=True):
            rows = found & (labels == label)
            ranks = np.flatnonzero(hits[rows][np.argsort(-self.found.scores[rows], kind="stable")]) + 1
            true = np.arange(len(ranks)) + 1
            envelope = np.maximum.accumulate(np.append(true / ranks, 0)[::-1])[::-1]
            ap[int(label)] = float(envelope[np.searchsorted(true / count, _RECALLS)].mean())
        return ap


@dataclass(frozen=True)
class ErrorSplit:
    lost_ap: dict[Kind, float]
    counts: dict[Kind, int]
    """At the threshold."""

    @classmethod
    def of(cls, diagnosis: Diagnosis, errors: Sequence[Error]) -> Self:
        return cls(diagnosis.lost_ap(), {kind: sum(error.kind == kind for error in errors) for kind in KINDS})


def _classify(found: Boxes, truth: Boxes) -> Ints:
    """Three rows for one frame's detections, which come best first: their kinds, partners and whether they count."""
    objects, rows = truth.objects, np.arange(len(found))
    kinds, partners = np.full(len(found), _BACKGROUND), np.full(len(found), NOTHING)
    if len(objects):
        iou, same = box_iou(found.xyxy, objects.xyxy), found.labels[:, None] == objects.labels
        own, other = iou * same, iou * ~same
        # Where several apply, the last holds.
        for kind, overlaps, applies in (
            (_BOTH, iou, iou.max(axis=1) > _BACKGROUND_IOU),
            (_DUPLICATE, own, own.max(axis=1) >= _FOREGROUND_IOU),
            (_CLASS, other, other.max(axis=1) >= _FOREGROUND_IOU),
            (_LOOSE, own, (own.max(axis=1) >= _BACKGROUND_IOU) & (own.max(axis=1) <= _FOREGROUND_IOU)),
        ):
            kinds[applies], partners[applies] = kind, overlaps.argmax(axis=1)[applies]
        for row in rows[own.max(axis=1) >= _FOREGROUND_IOU]:
            if own[row, best := own[row].argmax()] >= _FOREGROUND_IOU:
                kinds[row], partners[row], own[:, best] = TRUE, best, 0
    counted = np.ones(len(found), np.bool_)
    if truth.ignore.any():
        regions = truth[truth.ignore]
        inside = box_intersections(found.xyxy, regions.xyxy) > _FOREGROUND_IOU * found.areas[:, None]
        counted = (kinds == TRUE) | ~(inside & (found.labels[:, None] == regions.labels)).any(axis=1)
    return np.array([kinds, partners, counted])
