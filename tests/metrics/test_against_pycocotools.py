"""Scores equal the reference implementation's."""

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

from trocar.core.boxes import Boxes
from trocar.core.frames import FrameId
from trocar.metrics.coco import Matches
from trocar.metrics.scores import ScoredFrame, score

CLASSES = ("grasper", "hook", "bag")
THRESHOLD = 0.5


def scatter(rng, count, ignore_rate=0.0):
    """Boxes on a coarse grid with few distinct scores, so that overlaps, exact IoUs and ties are all common."""
    corners = rng.integers(0, 3, (count, 2)) * 2.5
    xyxy = np.hstack([corners, corners + rng.choice([0, 10, 10, 12.5, 15, 20], (count, 2))])
    labels = rng.choice(len(CLASSES), count, p=(0.7, 0.25, 0.05))
    return Boxes.of(xyxy, labels, rng.integers(1, 9, count) / 8, rng.random(count) < ignore_rate)


def scene(sizes, seed=0, ignore_rate=0.0):
    rng, boxed = np.random.default_rng(seed), np.ones(len(CLASSES), bool)
    return [
        ScoredFrame(FrameId("v", n), f"op{n % 2}", n, scatter(rng, truths, ignore_rate), boxed, scatter(rng, found))
        for n, (truths, found) in enumerate(sizes)
    ]


scenes = st.builds(
    scene,
    st.lists(st.tuples(st.integers(0, 5), st.sampled_from([0, 1, 2, 4, 8, 20, 170])), max_size=5),
    st.integers(0, 2**32),
    st.sampled_from([0.0, 0.3]),
)


def dataset(frames):
    rows = [(image, boxes, row) for image, boxes in enumerate(frames) for row in range(len(boxes))]
    coco = COCO()
    coco.dataset = {
        "images": [{"id": image} for image in range(len(frames))],
        "categories": [{"id": label} for label in range(len(CLASSES))],
        "annotations": [
            {
                "id": number,
                "image_id": image,
                "category_id": int(boxes.labels[row]),
                "bbox": [*boxes.xyxy[row, :2], *boxes.sides[row]],
                "area": boxes.areas[row],
                "score": boxes.scores[row],
                "iscrowd": int(boxes.ignore[row]),
            }
            for number, (image, boxes, row) in enumerate(rows, 1)
        ],
    }
    coco.createIndex()
    return coco


def reference(frames, max_detections=100):
    evaluator = COCOeval(dataset([f.truth for f in frames]), dataset([f.found for f in frames]), "bbox")
    evaluator.params.areaRng, evaluator.params.maxDets = evaluator.params.areaRng[:1], [max_detections]
    evaluator.evaluate()
    evaluator.accumulate()
    return evaluator


def reference_curves(frames):
    return reference(frames).eval["precision"][..., 0, 0]


def mean(precision):
    measured = precision[precision > -1]
    return pytest.approx(measured.mean(), abs=1e-12) if measured.size else None


@settings(derandomize=True, deadline=None, max_examples=60)
@given(scenes)
@example(scene([]))
@example(scene([(0, 0)]))
@example(scene([(0, 4), (0, 2)]))
@example(scene([(3, 0), (2, 0)]))
@example(scene([(3, 8)], ignore_rate=1.0))
@example(scene([(5, 400), (4, 3)], ignore_rate=0.3))
def test_average_precision(frames):
    scores, curves = score(frames, CLASSES, THRESHOLD), reference_curves(frames)
    assert (scores.map, scores.map50) == (mean(curves), mean(curves[0]))
    for label, found in enumerate(scores.per_class.values()):
        assert (found.ap, found.ap50) == (mean(curves[..., label]), mean(curves[0, :, label]))
        assert np.nan_to_num(found.curve, nan=-1) == pytest.approx(curves[0, :, label])
    for name, operation in scores.per_operation.items():
        assert operation.map50 == mean(reference_curves([f for f in frames if f.operation == name])[0])


@settings(derandomize=True, deadline=None, max_examples=40)
@given(scenes)
@example(scene([(5, 400)], ignore_rate=0.3))
def test_counts_at_the_threshold(frames):
    expected = np.zeros((len(CLASSES), 3), int)
    for image in filter(None, reference(frames, max_detections=1000).evalImgs):
        shown = (np.array(image["dtScores"]) >= THRESHOLD) & ~image["dtIgnore"][0].astype(bool)
        true = np.count_nonzero(image["dtMatches"][0][shown])
        expected[image["category_id"]] += true, shown.sum() - true, np.sum(image["gtIgnore"] == 0) - true

    scores = score(frames, CLASSES, THRESHOLD)
    assert [[c.counts.true, c.counts.false, c.counts.missed] for c in scores.per_class.values()] == expected.tolist()
    true, false, missed = expected.T
    assert scores.confusion.min() >= 0
    assert scores.confusion.diagonal()[:-1].tolist() == true.tolist()
    assert scores.confusion.sum(axis=0)[:-1].tolist() == (true + false).tolist()
    assert scores.confusion.sum(axis=1)[:-1].tolist() == (true + missed).tolist()


@settings(derandomize=True, deadline=None, max_examples=30)
@given(scenes.filter(len), st.data())
def test_a_resample_without_the_hopeless_detections_scores_like_the_repeated_frames(frames, data):
    rows = data.draw(st.lists(st.sampled_from(range(len(frames))), min_size=1, max_size=6))
    lowest_hits = Matches(frames, len(CLASSES)).lowest_hits
    curves = Matches([frame.above(lowest_hits) for frame in frames], len(CLASSES)).curves(np.array(rows))
    np.testing.assert_allclose(np.nan_to_num(curves, nan=-1), reference_curves([frames[row] for row in rows]))


def test_frames_matched_in_batches(monkeypatch):
    monkeypatch.setattr("trocar.metrics.coco._FRAMES_AT_ONCE", 3)
    frames = scene([(3, 8)] * 10)
    assert score(frames, CLASSES, THRESHOLD).map == mean(reference_curves(frames))
