from dataclasses import replace

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from knowing import boxed

from trocar.core.arrays import Size
from trocar.core.boxes import Boxes
from trocar.losses.targets import build_targets

SIZE, STRIDE = Size(64, 48), 16
box = st.tuples(st.floats(0, 40), st.floats(0, 30), st.floats(0.5, 24), st.floats(0.5, 18))


def targets(frame):
    return [column[0].numpy() for column in build_targets([frame], SIZE, STRIDE, sigma=0.2)[:5]]


def test_an_empty_frame_is_all_background():
    heat, loss_mask, _, share, _ = targets(boxed(Boxes.of()))
    assert (heat.max(), loss_mask.min(), share.sum()) == (0, 1, 0)


@settings(derandomize=True, max_examples=100, deadline=None)
@given(st.lists(box, min_size=1, max_size=6))
def test_every_box_gets_a_cell_and_an_equal_share(rows):
    boxes = Boxes.of([(x, y, x + w, y + h) for x, y, w, h in rows])
    heat, _, xyxy, share, _ = targets(boxed(boxes))
    assert np.isclose(share.sum(), len(boxes))
    for wanted in boxes.xyxy.astype(np.float32):
        assert heat[(xyxy == wanted).all(axis=1) & (share > 0), 0].max() == 1


def test_a_class_that_nobody_looked_for_is_not_background():
    frame = replace(boxed(Boxes.of([(0, 0, 16, 16)], 0)), boxed=np.array([True, False]))
    _, loss_mask, *_ = targets(frame)
    assert loss_mask[:, 0].all()
    assert not loss_mask[:, 1].any()


def test_an_ignore_region_is_neither_object_nor_background():
    heat, loss_mask, _, share, _ = targets(boxed(Boxes.of([(2, 2, 12, 12)], 1, ignore=True)))
    assert np.argwhere(loss_mask == 0).tolist() == [[0, 1]]
    assert heat.max() == share.max() == 0


def test_distances_are_in_cells_and_negative_beyond_an_edge():
    *_, share, distances = targets(boxed(Boxes.of([(10, 0, 14, 12)], 0)))
    assert distances[share.argmax()].tolist() == [-2 / 16, 8 / 16, 6 / 16, 4 / 16]
