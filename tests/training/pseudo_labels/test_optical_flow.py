from dataclasses import replace

import cv2
import numpy as np
import pytest
from knowing import boxed, tagged

from trocar.core.boxes import Boxes, box_iou
from trocar.core.tags import ABSENT, PRESENT, UNKNOWN
from trocar.demo.scene import Scene
from trocar.training.pseudo_labels.optical_flow import FlowFrame, carry

NOTHING = tagged(UNKNOWN, UNKNOWN)
SWING = [(100 + round(90 * np.sin(np.pi * frame / 20)), 60 + 2 * frame) for frame in range(21)]
"""Out and back, which a straight line between the ends misses."""
MIDDLE = 10


def texture(seed, size):
    return cv2.resize(np.random.default_rng(seed).integers(0, 256, (size[1] // 10, size[0] // 10, 3), np.uint8), size)


def shot(*corners, seed=0):
    picture = texture(seed, (480, 300)) // 2
    for number, (x, y) in enumerate(corners, 1):
        picture[y : y + 60, x : x + 80] = texture(seed + number, (80, 60))
    return picture, Boxes.of([(x, y, x + 80, y + 60) for x, y in corners])


def carried(shots, given=None, classes=2):
    """Both ends are boxed, unless `given` says otherwise of them."""
    known = {0: boxed(shots[0][1], classes), len(shots) - 1: boxed(shots[-1][1], classes)} | (given or {})
    nothing = tagged(*[UNKNOWN] * classes)
    return carry(
        [FlowFrame.of(picture, frame / 25, known.get(frame, nothing)) for frame, (picture, _) in enumerate(shots)]
    )


def worst_iou(result, shots):
    """Of any carried box with the truth of its class."""
    return min(
        (box_iou(known.boxes.xyxy, truth.xyxy) * (known.boxes.labels[:, None] == truth.labels))
        .max(axis=1, initial=0)
        .min(initial=1)
        for known, (_, truth) in zip(result, shots, strict=True)
    )


def is_unknown(known):
    return not known.boxes and not known.boxed.any() and (known.tags == UNKNOWN).all()


@pytest.fixture(scope="module")
def swing():
    return [shot(corner) for corner in SWING]


def test_a_box_follows_its_object_and_the_other_class_is_absent(swing):
    result = carried(swing)
    assert all(len(known.boxes) == 1 and known.boxed.all() for known in result)
    assert all(known.tags.tolist() == [PRESENT, ABSENT] for known in result)
    assert worst_iou(result, swing) > 0.93


def test_boxes_go_evenly_from_one_end_to_the_other_where_nothing_moves():
    picture, box = shot((100, 100))
    result = carried([(picture, box)] * 21, {20: boxed(Boxes.of([100, 100, 190, 166]))})
    assert np.allclose([known.boxes.xyxy[0] for known in result], box.xyxy + np.linspace(0, (0, 0, 10, 6), 21))


def test_two_of_a_class_that_change_sides_are_told_apart():
    shots = [shot((100 + 8 * frame, 40), (260 - 8 * frame, 130)) for frame in range(21)]
    result = carried(shots, {20: boxed(shots[20][1][[1, 0]])})
    assert all(len(known.boxes) == 2 and known.boxed.all() for known in result)
    assert worst_iou(result, shots) > 0.9


@pytest.mark.parametrize(("label", "track", "joined"), [(0, 7, True), (0, -1, True), (0, 8, False), (1, 7, False)])
def test_the_ends_must_agree_on_class_and_track(swing, label, track, joined):
    ends = {0: Boxes.of(swing[0][1].xyxy, tracks=7), 20: Boxes.of(swing[20][1].xyxy, label, tracks=track)}
    result = carried(swing, {frame: boxed(boxes) for frame, boxes in ends.items()})
    assert is_unknown(result[MIDDLE]) != joined


def test_an_object_at_one_end_leaves_its_class_unknown(swing):
    shots = [shot(corner, (300, 200)) for corner in SWING[:MIDDLE]] + swing[MIDDLE:]
    result = carried(shots, {0: boxed(replace(shots[0][1], labels=np.array([0, 1])))})
    assert all(known.boxed.tolist() == [True, False] and known.tags[1] != ABSENT for known in result[1:-1])
    assert result[MIDDLE].boxes.labels.tolist() == [0]


def test_nothing_crosses_a_cut(swing):
    result = carried(swing[:3] + [shot(corner, seed=5) for corner in SWING[3:]])
    assert not any(known.boxed.any() for known in result[1:-1])
    assert len(result[2].boxes) == 1
    assert is_unknown(result[3])


def test_frames_lost_in_smoke_stay_unknown(swing):
    smoke = texture(9, (480, 300))
    thickness = np.interp(range(21), (2, 9, 11, 18), (0, 1, 1, 0))
    shots = [(cv2.addWeighted(p, 1 - t, smoke, t, 0), truth) for (p, truth), t in zip(swing, thickness, strict=True)]
    result = carried(shots)
    assert is_unknown(result[MIDDLE])
    assert worst_iou(result, shots) > 0.7


def test_empty_ends_say_nothing_of_what_came_and_went(swing):
    assert all(map(is_unknown, carried([shot(), *swing, shot()])[1:-1]))


@pytest.mark.parametrize("xyxy", [(120, 80, 124, 84), (600, 400, 700, 500)])
def test_a_box_too_small_to_follow_or_outside_the_picture_is_not_carried(swing, xyxy):
    assert all(map(is_unknown, carried([(swing[0][0], Boxes.of(xyxy))] * 5)[1:-1]))


def test_a_class_with_an_ignore_region_or_unboxed_at_an_end_is_not_settled(swing):
    region = boxed(Boxes.join([swing[0][1], Boxes.of([300, 200, 400, 280], 1, ignore=True)]))
    for start in (region, replace(boxed(swing[0][1]), boxed=np.array([True, False]))):
        assert carried(swing, {0: start})[MIDDLE].boxed.tolist() == [True, False]


@pytest.mark.parametrize(("unboxed", "reached"), [(20, range(1, 7)), (0, range(14, 20))])
def test_a_lone_box_goes_a_short_way_and_settles_no_class(swing, unboxed, reached):
    result = carried(swing, {unboxed: NOTHING})
    assert [frame for frame in range(1, 20) if result[frame].boxes] == list(reached)
    assert all(result[frame].tags.tolist() == [PRESENT, UNKNOWN] for frame in reached)
    assert not any(known.boxed.any() for known in result[1:-1])
    assert worst_iou(result, swing) > 0.9


def test_ends_that_do_not_join_never_put_two_boxes_on_one_object(swing):
    result = carried(swing[:5], {4: boxed(Boxes.of(swing[4][1].xyxy, 1))})
    assert [known.boxes.labels.tolist() for known in result] == [[0], [0], [], [1], [1]]


def test_what_a_person_says_of_a_frame_wins(swing):
    confirmed = replace(tagged(PRESENT, UNKNOWN), boxes=Boxes.of([1, 2, 30, 40]))
    given = {3: tagged(ABSENT, PRESENT), 4: confirmed, 5: replace(NOTHING, rejected=swing[5][1])}
    result = carried(swing, given)
    for frame, known in given.items():
        assert (result[frame].boxes, result[frame].rejected) == (known.boxes, known.rejected)
        assert result[frame].tags[0] == known.tags[0]
        assert not result[frame].boxed[0]
    assert (result[3].tags[1], result[3].boxed[1]) == (PRESENT, False)


def test_fast_instruments_get_a_right_box_or_none():
    scene = Scene(3)
    shots = [scene.render(4 + frame / 25) for frame in range(26)]
    result = carried(shots, classes=4)
    assert sum(len(known.boxes) for known in result) > sum(len(truth) for _, truth in shots) / 2
    assert worst_iou(result, shots) > 0.5
