import numpy as np
import pytest

from trocar.core.boxes import Boxes
from trocar.media.overlay import class_colour, draw_boxes, draw_caption

CLASSES = ["grasper", "hook"]


def tissue(width=320, height=240):
    picture = np.full((height, width, 3), (150, 40, 40), np.uint8)
    picture.flags.writeable = False
    return picture


def coloured(picture, label):
    return (picture == class_colour(label)).all(axis=-1)


@pytest.mark.parametrize("boxes", [Boxes.of(), Boxes.of([[400, 10, 500, 90]])], ids=["none", "outside"])
def test_nothing_to_draw_gives_a_copy(boxes):
    drawn = draw_boxes(tissue(), boxes, CLASSES)
    assert np.array_equal(drawn, tissue())
    assert drawn.flags.writeable


def test_a_box_is_framed_in_its_colour_and_left_clear():
    drawn = draw_boxes(tissue(), Boxes.of([[100, 100, 115, 115]], 1), CLASSES)
    assert coloured(drawn, 1)[[107, 107, 98, 116], [98, 116, 107, 107]].all()
    assert np.array_equal(drawn[100:115, 100:115], tissue(15, 15))


@pytest.mark.parametrize("box", [[300, -20, 340, 30], [-5, 220, 20, 260], [0, 0, 320, 240]])
def test_labels_stay_whole_at_the_edges(box):
    def letters(box):
        one, other = (draw_boxes(tissue(), Boxes.of([box]), [name], False) for name in ("0000000", "8888888"))
        return (one != other).sum()

    assert letters(box) == letters([100, 100, 200, 200]) > 0


def test_labels_of_coinciding_boxes_do_not_hide_each_other():
    drawn = draw_boxes(tissue(), Boxes.of([[100, 100, 200, 200]] * 2, [0, 1], [0.9, 0.5]), CLASSES)
    assert coloured(drawn, 1).sum() > 200


def test_scores_tracks_and_ignore_regions_show():
    box = [[100, 100, 200, 200]]
    drawings = [draw_boxes(tissue(), Boxes.of(box), CLASSES, show_scores=False)] + [
        draw_boxes(tissue(), Boxes.of(box, **extra), CLASSES)
        for extra in ({}, {"scores": 0.5}, {"tracks": 3}, {"ignore": True})
    ]
    assert len({drawing.tobytes() for drawing in drawings}) == 5


def test_letters_beyond_ascii_have_their_own_shapes():
    assert len({draw_caption(tissue(), letter).tobytes() for letter in "üéłЖЯλΩ"}) == 7


def test_text_grows_with_the_picture():
    small, large = ((draw_caption(picture, "synthetic") != picture).sum() for picture in (tissue(), tissue(1920, 1080)))
    assert large > 4 * small > 0


@pytest.mark.parametrize("size", [(1, 1), (20, 8), (64, 64)])
def test_long_text_on_a_tiny_picture_is_cut(size):
    text = "laparoscopic\nclip applier " * 5
    drawn = draw_caption(draw_boxes(tissue(*size), Boxes.of([[0, 0, 5, 5]]), [text]), text)
    assert drawn.shape == tissue(*size).shape


def test_twenty_classes_have_twenty_colours_and_more_repeat_them():
    assert len({class_colour(label) for label in range(25)}) == len({class_colour(label) for label in range(20)}) == 20
