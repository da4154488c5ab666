import numpy as np
import pytest
from metrics.detectors import CLASSES, detect, frame, objects

from trocar.core.boxes import Boxes
from trocar.metrics.comparison import compare_boxes


def pair(seed, operations, minutes, noises=(4, 4)):
    """Two detectors on one truth. Each has good and bad operations and minutes of its own."""
    rng, sides = np.random.default_rng(seed), ([], [])
    for operation in range(operations):
        patient = rng.lognormal(0, 0.15, 2)
        for minute in range(minutes):
            luck = patient * rng.lognormal(0, 0.2, 2) * noises
            for truth in (objects(rng, 3) for _ in range(3)):
                for side, noise in zip(sides, luck, strict=True):
                    side.append(frame(truth, detect(rng, truth, noise), len(side), f"op{operation}", 60.0 * minute))
    return sides


@pytest.mark.parametrize(("operations", "minutes"), [(2, 4), (5, 1)])
def test_equal_detectors_are_told_apart_in_at_most_one_pair_of_ten(operations, minutes):
    verdicts = [compare_boxes(*pair(seed, operations, minutes), CLASSES).verdict for seed in range(80)]
    assert verdicts.count("cannot tell") >= 72


@pytest.mark.parametrize(("operations", "minutes", "unit"), [(2, 6, "time block"), (6, 2, "operation")])
def test_a_better_detector_wins_from_either_side(operations, minutes, unit):
    worse, better = pair(0, operations, minutes, noises=(9, 1))
    result = compare_boxes(worse, better, CLASSES)
    assert (result.verdict, compare_boxes(better, worse, CLASSES).verdict, result.unit) == ("b", "a", unit)
    assert all(each.difference > 0 for each in [*result.per_class.values(), *result.per_operation.values()])


def test_there_is_no_verdict_on_too_little_or_where_operations_disagree():
    assert compare_boxes(*pair(0, 1, 4, noises=(9, 1)), CLASSES).verdict == "cannot tell"
    box, places = Boxes.of([0, 0, 9, 9]), [(n, "long" if n else "short", 60.0 * n) for n in range(20)]
    a, b = ([frame(box, box[: int(bool(n) == side)], n, *rest) for n, *rest in places] for side in (False, True))
    result = compare_boxes(a, b, CLASSES)
    assert result.overall["map50"].interval.low > 0
    assert result.verdict == "cannot tell"
