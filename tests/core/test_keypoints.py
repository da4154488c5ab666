import numpy as np
import pytest

from trocar.core.arrays import Size
from trocar.core.boxes import Boxes
from trocar.core.keypoints import HIDDEN, NO_POINT, VISIBLE, KeypointSchema

BOX = Boxes.of([10, 20, 30, 60], keypoints=[[(15, 30, VISIBLE), (np.nan, np.nan, HIDDEN)]])


def test_classes_that_share_a_name_share_its_column():
    schema = KeypointSchema.of(["hook", "bag", "grasper"], {"grasper": ["joint", "tip"], "hook": ["tip"]})
    assert schema.names == ("tip", "joint")
    assert schema.mask.tolist() == [[True, False], [False, False], [True, True]]
    assert schema.to_dict(["hook", "bag", "grasper"]) == {"hook": ["tip"], "grasper": ["joint", "tip"]}


@pytest.mark.parametrize(
    ("names", "mirror", "tips"),
    [
        ((), [], []),
        (("left_jaw_tip", "head", "right_jaw_tip"), [2, 1, 0], [True, False, True]),
        (("LeftClasper", "RightClasper", "Tip1"), [1, 0, 2], [False, False, True]),
        (("tip L", "tip R", "cleft", "multiple"), [1, 0, 2, 3], [True, True, False, False]),
        (("left only", "острие"), [0, 1], [False, False]),
    ],
)
def test_names_say_what_swaps_in_a_mirror_and_what_is_a_tip(names, mirror, tips):
    schema = KeypointSchema((names,))
    assert (schema.mirror.tolist(), schema.tips.tolist()) == (mirror, tips)


def test_points_follow_their_box():
    assert BOX.resized(Size(100, 100), Size(200, 50)).keypoints[0, 0].tolist() == [30, 15, VISIBLE]
    assert BOX.shifted(5, -5).keypoints[0, 0].tolist() == [20, 25, VISIBLE]
    assert BOX.moved_to(np.array([[0.0, 0, 40, 20]])).keypoints[0, 0].tolist() == [10, 5, VISIBLE]
    assert BOX.shifted(5, 5).shifted(-5, -5) == BOX


def test_boxes_without_points_join_and_compare_as_unlabelled():
    bare = Boxes.of(BOX.xyxy)
    joined = Boxes.join([bare, BOX])
    assert joined[[0]] == bare != BOX == joined[[1]]


def test_points_are_carried_by_name():
    renamed = BOX.keypoints_renamed(["tip", "joint"], ["shaft", "tip"])
    assert renamed == Boxes.of(BOX.xyxy, keypoints=[[NO_POINT, (15, 30, VISIBLE)]])
