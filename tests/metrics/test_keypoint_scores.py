import numpy as np
import pytest
from metrics.test_against_pycocotools import dataset
from pycocotools.cocoeval import COCOeval

from trocar.core.boxes import Boxes
from trocar.core.frames import FrameId
from trocar.core.keypoints import HIDDEN, NO_POINT, VISIBLE, KeypointSchema
from trocar.metrics.frames import ScoredFrame
from trocar.metrics.keypoints import OKS_SIGMA, PointErrors, score_keypoints

SCHEMA = KeypointSchema((("tip", "joint"),) * 3)
LEFT, RIGHT = [0, 0, 100, 100], [200, 0, 300, 100]


def frame(truth, found, boxed=(True,) * 3):
    return ScoredFrame(FrameId("v", 0), "op", 0, truth, np.array(boxed), found)


def test_a_missed_instrument_counts_as_infinitely_far_off():
    truth = Boxes.of(
        [LEFT, RIGHT], keypoints=[[(10, 10, VISIBLE), (50, 50, VISIBLE)], [(210, 10, VISIBLE), (0, 0, HIDDEN)]]
    )
    guesses = [[(13, 14, HIDDEN), (50, 71, VISIBLE)], [(210, 10, VISIBLE), NO_POINT]]
    scores = score_keypoints([frame(truth, Boxes.of([LEFT, RIGHT], 0, [0.9, 0.1], keypoints=guesses))], SCHEMA, 0.5)
    assert scores.overall == PointErrors(points=3, missed=1, median_error=21, within_20_px=1 / 3)
    assert scores.per_point == {"tip": PointErrors(2, 1, None, 0.5), "joint": PointErrors(1, 0, 21, 0)}


def test_only_labelled_points_are_scored_each_class_by_its_own():
    schema = KeypointSchema((("tip",), ("joint",), ()))
    truth = Boxes.of(
        [LEFT, RIGHT, LEFT],
        [0, 1, 2],
        keypoints=[[(5, 5, VISIBLE), NO_POINT], [NO_POINT, (205, 5, VISIBLE)], [NO_POINT] * 2],
    )
    without_points = frame(Boxes.of(LEFT), truth)
    assert score_keypoints([without_points, frame(truth, truth, [False] * 3)], schema, 0.5) is None
    scores = score_keypoints([without_points, frame(truth, truth)], schema, 0.5)
    assert (scores.frames, scores.overall, scores.oks_ap) == (1, PointErrors(2, 0, 0, 1), pytest.approx(1))
    nothing = score_keypoints([frame(truth, Boxes.of())], schema, 0.5)
    assert (nothing.overall, nothing.oks_ap) == (PointErrors(2, 2, None, 0), 0)


@pytest.mark.parametrize("seed", range(4))
def test_oks_ap_is_pycocotools(seed):
    rng, frames = np.random.default_rng(seed), []
    for _ in range(8):
        corners = rng.uniform(0, 150, (4, 2))
        points = np.dstack([corners[:, None] + rng.uniform(0, 60, (4, 2, 2)), rng.integers(0, 3, (4, 2))])
        points[0, 0, 2] = VISIBLE
        truth = Boxes.of(
            np.hstack([corners, corners + 60]),
            rng.integers(0, 3, 4),
            ignore=[0, 0, 0, rng.random() < 0.3],
            keypoints=points,
        )
        found = truth[rng.integers(0, 4, 6)]
        guesses = np.dstack([found.keypoints[..., :2] + rng.normal(0, 3, (6, 2, 2)), np.full((6, 2), VISIBLE)])
        truth.keypoints[truth.keypoints[..., 2] == 0] = NO_POINT
        frames.append(frame(truth, Boxes.of(found.xyxy, found.labels, rng.random(6), keypoints=guesses)))

    sides = []
    for boxes in ([each.truth for each in frames], [each.found for each in frames]):
        sides.append(dataset(boxes))
        for record, points in zip(sides[-1].dataset["annotations"], Boxes.join(boxes).keypoints, strict=True):
            record |= {"keypoints": np.nan_to_num(points).ravel(), "num_keypoints": np.count_nonzero(points[:, 2])}
    theirs = COCOeval(*sides, "keypoints")
    theirs.params.kpt_oks_sigmas = np.full(2, OKS_SIGMA)
    for step in (theirs.evaluate, theirs.accumulate, theirs.summarize):
        step()
    ours = score_keypoints(frames, SCHEMA, 0.5)
    assert 0.1 < ours.oks_ap < 0.9
    assert [ours.oks_ap, ours.oks_ap50] == pytest.approx(theirs.stats[:2], abs=1e-9)
