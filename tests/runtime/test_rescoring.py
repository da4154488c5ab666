import cv2
import numpy as np
import pytest

from trocar.core.boxes import Boxes
from trocar.runtime.rescoring import WINDOW, Sighting, rescore, rescoring_floor

BOX = [10, 10, 50, 40]
HOOK, MISTAKEN = Boxes.of([BOX, BOX], [0, 1], [0.8, 0.1]), Boxes.of([BOX, BOX], [1, 0], [0.6, 0.3])


def picture(seed):
    """Blotches inside a scope's black border."""
    blotches = cv2.resize(np.random.default_rng(seed).integers(0, 256, (18, 32, 3), np.uint8), (320, 180))
    return blotches * cv2.circle(np.zeros_like(blotches), (160, 90), 110, (1, 1, 1), -1)


def run(found, fps, pictures=None, min_score=0.4):
    pictures = pictures or [picture(0)] * len(found)
    frames = ((n, Sighting.of(n / fps, *each)) for n, each in enumerate(zip(pictures, found, strict=True)))
    numbers, boxes = zip(*rescore(frames, 2, min_score), strict=True)
    assert numbers == tuple(range(len(found)))
    return boxes


@pytest.mark.parametrize("fps", [0.5, 1, 25])
def test_the_seconds_around_a_frame_correct_its_class(fps):
    around = [HOOK] * round(10 * fps)
    assert {tuple(boxes.labels) for boxes in run([*around, MISTAKEN, *around], fps)} == {(0,)}


def test_a_short_visit_keeps_its_class():
    scissors = Boxes.of([BOX, BOX], [1, 0], [0.8, 0.1])
    shown = run([HOOK] * 100 + [scissors] * 25 + [HOOK] * 100, 25)
    assert {tuple(boxes.labels) for boxes in shown[102:123]} == {(1,)}


def test_frames_that_are_far_apart_keep_their_scores():
    assert run([HOOK, MISTAKEN, HOOK], 1 / (WINDOW + 1), min_score=0) == (HOOK, MISTAKEN, HOOK)


@pytest.mark.parametrize("fps", [1, 25])
def test_unrelated_pictures_keep_their_scores(fps):
    found = (HOOK, MISTAKEN, HOOK) * 4
    assert run(found, fps, [picture(seed) for seed in range(12)], min_score=0) == found


def test_scores_do_not_depend_on_how_far_down_boxes_are_asked_for():
    rng = np.random.default_rng(0)
    found = [Boxes.of([BOX] * 4, [0, 0, 1, 1], rng.random(4) ** 3) for _ in range(200)]
    everything = run(found, 5, min_score=0)
    for least in (0.05, 0.4, 0.7):
        some = run([boxes[boxes.scores >= rescoring_floor(least)] for boxes in found], 5, min_score=least)
        assert list(some) == [boxes[boxes.scores >= least] for boxes in everything]
    assert Boxes.join(everything).scores.max() <= 1


def test_it_reads_only_a_window_ahead():
    frames = iter([(n, Sighting.of(n, picture(0), HOOK)) for n in range(100)])
    next(rescore(frames, 2, 0.4))
    assert next(frames)[0] <= WINDOW + 2
