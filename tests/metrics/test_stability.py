import tracemalloc

import numpy as np
import pytest
from pydantic import TypeAdapter

from trocar.core.boxes import Boxes
from trocar.core.frames import FrameId
from trocar.metrics import stability
from trocar.metrics.frames import ScoredFrame
from trocar.metrics.stability import Stability, StabilityMeter, mean_iou, pixel_distance, pixel_distances

OBJECT = Boxes.of([0, 0, 100, 10])


def strips(*spans, **columns):
    return Boxes.of([(left, 0, right, 10) for left, right in spans], **columns)


def grey(level, side=4):
    return np.full((side, side, 3), level, np.uint8)


def scored(number, time, found, truth=OBJECT, boxed=(True,)):
    return ScoredFrame(FrameId("v", number), "op", time, truth, np.array(boxed), found)


def measure(ious, times, pictures):
    meter = StabilityMeter("v", ["grasper"], 0.5)
    for number, (iou, time, picture) in enumerate(zip(ious, times, pictures, strict=True)):
        meter.add(scored(number, time, strips((0, 100 * iou))), picture)
    (result,) = meter.result()
    assert TypeAdapter(Stability).validate_json(TypeAdapter(Stability).dump_json(result)) == result
    return {(k.pairing, k.distance): k for k in result.lipschitz}


@pytest.mark.parametrize(
    ("truth", "found", "expected"),
    [
        (strips(), strips((0, 10)), None),
        (strips((0, 10), ignore=True), strips((0, 10)), None),
        (strips((0, 10)), strips(), 0),
        (strips((0, 10), (20, 30)), strips((0, 8)), 0.4),
        (strips((0, 10)), strips((0, 5), (0, 9), (50, 60)), 0.9),
        # Greedy would take the best pair, 9/11, and leave 4/13.
        (strips((0, 10), (3, 13)), strips((1, 11), (0, 7)), (7 / 10 + 8 / 12) / 2),
        (strips((0, 10), (8, 30), ignore=[False, True]), strips((8, 30)), 0),
        (strips((0, 10), (0, 30), ignore=[False, True]), strips((0, 8)), 0.8),
    ],
)
def test_mean_iou(truth, found, expected):
    assert mean_iou(truth, found) == pytest.approx(expected)


def test_the_equation_by_hand():
    k = measure([1, 0.5, 0.8], [0, 0.5, 2], [grey(0), grey(51), grey(204)])  # greys of 0, 0.2 and 0.8
    # The pairs 0-1, 1-2 and 0-2 change by 0.5, 0.3 and 0.2: 1, 0.2 and 0.1 a second, or 2.5, 0.5 and 0.25 by pixels.
    assert k["consecutive", "seconds"].percentiles == pytest.approx({50: 0.6, 90: 0.92, 95: 0.96, 99: 0.992})
    assert k["consecutive", "pixels"].percentiles == pytest.approx({50: 1.5, 90: 2.3, 95: 2.4, 99: 2.48})
    assert k["all", "seconds"].percentiles == pytest.approx({50: 0.2, 90: 0.84, 95: 0.92, 99: 0.984})
    assert k["all", "pixels"].percentiles == pytest.approx({50: 0.5, 90: 2.1, 95: 2.3, 99: 2.46})


def test_duplicate_pictures_are_counted_and_left_out():
    k = measure([1, 1, 0.5, 0.7], range(4), [grey(0), grey(0), grey(0), grey(51, side=8)])
    consecutive, every = k["consecutive", "pixels"], k["all", "pixels"]
    assert (consecutive.pairs, consecutive.duplicates, consecutive.jumps) == (1, 2, 1)
    assert consecutive.percentiles[99] == pytest.approx(1)
    assert (every.pairs, every.duplicates, every.jumps) == (3, 3, 2)


def test_one_frame_has_no_percentiles():
    assert [k.percentiles for k in measure([1], [0], [grey(0)]).values()] == [{}] * 4


def test_a_frame_counts_where_the_class_is_boxed_and_present():
    meter = StabilityMeter("v", ["grasper", "hook"], 0.5)
    meter.add(scored(0, 0, strips((0, 100), (0, 60), scores=[0.49, 0.5]), boxed=(True, True)), grey(0))
    meter.add(scored(1, 1, OBJECT, boxed=(False, True)), grey(0))
    meter.add(scored(2, 2, OBJECT, truth=strips(), boxed=(True, True)), grey(0))
    meter.add(scored(3, 3, strips((0, 100), labels=1), boxed=(True, True)), grey(0))
    (result,) = meter.result()
    assert (result.class_name, result.frames, result.ious, result.mean_iou) == ("grasper", [0, 3], [0.6, 0], 0.3)


def test_pixel_distances_agree_with_the_definition():
    pictures = np.random.default_rng(0).integers(256, size=(3, 30, 40, 3), dtype=np.uint8)
    expected = [np.sqrt(np.mean((pictures[i] / 255 - pictures[j] / 255) ** 2)) for i, j in [(0, 1), (0, 2), (1, 2)]]
    assert pixel_distances(pictures.reshape(3, -1)) == pytest.approx(expected)
    assert pixel_distance(*pictures[:2]) == pytest.approx(expected[0])


def test_a_long_video_is_sampled_evenly_in_little_memory(monkeypatch):
    monkeypatch.setattr(stability, "PAIRED_FRAMES", 100)
    times = np.linspace(0, 1, 1000)
    tracemalloc.start()
    k = measure(times**2, times, (grey(number % 256, side=200) for number in range(1000)))  # 120 MB of pictures
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 12e6
    assert (k["consecutive", "seconds"].pairs, k["all", "seconds"].pairs) == (999, 4950)
    assert k["all", "seconds"].percentiles[50] == pytest.approx(1, abs=0.15)  # the slope is s + t
