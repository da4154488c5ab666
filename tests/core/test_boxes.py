import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pycocotools import mask

from trocar.core.arrays import Size
from trocar.core.boxes import Boxes, box_iou

xywh = st.lists(st.tuples(*[st.integers(-50, 50)] * 2, *[st.integers(1, 60)] * 2), min_size=1, max_size=5)


def corners(boxes):
    return np.array([(x, y, x + w, y + h) for x, y, w, h in boxes], float)


def test_no_boxes_keep_their_shape():
    empty = Boxes.of()
    for boxes in (empty, Boxes.join([]), empty.clipped(Size(4, 4)), empty.renamed(["a"], []), empty.best_first()):
        assert boxes.xyxy.shape == (0, 4)
    assert box_iou(empty.xyxy, np.ones((3, 4))).shape == (0, 3)


def test_columns_of_different_lengths_are_refused():
    two = Boxes.of([(0, 0, 1, 1)] * 2)
    with pytest.raises(ValueError, match="2 boxes need as many labels"):
        Boxes(two.xyxy, two.labels[:1], two.scores, two.ignore, two.tracks, two.keypoints)


@settings(derandomize=True, max_examples=60, deadline=None)
@given(xywh, xywh)
def test_iou_equals_that_of_pycocotools(a, b):
    expected = mask.iou(np.array(a, float), np.array(b, float), [0] * len(b))
    np.testing.assert_allclose(box_iou(corners(a), corners(b)), expected)


def test_boxes_without_area_overlap_nothing():
    point = np.array([[3.0, 3, 3, 3]])
    assert box_iou(point, point).tolist() == [[0]]


def test_clipping_cuts_overhang_and_flattens_what_is_outside():
    clipped = Boxes.of([(-5, 10, 120, 40), (110, 0, 130, 20)]).clipped(Size(100, 50))
    assert clipped.xyxy[0].tolist() == [0, 10, 100, 40]
    assert clipped.areas.tolist() == [3000, 0]


def test_renaming_follows_names_and_drops_strangers():
    boxes = Boxes.of([(0, 0, 1, 1), (0, 0, 2, 2), (0, 0, 3, 3)], [0, 1, 2])
    assert boxes.renamed(["hook", "bean", "grasper"], ["grasper", "hook"]) == Boxes.of(boxes.xyxy[[0, 2]], [1, 0])
