import cv2
import numpy as np
import pytest

from trocar.core.boxes import Boxes
from trocar.core.keypoints import VISIBLE
from trocar.runtime.key_frames import Frame, detect_by_key_frames, key_frame_stride

HOOK = Boxes.of([100, 100, 200, 160], 0, 0.9, keypoints=[[(190, 110, VISIBLE)]])
GRASPER = Boxes.of([400, 300, 500, 360], 1, 0.8, keypoints=[[(410, 310, VISIBLE)]])


class Oracle:
    """It reads a frame's number in the corner of its picture."""

    threshold = 0.4

    def __init__(self, truth):
        self.truth, self.looked = truth, []

    def detect(self, pictures, min_score):
        self.looked += (numbers := [picture[0, 0, 0] for picture in pictures])
        return [self.truth[n][self.truth[n].scores >= min_score] for n in numbers]


def picture(number, shot):
    blotches = cv2.resize(np.random.default_rng(shot).integers(0, 256, (9, 16, 3), np.uint8), (160, 90))
    blotches[0, 0, 0] = number
    return blotches


def run(truth, shots=None, lost=(), min_score=0.1):
    """The boxes at 25 frames a second, and the frames that the network saw."""
    oracle, numbers = Oracle(truth), [n for n in range(len(truth)) if n not in lost]
    frames = ((n, Frame(n / 25, picture(n, shots[n] if shots else 0), n % 3 == 0)) for n in numbers)
    found = dict(detect_by_key_frames(oracle, frames, min_score))
    assert list(found) == numbers
    return [each.boxes for each in found.values()], sorted(oracle.looked)


def test_no_frames():
    assert run([]) == ([], [])


@pytest.mark.parametrize(("fps", "stride"), [(1, 1), (15, 1), (16, 2), (25, 3), (29.97, 3), (60, 4)])
def test_key_frames_are_at_most_an_eighth_of_a_second_apart(fps, stride):
    assert key_frame_stride(fps) == stride


def test_steady_motion_is_interpolated_from_a_third_of_the_frames():
    truth = [Boxes.join([HOOK.shifted(2 * n, n), GRASPER.shifted(-n, 0)]) for n in range(61)]
    found, looked = run(truth)
    assert looked == list(range(0, 61, 3))
    np.testing.assert_allclose(Boxes.join(found).xyxy, Boxes.join(truth).xyxy)
    np.testing.assert_allclose(Boxes.join(found).keypoints, Boxes.join(truth).keypoints)


@pytest.mark.parametrize(
    "later",
    [Boxes.of(), Boxes.join([HOOK, GRASPER]), HOOK.shifted(40, 0), Boxes.of(HOOK.xyxy, 1, keypoints=HOOK.keypoints)],
    ids=["leaves", "enters", "jumps", "changes class"],
)
@pytest.mark.parametrize("at", [4, 5, 6])
def test_a_change_is_found_on_its_own_frame(later, at):
    truth = [HOOK] * at + [later] * (10 - at)
    assert run(truth) == (truth, [0, 3, 4, 5, 6, 9])


def test_two_guesses_at_one_object_are_never_both_confident():
    guesses = [[100, 100, 200, 160], [150, 100, 250, 160]]
    truth = [Boxes.of(guesses, 0, [0.8, 0.3])] * 2 + [Boxes.of(guesses[::-1], 0, [0.8, 0.3])] * 2
    assert run(truth) == (truth, [0, 3])


def test_nothing_is_interpolated_across_a_cut_or_a_lost_key_frame():
    truth = [HOOK] * 4 + [GRASPER] + [HOOK] * 5
    assert run(truth, shots=[0] * 4 + [1] + [0] * 5) == (truth, [0, 3, 4, 5, 6, 9])
    assert run([HOOK] * 10, lost=[3])[1] == [0, 1, 2, 4, 5, 6, 9]


def test_no_box_depends_on_how_far_down_boxes_are_asked_for():
    truth = [Boxes.of(HOOK.xyxy + n, 0, score) for n, score in enumerate(np.random.default_rng(0).uniform(0, 1, 100))]
    deep, _ = run(truth, min_score=0.001)
    assert run(truth, min_score=0.5)[0] == [boxes[boxes.scores >= 0.5] for boxes in deep]
