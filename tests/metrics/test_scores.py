import json
import subprocess
import sys

import numpy as np
import pytest

from trocar.core.boxes import Boxes
from trocar.core.frames import FrameId
from trocar.metrics.bootstrap import Resampling
from trocar.metrics.outcomes import Counts
from trocar.metrics.scores import ScoredFrame, score

CLASSES = ("grasper", "hook")
A, B, C, D = ([x, 0, x + 10, 10] for x in (0, 20, 40, 60))
NOTHING = Boxes.of()


def frame(truth, found, number=0, operation="op", boxed=(True, True)):
    return ScoredFrame(FrameId(operation, number), operation, float(number), truth, np.array(boxed), found)


def operation(name, seconds, hit_rate, label=0):
    """A frame a second with one object, found on the first `hit_rate` of them."""
    truth = Boxes.of([A], label)
    return [frame(truth, truth if n < hit_rate * seconds else NOTHING, n, name) for n in range(seconds)]


def test_two_of_four_found_exactly():
    scores = score([frame(Boxes.of([A, B, C, D]), Boxes.of([A, B]))], CLASSES, 0.5)
    assert scores.map == scores.map50 == pytest.approx(51 / 101)
    assert (scores.precision, scores.recall, scores.counts) == (1, 0.5, Counts(true=2, false=0, missed=2))


def test_no_predictions_score_zero():
    scores = score([frame(Boxes.of([A]), NOTHING)], CLASSES, 0.5)
    assert (scores.map, scores.map50, scores.precision, scores.recall) == (0, 0, 0, 0)


def test_a_class_without_true_boxes_is_not_measured_but_its_false_detections_count():
    scores = score([frame(Boxes.of([A]), Boxes.of([A, B], [0, 1]))], CLASSES, 0.5)
    hook = scores.per_class["hook"]
    assert (hook.ap, hook.ap50, hook.counts.recall) == (None, None, None)
    assert (scores.map, scores.precision) == (pytest.approx(1), 0.5)


def test_the_threshold_moves_the_counts_but_not_ap():
    frames = [frame(Boxes.of([A, B]), Boxes.of([A, B], scores=[0.5, 0.1]))]
    scores = score(frames, CLASSES, 0.5)
    assert (scores.map, scores.recall) == (pytest.approx(1), 0.5)


def test_detections_of_a_class_that_is_not_boxed_count_neither_way():
    hook = Boxes.of([A], 1, 0.6)
    frames = [frame(hook, hook), frame(Boxes.of([C], 1), Boxes.of([B], 1, 0.9), 1, boxed=(True, False))]
    scores = score(frames, CLASSES, 0.5)
    assert (scores.map, scores.counts) == (pytest.approx(1), Counts(1, 0, 0))


def test_an_ignore_region_absorbs_any_number_of_detections():
    truth = Boxes.of([A, [20, 0, 90, 10]], ignore=[False, True])
    assert score([frame(truth, Boxes.of([A, B, C]))], CLASSES, 0.5).counts == Counts(1, 0, 0)


def test_confusion_separates_wrong_classes_from_misses_and_false_alarms():
    frames = [frame(Boxes.of([A, B, C]), Boxes.of([A, B, D], [0, 1, 1])), frame(NOTHING, Boxes.of([C], 1), 1)]
    assert score(frames, CLASSES, 0.5).confusion.tolist() == [[1, 1, 1], [0, 0, 0], [0, 2, 0]]


def test_more_frames_of_the_same_operations_do_not_narrow_the_interval():
    few, many = (
        score([f for n in range(5) for f in operation(f"op{n}", seconds, n / 4)], CLASSES, 0.5) for seconds in (4, 40)
    )
    assert many.resampling == Resampling("operation", units=5, resamples=200, stride=1)
    assert many.intervals == few.intervals
    for name in ("map", "map50", "recall"):
        assert 0.1 < many.intervals[name].low < 0.3 < getattr(many, name) < 0.7 < many.intervals[name].high < 0.9
    assert many.per_class["grasper"].ap50_interval == many.intervals["map50"]


def test_few_operations_are_resampled_in_blocks_of_time_and_the_seed_decides_how():
    frames = operation("a", 150, 0.5) + operation("b", 130, 0.7)
    first, again, other = (score(frames, CLASSES, 0.5, 20, seed) for seed in (0, 0, 1))
    assert first.resampling == Resampling("time block", units=6, resamples=20, stride=1)
    assert first.intervals == again.intervals != other.intervals


@pytest.mark.parametrize(("seconds", "resamples"), [(240, 200), (300, 0)])
def test_no_intervals_from_four_units_or_no_resamples(seconds, resamples):
    scores = score(operation("a", seconds, 0.5), CLASSES, 0.5, resamples)
    assert (scores.intervals, scores.resampling, scores.per_class["grasper"].ap50_interval) == ({}, None, None)


def test_a_class_seen_in_one_unit_has_no_interval():
    frames = [f for n in range(5) for f in operation(f"op{n}", 4, 0.5, label=n == 0)]
    grasper, hook = score(frames, CLASSES, 0.5, 20).per_class.values()
    assert grasper.ap50_interval is not None
    assert hook.ap50_interval is None


def test_a_large_set_is_thinned_for_resampling_with_little_effect(monkeypatch):
    frames = [f for n in range(5) for f in operation(f"op{n}", 60, (n + 1) / 6)]
    whole = score(frames, CLASSES, 0.5, 50)
    monkeypatch.setattr("trocar.metrics.bootstrap.MAX_DETECTIONS", 40)
    thinned = score(frames, CLASSES, 0.5, 50)
    assert thinned.resampling.stride == 4
    assert (thinned.map50, thinned.intervals["recall"]) == (whole.map50, whole.intervals["recall"])
    assert thinned.intervals["map50"] == pytest.approx(whole.intervals["map50"], abs=0.015)


@pytest.mark.parametrize("frames", [[], [frame(NOTHING, NOTHING, operation=str(n)) for n in range(5)]])
def test_nothing_to_measure_is_null_in_json(frames):
    result = json.loads(json.dumps(score(frames, CLASSES, 0.5, 10).to_json(), allow_nan=False))
    assert (result["map"], result["recall"], result["per_class"]["hook"]["ap"]) == (None, None, None)


def test_json_holds_plain_values():
    scores = score(operation("a", 300, 0.5), CLASSES, np.float32(0.25), 10)
    result = scores.to_json()
    assert json.loads(json.dumps(result, allow_nan=False)) == result
    assert (result["map50"], result["threshold"], result["true"], result["missed"]) == (scores.map50, 0.25, 150, 150)
    assert result["intervals"]["map50"] == list(scores.intervals["map50"])
    assert result["per_class"]["grasper"]["recall"] == result["per_operation"]["a"]["recall"] == 0.5


def test_scoring_prints_nothing_and_needs_no_torch():
    program = """
import sys, numpy
from trocar.core.boxes import Boxes
from trocar.metrics.scores import ScoredFrame, score
box = Boxes.of([[0, 0, 1, 1]])
score([ScoredFrame(("v", n), str(n), n, box, numpy.ones(2, bool), box) for n in range(5)], "ab", 0.5, 5)
sys.exit("torch" in sys.modules)
"""
    result = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert (result.returncode, result.stdout, result.stderr) == (0, "", "")
