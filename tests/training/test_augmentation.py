import cv2
import numpy as np
import pytest
from knowing import boxed, tagged

from trocar.core.arrays import Size
from trocar.core.boxes import Boxes
from trocar.training.augmentation import RandomAffine, mosaic
from trocar.training.config import AugmentationConfig


def views(picture_size, centre, axes, seen, window, count=60):
    picture = np.zeros((picture_size.height, picture_size.width, 3), np.uint8)
    cv2.ellipse(picture, centre, axes, 0, 0, 360, (255, 255, 255), -1)
    box = Boxes.of([*np.subtract(centre, axes), *np.add(centre, axes) + 1], 1)
    warps = [
        RandomAffine.draw(picture_size, box, seen, window, AugmentationConfig(), np.random.default_rng(seed))
        for seed in range(count)
    ]
    return [(warp.picture(picture), warp.boxes(box, 0.5)) for warp in warps]


def test_boxes_follow_their_objects():
    whole = 0
    for view, boxes in views(Size(240, 140), (100, 60), (30, 14), Size(192, 128), Size(192, 128)):
        rows, columns = np.nonzero(view.max(axis=2) > view.max() / 2)
        if columns.min() > 0 and rows.min() > 0 and columns.max() < 191 and rows.max() < 127:
            whole += 1
            extent = (columns.min(), rows.min(), columns.max() + 1, rows.max() + 1)
            assert boxes.xyxy[0] == pytest.approx(extent, abs=1.5)
            assert (boxes.labels[0], boxes.ignore[0]) == (1, False)
    assert whole > 40


@pytest.mark.parametrize("seed", range(8))
def test_a_coarse_map_follows_the_picture_and_is_unknown_beyond_it(seed):
    def ramps(width, height):
        x, y = np.meshgrid((np.arange(width) + 0.5) / width, (np.arange(height) + 0.5) / height)
        return np.dstack([50 + 200 * x, 50 + 200 * y, np.full_like(x, 255)])

    warp = RandomAffine.draw(
        Size(240, 140), Boxes.of(), Size(120, 70), Size(220, 130), AugmentationConfig(), np.random.default_rng(seed)
    )
    at_centres = warp.picture(ramps(240, 140).round().astype(np.uint8))[2::5, 2::5]
    cells = warp.cells(ramps(48, 28), stride=5)
    inside, outside = at_centres[..., 2] == 255, at_centres[..., 2] == 0
    assert min(inside.sum(), outside.sum()) > 20
    assert cells[inside] == pytest.approx(at_centres[inside], abs=4)
    assert np.isnan(cells[outside]).all()


def test_an_object_mostly_cut_off_becomes_an_ignore_region():
    seen = views(Size(240, 140), (225, 70), (14, 14), Size(192, 128), Size(192, 128))
    assert {tuple(boxes.ignore.tolist()) for _, boxes in seen} == {(), (False,), (True,)}


def test_a_small_window_seeks_out_small_objects():
    seen = views(Size(1280, 720), (900, 200), (4, 3), Size(1280, 704), Size(192, 128))
    assert sum(len(boxes.objects) for _, boxes in seen) > 40


def test_a_mosaic_moves_boxes_and_keeps_an_unknown_class_from_being_background():
    dark, light = np.zeros((32, 20, 3), np.uint8), np.full((32, 44, 3), 255, np.uint8)
    picture, known = mosaic((dark, tagged(1, 1)), (light, boxed(Boxes.of([(4, 4, 14, 24)], 1))))
    assert (picture[0, 19, 0], picture[0, 20, 0]) == (0, 255)
    assert known.boxes == Boxes.of([(0, 0, 20, 32)] * 2 + [(24, 4, 34, 24)], [0, 1, 1], ignore=[True, True, False])
