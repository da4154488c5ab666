"""What a user sees at one threshold: true detections, false ones, missed objects, and which classes are confused."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from trocar.core.arrays import Bools, Ints
from trocar.core.boxes import Boxes
from trocar.metrics.coco import UNPAIRED, pair_up
from trocar.metrics.frames import ScoredFrame


@dataclass(frozen=True)
class Counts:
    true: int
    false: int
    missed: int

    @property
    def objects(self) -> int:
        return self.true + self.missed

    @property
    def precision(self) -> float | None:
        """None where nothing was detected."""
        return self.true / (self.true + self.false) if self.true + self.false else None

    @property
    def recall(self) -> float | None:
        """None where there was nothing to find."""
        return self.true / self.objects if self.objects else None


@dataclass(frozen=True, eq=False)
class Outcomes:
    tally: Ints
    """Frames × classes × (true, false, missed)."""
    confusion: Ints
    """True class × detected class, with background last on both axes."""

    def counts(self, rows: Ints | slice = slice(None), label: int | slice = slice(None)) -> Counts:
        """The total over some frames, which may repeat, for one class or all."""
        return Counts(*self.tally[rows, label].reshape(-1, 3).sum(axis=0).tolist())

    def objects(self, rows: Ints) -> Ints:
        """Per class, the number of true boxes on some frames."""
        true, _, missed = self.tally[rows].sum(axis=0).T
        return np.asarray(true + missed)


def judge(frames: Sequence[ScoredFrame], classes: int, threshold: float) -> Outcomes:
    """Match at IoU 0.5 within each class, then across classes among what is left.

    The order makes the confusion matrix agree with precision and recall: its diagonal is the true detections.
    """
    min_scores = np.full(classes, threshold)
    truth_by_frame = [frame.truth for frame in frames]
    found_by_frame = [frame.above(min_scores).found for frame in frames]
    truth, found = Boxes.join(truth_by_frame), Boxes.join(found_by_frame)

    partners = pair_up(truth_by_frame, found_by_frame, classes)
    true = np.isin(partners, np.flatnonzero(~truth.ignore))
    false = partners == UNPAIRED
    missed = ~truth.ignore & ~np.isin(np.arange(len(truth)), partners)

    tally = np.zeros((len(frames), classes, 3), np.int64)
    np.add.at(tally[..., 0], (_frame_of(found_by_frame), found.labels), true)
    np.add.at(tally[..., 1], (_frame_of(found_by_frame), found.labels), false)
    np.add.at(tally[..., 2], (_frame_of(truth_by_frame), truth.labels), missed)

    mistaken_for = pair_up(_classless(truth_by_frame, missed), _classless(found_by_frame, false), 1)
    confused = mistaken_for != UNPAIRED
    confusion = np.zeros((classes + 1, classes + 1), np.int64)
    np.add.at(confusion, (truth.labels[missed][mistaken_for[confused]], found.labels[false][confused]), 1)
    trues, falses, misses = tally.sum(axis=0).T
    confusion[-1, :-1] = falses - confusion[:-1, :-1].sum(axis=0)
    confusion[:-1, -1] = misses - confusion[:-1, :-1].sum(axis=1)
    np.fill_diagonal(confusion[:-1, :-1], trues)
    return Outcomes(tally, confusion)


def _frame_of(frames: Sequence[Boxes]) -> Ints:
    return np.repeat(np.arange(len(frames)), [len(boxes) for boxes in frames])


def _classless(frames: Sequence[Boxes], keep: Bools) -> list[Boxes]:
    """The boxes that a mask over the joined frames keeps, all in one class."""
    ends = np.cumsum([len(boxes) for boxes in frames])
    kept = (boxes[keep[end - len(boxes) : end]] for boxes, end in zip(frames, ends, strict=True))
    return [replace(boxes, labels=np.zeros_like(boxes.labels)) for boxes in kept]
