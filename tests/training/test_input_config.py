import pytest

from trocar.core.arrays import Size
from trocar.core.boxes import Boxes
from trocar.training.input_config import InputConfig


def plan(side, picture=(1920, 1080), size=None):
    boxes = Boxes.of([(0, 0, 400, 300), (0, 0, side, side), (0, 0, 1, 1)], [0, 1, 0], ignore=[False, False, True])
    return InputConfig.for_boxes([(boxes, Size(*picture))], classes=3, size=size)


@pytest.mark.parametrize(
    ("side", "size", "stride", "teacher_sees"),
    [(300, 320, 16, True), (150, 384, 16, True), (80, 384, 8, True), (25, 768, 8, False), (12, 1280, 8, False)],
)
def test_smaller_boxes_get_a_finer_grid_and_then_a_larger_input(side, size, stride, teacher_sees):
    made = plan(side)
    assert (made.size, made.stride, made.teacher_size) == (size, stride, 448)
    assert made.teacher_sees.tolist() == [True, teacher_sees, True]


def test_one_stray_speck_among_a_few_boxes_changes_nothing():
    made = InputConfig.for_boxes([(Boxes.of([(0, 0, 300, 300), (0, 0, 4, 4)]), Size(1920, 1080))], classes=1)
    assert (made.size, made.stride) == (320, 16)


def test_small_boxes_do_not_enlarge_a_picture_beyond_its_own_size():
    assert plan(4, picture=(640, 480)).size == 640


def test_a_given_size_is_rounded_up_and_scales_the_teacher_too():
    made = plan(300, size=180)
    assert (made.size, made.teacher_size) == (192, 224)


def test_only_the_coarse_grid_gives_boxes_by_their_edges():
    assert [plan(side).boxes for side in (150, 80)] == ["edges", "sizes"]
