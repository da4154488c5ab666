"""For each class, the score from which its detections give the best F1."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from trocar.metrics.errors import TRUE, Diagnosis

MIN_OBJECTS = 10
_CANDIDATES = np.arange(1, 20) / 20  # a finer grid would only fit the noise


@dataclass(frozen=True)
class Threshold:
    threshold: float
    f1: float
    precision: float
    recall: float
    usual_f1: float
    """At the threshold that all classes share."""


def best_thresholds(diagnosis: Diagnosis, classes: Sequence[str], usual: float) -> dict[str, Threshold]:
    """Of the classes with enough objects and a true detection. A tie goes to the score nearest the `usual` one."""
    candidates, best = np.append(usual, _CANDIDATES[np.argsort(np.abs(_CANDIDATES - usual), kind="stable")]), {}
    for label, name in enumerate(classes):
        rows, objects = diagnosis.counted & (diagnosis.found.labels == label), (diagnosis.objects.labels == label).sum()
        shown = diagnosis.found.scores[rows] >= candidates[:, None]
        true, called = (shown & (diagnosis.kinds[rows] == TRUE)).sum(axis=1), shown.sum(axis=1)
        if objects >= MIN_OBJECTS and true.any():
            n = (f1 := 2 * true / (called + objects)).argmax()
            best[name] = Threshold(*map(float, (candidates[n], f1[n], true[n] / called[n], true[n] / objects, f1[0])))
    return best
