"""Keypoints on their way through both trackers, and through rescoring."""

from itertools import count

import numpy as np
import pytest

from trocar import Tracker
from trocar.core.boxes import Boxes
from trocar.core.keypoints import HIDDEN, NO_POINT, UNLABELLED, VISIBLE
from trocar.runtime.offline_tracking import track_recording
from trocar.runtime.rescoring import Sighting, rescore

FPS, BOX, TIP, JOINT = 25, [100, 100, 160, 140], (155, 110, VISIBLE), (110, 130, VISIBLE)
HOOK = Boxes.of(BOX, 0, 0.9, keypoints=[[TIP, NO_POINT]])
GRASPER = Boxes.of(BOX, 1, 0.9, keypoints=[[TIP, JOINT]])


def live(frames):
    tracker = Tracker(0.4)
    return [tracker.update(boxes, n / FPS) for n, boxes in enumerate(frames)]


def recording(frames):
    return [boxes for _, boxes in track_recording(((n, n / FPS, each) for n, each in enumerate(frames)), 0.4, count(1))]


BOTH = pytest.mark.parametrize("run", [live, recording])


def moving(boxes, frames=50):
    return [boxes.shifted(n, 0) for n in range(frames)]


def points(frames):
    return Boxes.join(frames).keypoints


@BOTH
@pytest.mark.parametrize("gap", [Boxes.of(), None], ids=["no box", "no point"])
def test_a_point_moves_with_its_box_through_a_gap(run, gap):
    truth = moving(HOOK)
    seen = [*truth[:30], *(Boxes.of(each.xyxy, 0, 0.9) if gap is None else gap for each in truth[30:34]), *truth[34:]]
    shown = points(run(seen)[25:])
    np.testing.assert_allclose(shown[..., :2], points(truth[25:])[..., :2], atol=1)
    assert set(shown[:, 0, 2]) == ({VISIBLE} if run is live else {VISIBLE, HIDDEN})


@BOTH
def test_jitter_is_smoothed(run):
    truth, noise = moving(HOOK, 200), np.random.default_rng(0).normal(0, 3, (200, 1, 1, 3)) * (1, 1, 0)
    seen = [Boxes.of(b.xyxy, 0, 0.9, keypoints=b.keypoints + off) for b, off in zip(truth, noise, strict=True)]
    errors = (points(run(seen)) - points(truth))[:, 0, :2]
    assert np.sqrt((errors**2).mean()) < 2.1


@BOTH
def test_a_track_has_the_points_of_its_own_class_only(run):
    shown = run([HOOK] * 50 + [GRASPER] + [HOOK] * 50 + [GRASPER] * 50)
    assert {(*each.labels, *each.keypoints[0, :, 2]) for each in shown} == {
        (0, VISIBLE, UNLABELLED),
        (1, VISIBLE, VISIBLE),
    }
    np.testing.assert_allclose(points([shown[50], shown[-1]]), points([HOOK, GRASPER]))


@BOTH
def test_a_weaker_box_gives_the_points_that_the_best_one_lacks(run):
    weaker = Boxes.of(BOX, 1, 0.35, keypoints=[[(0, 0, VISIBLE), (120, 130, VISIBLE)]])
    hesitant = Boxes.join([Boxes.of(BOX, 0, 0.38, keypoints=HOOK.keypoints), weaker])
    shown = run([GRASPER] * 25 + [hesitant] * 20 + [GRASPER] * 25)[37]
    np.testing.assert_allclose(shown.keypoints, [[TIP, (120, 130, VISIBLE)]], atol=0.2)


@BOTH
def test_points_may_first_come_late(run):
    elsewhere = Boxes.of([400, 300, 460, 340], 1, 0.9)
    shown = run([elsewhere] * 10 + [Boxes.join([elsewhere, HOOK])] * 40 + [HOOK] * 50)
    np.testing.assert_allclose(shown[-1].keypoints, HOOK.keypoints)
    assert np.isnan(shown[20].keypoints[shown[20].labels == 1][..., :2]).all()


def test_rescoring_keeps_each_box_with_its_points():
    mistaken = Boxes.of([BOX, BOX], [1, 0], [0.6, 0.3], keypoints=points([GRASPER, HOOK]))
    frames = enumerate([HOOK] * 25 + [mistaken] + [HOOK] * 25)
    picture = np.random.default_rng(0).integers(0, 256, (90, 160, 3), np.uint8)
    shown = dict(rescore(((n, Sighting.of(n / FPS, picture, boxes)) for n, boxes in frames), 2, 0.4))
    np.testing.assert_array_equal(shown[25].keypoints, HOOK.keypoints)
