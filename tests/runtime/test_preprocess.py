import numpy as np
import pytest

from trocar.core.arrays import Size
from trocar.runtime.preprocess import input_size, resize


@pytest.mark.parametrize(
    ("picture", "long_side", "multiple", "expected"),
    [
        ((1920, 1080), 384, 32, (384, 224)),
        ((854, 480), 448, 14, (448, 252)),
        ((1024, 1280), 384, 32, (320, 384)),
        ((4000, 10), 384, 32, (384, 32)),
    ],
)
def test_input_keeps_the_shape_as_far_as_the_multiple_allows(picture, long_side, multiple, expected):
    assert input_size(Size(*picture), long_side, multiple) == expected


def test_fine_texture_averages_out_instead_of_aliasing():
    stripes = np.zeros((1080, 1920, 3), np.uint8)
    stripes[:, ::2] = 255
    small = resize(stripes, Size(384, 224))
    assert small.shape == (224, 384, 3)
    assert np.abs(small.astype(int) - 128).max() <= 1


def test_an_edge_stays_where_boxes_expect_it():
    picture = np.zeros((481, 855, 3), np.uint8)
    picture[:, 570:] = 255
    dark_columns = (1 - resize(picture, Size(96, 64))[0, :, 0] / 255).sum()
    assert dark_columns == pytest.approx(570 * 96 / 855, abs=0.5)
