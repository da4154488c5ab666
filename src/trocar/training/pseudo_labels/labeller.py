"""The one pseudo-labeller: it turns proposals into labels that agree with a frame's tags and verdicts."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from trocar.core.arrays import Bools, Floats, Ints
from trocar.core.boxes import Boxes, box_containment, box_iou
from trocar.core.frames import FrameLabels
from trocar.core.keypoints import UNLABELLED
from trocar.core.tags import ABSENT, PRESENT
from trocar.runtime.proposals import SAME_OBJECT_IOU, Proposals

_TAKEN_IOU = 0.4
_TAKEN_INSIDE = 0.6


@dataclass(frozen=True)
class PseudoLabelConfig:
    confident: float = 0.5  # the score from which a detection becomes a label
    doubtful: float = 0.3  # and an ignore region
    certain: float = 0.7  # enough to doubt a tag
    plausible: float = 0.08  # enough for a class that a tag says is there
    any_class: float = 0.25  # the weight of a proposal's best score for any class, so that a misnamed box is renamed


class PseudoLabeller(NamedTuple):
    limits: Ints
    """Per class, the most instances that anyone has boxed on one frame, and at least 1."""
    config: PseudoLabelConfig = PseudoLabelConfig()

    @classmethod
    def for_frames(cls, frames: Iterable[FrameLabels], classes: int) -> PseudoLabeller:
        counts = (np.bincount(frame.boxes.objects.labels, minlength=classes) for frame in frames)
        return cls(np.array([np.ones(classes), *counts], np.int64).max(axis=0))

    def label(self, proposals: Proposals, known: FrameLabels, trusted: Bools | bool = True) -> FrameLabels:
        """Complete what is known of a frame with a model's boxes, for the classes that the model is trusted with.

        Boxed classes and verdicts stay, and gain the points that they lack. Each class tagged present takes its best
        free place; if it finds none, it stays unknown. Confident detections are added up to each class's limit.
        Doubtful ones, and confident ones that a tag or a limit contradicts, become ignore regions, since the tag may be
        what is wrong.
        """
        wanted = trusted & ~known.boxed
        unplaced = wanted & (known.tags == PRESENT)
        unplaced[known.boxes.objects.labels] = False
        config, proposals = self.config, proposals.of_classes(trusted)
        boxes, missing = _place_present(proposals, _with_keypoints(proposals, known, config), unplaced, config)

        found = proposals.detections(config.doubtful)
        for row in np.flatnonzero(wanted[found.labels]).tolist():
            box, label, objects = found[[row]], found.labels[row], boxes.objects
            confident, vetoed = found.scores[row] >= config.confident, known.tags[label] == ABSENT
            if (
                _taken(box, objects, label).any()
                or _rejected(box.xyxy, known)[0, label]
                or (vetoed and found.scores[row] < config.certain)
            ):
                continue
            accepted = confident and not vetoed and (objects.labels == label).sum() < self.limits[label]
            boxes = Boxes.join([boxes, replace(box, ignore=np.array([not accepted]))])
        return FrameLabels(boxes, known.boxed | (wanted & ~missing) | (known.tags == ABSENT), known.tags)


def _with_keypoints(proposals: Proposals, known: FrameLabels, config: PseudoLabelConfig) -> FrameLabels:
    """Boxes take the points that they lack from the plausible proposals on them, of whatever class."""
    if not proposals.schema.names:
        return known
    boxes, best = known.boxes, proposals.scores.max(axis=1)
    keypoints = proposals.schema.columns(boxes.keypoints)
    found = ((box_iou(boxes.xyxy, proposals.xyxy) > SAME_OBJECT_IOU) & (best >= config.plausible)).any(axis=1)
    voted = proposals.box_voting(boxes[found], best).keypoints
    keypoints[found] = np.where(keypoints[found, :, 2:] == UNLABELLED, voted, keypoints[found])
    return replace(known, boxes=replace(boxes, keypoints=keypoints))


def _place_present(
    proposals: Proposals, known: FrameLabels, present: Bools, config: PseudoLabelConfig
) -> tuple[Boxes, Bools]:
    """Give each present class one box, the surest first. Also return the classes that found none."""
    scores = (1 - config.any_class) * proposals.scores + config.any_class * proposals.scores.max(axis=1, keepdims=True)
    scores[_rejected(proposals.xyxy, known)] = 0
    boxes, missing = known.boxes, present.copy()
    while missing.any() and len(scores):
        free = (box_iou(proposals.xyxy, boxes.objects.xyxy) <= _TAKEN_IOU).all(axis=1, keepdims=True)
        open_scores = scores * missing * free
        row, label = np.unravel_index(open_scores.argmax(), scores.shape)
        if open_scores[row, label] < config.plausible:
            break
        placed = proposals.box_voting(Boxes.of(proposals.xyxy[row], label, scores[row, label]), scores.T[[label]])
        boxes = Boxes.join([boxes, placed])
        missing[label] = False
    return boxes, missing


def _rejected(xyxy: Floats, known: FrameLabels) -> Bools:
    """Boxes × classes: a person has said that this is not that class."""
    of_class = known.rejected.labels[:, None] == np.arange(len(known.tags))
    rejected: Bools = (box_iou(xyxy, known.rejected.xyxy) > _TAKEN_IOU) @ of_class
    return rejected


def _taken(box: Boxes, objects: Boxes, label: int) -> Bools:
    """Which objects a box is another detection of: those it overlaps, and those of its class that it is a part of."""
    part = (box_containment(box.xyxy, objects.xyxy)[0] > _TAKEN_INSIDE) & (objects.labels == label)
    taken: Bools = (box_iou(box.xyxy, objects.xyxy)[0] > _TAKEN_IOU) | part
    return taken
