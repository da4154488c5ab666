import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from metrics.detectors import CLASSES, frame
from sklearn.metrics import average_precision_score

from trocar.core.boxes import Boxes
from trocar.core.tags import PRESENT, UNKNOWN
from trocar.metrics.presence import score_presence


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.integers(0, 2**32), st.integers(1, 30))
def test_presence_ap_equals_scikit_learns_with_ties_and_unknown_tags(seed, count):
    rng = np.random.default_rng(seed)
    tags, best = rng.integers(-1, 2, (count, 3)).astype(np.int8), rng.integers(0, 5, (count, 3)) / 4
    found = [Boxes.of([0, 0, 1, 1] * 6, [0, 1, 2] * 2, [*row / 2, *row]) for row in best]
    frames = [frame(Boxes.of(), boxes[boxes.scores > 0], n, time=20.0 * n) for n, boxes in enumerate(found)]
    expected = [
        average_precision_score(column[column != UNKNOWN], scores[column != UNKNOWN]) if PRESENT in column else None
        for column, scores in zip(tags.T, best.T, strict=True)
    ]
    presence = score_presence(frames, tags, CLASSES, resamples=20)
    assert [each.ap for each in presence.per_class.values()] == pytest.approx(expected)
    measured = [ap for ap in expected if ap is not None]
    assert presence.map == (pytest.approx(np.mean(measured)) if measured else None)
    assert (presence.resampling is not None) == (count > 12)
