"""The bridge to faster-coco-eval, which does all matching and all average precision.

COCO's evaluator has two steps: it matches boxes frame by frame, then accumulates the matches into precision curves.
Keeping them apart lets one matching serve every operation's score and every bootstrap resample.
"""

import warnings
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from faster_coco_eval import COCO, COCOeval_faster
from faster_coco_eval.faster_eval_api_cpp import COCOevalAccumulate

from trocar.core.arrays import Floats, Ints
from trocar.core.boxes import Boxes
from trocar.metrics.frames import ScoredFrame

UNPAIRED = -1

_NOWHERE = 1e6
_FRAMES_AT_ONCE = 1000  # the library wants a dict per box, which for millions of boxes would take gigabytes


class Matches:
    """Frames matched by the COCO protocol: IoU 0.50 to 0.95, every size, 100 detections per frame and class."""

    def __init__(self, frames: Sequence[ScoredFrame], classes: int) -> None:
        self._matches = np.empty((classes, len(frames)), object)
        self._params = _evaluator([], [], classes).params
        self.lowest_hits: Floats = np.full(classes, np.inf)
        """Per class, the score below which every detection is false at every IoU, and so cannot change AP."""
        for start in range(0, len(frames), _FRAMES_AT_ONCE):
            batch = frames[start : start + _FRAMES_AT_ONCE]
            found = [frame.found for frame in batch]
            evaluator = _evaluator([frame.truth for frame in batch], found, classes)
            hits = Boxes.join(found)[_matched_rows(evaluator)[:, 0]]
            np.minimum.at(self.lowest_hits, hits.labels, hits.scores)
            self._matches[:, start : start + len(batch)] = np.reshape(evaluator._evalImgs_cpp, (classes, len(batch)))

    def curves(self, rows: Ints) -> Floats:
        """Precision on the given frames, which may repeat: 10 IoUs × 101 recalls × classes.

        A class with no true boxes on them is NaN.
        """
        self._params.imgIds = list(range(len(rows)))
        precision = COCOevalAccumulate(self._params, self._matches[:, rows].ravel().tolist())["precision"][..., 0, 0]
        return np.where(precision < 0, np.nan, precision)


def mean_over_classes(values: Floats) -> Floats:
    """The mean along the last axis of the classes that were measured, or NaN if none was."""
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
        return np.asarray(np.nanmean(values, axis=-1))


def measured(figure: Floats | float) -> float | None:
    """None in place of NaN."""
    return None if np.isnan(figure) else float(figure)


def pair_up(truth: Sequence[Boxes], found: Sequence[Boxes], classes: int) -> Ints:
    """For each detection, the true box of its class that it takes at IoU 0.5, or `UNPAIRED`.

    Both are rows in the frames' joined boxes.
    """
    partners = np.full(sum(map(len, found)), UNPAIRED)
    evaluator = _evaluator(truth, found, classes)
    evaluator.params.iouThrs = np.array([0.5])
    evaluator.params.maxDets = [max(map(len, found), default=0)]
    found_rows, true_rows = _matched_rows(evaluator).T
    partners[found_rows] = true_rows
    return partners


def oks_curves(truth: Sequence[Boxes], found: Sequence[Boxes], sigma: float) -> Floats:
    """Precision of one class by object keypoint similarity: 10 similarities × 101 recalls."""
    sigmas = [sigma] * truth[0].keypoints.shape[1]
    evaluator = COCOeval_faster(
        _with_keypoints(truth, 0),
        _with_keypoints(found, _NOWHERE),
        "keypoints",
        kpt_oks_sigmas=sigmas,
        separate_eval=True,
    )
    evaluator.params.areaRng = evaluator.params.areaRng[:1]
    evaluator.evaluate()
    evaluator.accumulate()
    return np.asarray(evaluator.eval["precision"][..., 0, 0, 0])


def _with_keypoints(frames: Sequence[Boxes], missing: float) -> COCO:
    """`missing` stands for the position of a point that has none."""
    dataset = _dataset([replace(frame, labels=np.zeros_like(frame.labels)) for frame in frames], 1)
    keypoints = Boxes.join(frames).keypoints
    keypoints[np.isnan(keypoints[..., 0])] = missing, missing, 0
    for annotation, points in zip(dataset.dataset["annotations"], keypoints, strict=True):
        annotation |= {"keypoints": points.ravel().tolist(), "num_keypoints": np.count_nonzero(points[:, 2])}
    return dataset


def _matched_rows(evaluator: COCOeval_faster) -> Ints:
    """Run the evaluator, and list the detection and the true box of each match that it made, N×2."""
    evaluator.evaluate()
    evaluator.accumulate()
    return np.array([pair.split("_") for pair in evaluator.eval["matched"]], np.int64).reshape(-1, 2) - 1


def _evaluator(truth: Sequence[Boxes], found: Sequence[Boxes], classes: int) -> COCOeval_faster:
    evaluator = COCOeval_faster(_dataset(truth, classes), _dataset(found, classes), "bbox", separate_eval=True)
    evaluator.params.areaRng = evaluator.params.areaRng[:1]  # "all", without the size bands
    evaluator.params.maxDets = [100]
    return evaluator


def _dataset(frames: Sequence[Boxes], classes: int) -> COCO:
    boxes = Boxes.join(frames)
    columns: dict[str, Any] = {
        "id": np.arange(len(boxes)) + 1,  # COCO takes id 0 for "no match"
        "image_id": np.repeat(np.arange(len(frames)), [len(frame) for frame in frames]),
        "category_id": boxes.labels,
        "bbox": np.hstack([boxes.xyxy[:, :2], boxes.sides]),
        "area": boxes.areas,
        "score": boxes.scores,
        "iscrowd": boxes.ignore.astype(np.int64),
    }
    rows = zip(*(column.tolist() for column in columns.values()), strict=True)
    return COCO(
        {
            "images": [{"id": image} for image in range(len(frames))],
            "categories": [{"id": label} for label in range(classes)],
            "annotations": [dict(zip(columns, row, strict=True)) for row in rows],
        }
    )
