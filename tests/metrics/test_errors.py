import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from metrics.detectors import CLASSES, detect, frame, objects

from trocar.core.boxes import Boxes
from trocar.metrics.errors import KINDS, Diagnosis
from trocar.metrics.scores import score
from trocar.metrics.slices import slices
from trocar.metrics.thresholds import best_thresholds

A, B = [0, 0, 10, 10], [50, 50, 90, 90]


def scene(seed, counts, ignore_rate):
    """Every class has an object, since tidecv alone counts a class without any as 0."""
    rng = np.random.default_rng(seed)
    truths = [Boxes.of(objects(rng, 3).xyxy, range(3)), *(objects(rng, count, ignore_rate) for count in counts)]
    return [frame(truth, detect(rng, truth), number) for number, truth in enumerate(truths)]


@settings(derandomize=True, deadline=None, max_examples=80)
@given(st.builds(scene, st.integers(0, 2**32), st.lists(st.integers(0, 4), min_size=3), st.sampled_from([0, 0.3])))
def test_the_split_equals_tidecvs(frames):
    tidecv = pytest.importorskip("tidecv")
    truth, found = tidecv.Data("truth"), tidecv.Data("found")
    for image, each in enumerate(frames):
        for boxes, row in ((side, row) for side in (each.truth, each.found) for row in range(len(side))):
            label, box = int(boxes.labels[row]), [*boxes.xyxy[row, :2], *boxes.sides[row]]
            if boxes is each.found:
                found.add_detection(image, label, boxes.scores[row], box)
            else:
                (truth.add_ignore_region if boxes.ignore[row] else truth.add_ground_truth)(image, label, box)
        truth.add_image(image, "")
    run, diagnosis = tidecv.quantify.TIDERun(truth, found, 0.5, 0.1, "bbox", 100), Diagnosis.of(frames)
    assert [100 * lost for lost in diagnosis.lost_ap().values()] == pytest.approx([*run.fix_main_errors().values()])
    everything = (np.ones(len(boxes), bool) for boxes in (diagnosis.found, diagnosis.objects))
    assert diagnosis.map50(*everything) == pytest.approx(score(frames, CLASSES, 0.5, 0).map50, abs=0.005)


@pytest.mark.parametrize(
    ("found", "kinds"),
    [
        (Boxes.of([A]), []),
        (Boxes.of(), ["miss"]),
        (Boxes.of([A], 1), ["wrong class"]),
        (Boxes.of([0, 0, 10, 30]), ["loose box"]),
        (Boxes.of([0, 0, 10, 30], 1), ["wrong class and loose box", "miss"]),
        (Boxes.of([A, A]), ["duplicate"]),
        (Boxes.of([A, B]), ["background"]),
    ],
)
def test_each_error_is_listed_once(found, kinds):
    frames = [frame(Boxes.of([A]), found)]
    errors = list(Diagnosis.of(frames).errors(frames))
    assert [error.kind for error in errors] == kinds
    assert [(len(e.found), len(e.truth)) for e in errors] == [(k != "miss", k != "background") for k in kinds]


def test_no_frames_lose_nothing():
    assert Diagnosis.of([]).lost_ap() == dict.fromkeys(KINDS, 0)


def test_slices_show_where_the_misses_are():
    """Small objects are missed, and so is everything on the dark third of the frames."""
    frames = [frame(Boxes.of([A, B, B]), Boxes.of([B, B] * (n > 0)), n) for n in range(3)]
    found = slices(Diagnosis.of(frames), 0.5, np.full(3, 100), {"brightness": np.arange(3.0)})
    assert {(each.by, each.name): each.recall for each in found} == pytest.approx(
        {
            ("object size", "small"): 0,
            ("object size", "medium"): 2 / 3,
            ("brightness", "dark"): 0,
            ("brightness", "medium"): 2 / 3,
            ("brightness", "bright"): 2 / 3,
            ("tools in view", "3 or more"): 4 / 9,
        }
    )
    assert [each.map50 for each in found[:2]] == pytest.approx([0, 2 / 3], abs=0.01)


def test_each_class_gets_the_threshold_that_parts_its_true_detections_from_its_false():
    found = Boxes.of([A, B, A, B], [0, 0, 1, 1], [0.22, 0.17, 0.9, 0.68])
    frames = [frame(Boxes.of([A, A], [0, 1]), found)] * 10 + [frame(Boxes.of([A], 2), Boxes.of([A], 2))]
    best = best_thresholds(Diagnosis.of(frames), CLASSES, usual=0.4)
    assert {name: (each.threshold, each.f1) for name, each in best.items()} == {"grasper": (0.2, 1), "hook": (0.7, 1)}
    assert best["grasper"].usual_f1 == 0
