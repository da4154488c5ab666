import numpy as np
import pytest

from trocar import Tracker
from trocar.core.arrays import Size
from trocar.core.boxes import Boxes, box_iou
from trocar.demo.scene import Scene
from trocar.metrics.stability import mean_iou

BOX, ELSEWHERE, NOTHING = [100, 100, 160, 140], [500, 300, 560, 340], Boxes.of()


def seen(score=0.9, label=0, box=BOX):
    return Boxes.of(box, label, score)


def run(frames, fps=25):
    tracker = Tracker()
    return [tracker.update(boxes, n / fps) for n, boxes in enumerate(frames)]


def numbers(frames, fps=25):
    return [boxes.tracks.tolist() for boxes in run(frames, fps)]


@pytest.mark.parametrize("fps", [10, 25, 60])
def test_limits_are_in_seconds_at_any_frame_rate(fps):
    def gap(seconds):
        shown = numbers([seen()] * fps + [NOTHING] * round(seconds * fps) + [seen()] * fps, fps)
        return {tuple(each) for each in shown}

    assert gap(0.2) == {(1,)}
    assert gap(0.6) == {(1,), ()}
    assert gap(1.2) == {(1,), (), (2,)}


@pytest.mark.parametrize("fps", [10, 25, 60])
def test_a_one_frame_ghost_is_dropped_and_uses_no_number(fps):
    shown = numbers([NOTHING, seen(box=ELSEWHERE), *[NOTHING] * 3, *[seen()] * 10], fps)
    assert shown[:6] == [[]] * 6
    assert shown[-1] == [1]


def test_weak_boxes_carry_a_track_on_but_start_none():
    assert numbers([seen()] * 5 + [seen(0.25)] * 20) == [[1]] * 25
    assert numbers([seen(0.25)] * 50) == [[]] * 50
    assert numbers([seen()] * 5 + [seen(0.11)] * 24)[-1] == []


@pytest.mark.parametrize("fps", [10, 25, 60])
def test_one_confident_mistake_is_shown_for_a_second_and_a_real_object_keeps_its_number(fps):
    shown = numbers([seen()] + [seen(0.3)] * 20 * fps + [seen()], fps)
    assert sum(map(len, shown[:-1])) / fps == pytest.approx(1, abs=0.11)
    assert shown[-1] == [1]


def test_a_confident_box_of_another_class_begins_a_track_and_does_not_bring_a_hidden_one_back():
    shown = run([seen()] + [seen(0.3)] * 75 + [seen(label=1)] * 5)
    assert Boxes.join(shown[30:]).labels.tolist() == [1] * 3


def test_a_track_has_one_class_and_a_lasting_change_begins_another():
    flicker = [seen(label=int(n % 5 == 4)) for n in range(50)]
    shown = [(boxes.tracks.item(), boxes.labels.item()) for boxes in run(flicker + [seen(label=1)] * 50)]
    assert set(shown[:50]) == {(1, 0)}
    assert set(shown[50:]) == {(1, 0), (2, 1)}
    assert shown[-1] == (2, 1)


@pytest.mark.parametrize("fps", [10, 25, 60])
def test_a_weaker_box_of_the_old_class_does_not_hold_a_new_class_back(fps):
    shown = run([seen()] * 3 * fps + [Boxes.of([BOX, BOX], [1, 0], [0.6, 0.45])] * fps, fps)
    assert {tuple(boxes.labels) for boxes in shown[round(3.2 * fps) :]} == {(1,)}


@pytest.mark.parametrize("fps", [10, 25, 60])
def test_a_near_tie_changes_the_class_only_if_it_lasts(fps):
    def labels(seconds):
        tie = [Boxes.of([BOX, BOX], [1, 0], [0.53, 0.5])] * round(seconds * fps)
        return {label for boxes in run([seen()] * fps + tie + [seen()] * fps, fps) for label in boxes.labels}

    assert (labels(0.4), labels(1)) == ({0}, {0, 1})


def test_an_object_that_leaves_fast_is_not_shown_after_it_has_gone():
    leaving = [seen(box=[x, 100, x + 60, 140]) for x in range(200, 0, -12)]
    assert numbers([*leaving, *[NOTHING] * 3])[-3:] == [[1], [1], []]


def test_one_object_under_two_names_is_one_track():
    assert numbers([Boxes.of([BOX, BOX], [0, 1], [0.7, 0.5])] * 10) == [[1]] * 10


def test_objects_keep_their_numbers_as_they_pass_each_other():
    pairs = [Boxes.of([[x, 0, x + 60, 40], [400 - x, 25, 460 - x, 65]], 0, 0.9) for x in range(0, 400, 8)]
    last = run([pair[[n % 2, 1 - n % 2]] for n, pair in enumerate(pairs)])[-1]
    assert last.tracks[box_iou(pairs[-1].xyxy, last.xyxy).argmax(axis=1)].tolist() == [1, 2]


def test_pictures_a_second_apart_are_shown_as_they_are_and_never_linked():
    shown = run([seen(), seen(), NOTHING, seen(0.3)], fps=1)
    assert shown == [Boxes.of(BOX, 0, 0.9, tracks=1), Boxes.of(BOX, 0, 0.9, tracks=2), NOTHING, NOTHING]


def test_time_may_stand_still_but_only_a_reset_turns_it_back():
    tracker = Tracker()
    assert tracker.update(seen(), 5) == tracker.update(seen(), 5)
    with pytest.raises(ValueError, match="reset"):
        tracker.update(seen(), 0)
    tracker.reset()
    assert tracker.update(seen(), 0).tracks.tolist() == [2]


def test_noisy_detections_of_the_scene_become_steadier_and_closer():
    scene, rng = Scene(3, Size(160, 96)), np.random.default_rng(0)
    truths = [scene.render(n / 25)[1].objects for n in range(150)]
    noisy = [
        Boxes.of(truth.xyxy + rng.normal(0, 0.05, (len(truth), 4)) * np.tile(truth.sides, 2), truth.labels, 0.8)
        for truth in truths
    ]
    noisy = [boxes[rng.random(len(boxes)) > 0.1] for boxes in noisy]
    before, after = (np.array([*map(mean_iou, truths, found, strict=False)]) for found in (noisy, run(noisy)))
    assert after.mean() > before.mean() + 0.05
    assert np.percentile(abs(np.diff(after)), 95) < np.percentile(abs(np.diff(before)), 95) / 2
