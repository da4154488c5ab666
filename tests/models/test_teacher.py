import numpy as np
import pytest
import torch

from trocar.core.arrays import Size
from trocar.core.boxes import Boxes
from trocar.demo.scene import Scene
from trocar.models.backbones import DINOV2_S
from trocar.models.device import Device
from trocar.models.teacher import Teacher

CPU = Device("cpu", bf16=False)


@pytest.fixture(scope="module")
def teacher():
    return Teacher(DINOV2_S, 1, 224, "sizes", pretrained=True).eval()


def pixels(teacher, size):
    return teacher.pixels([Scene(seed, size).render(0)[0] for seed in range(2)])


@pytest.mark.parametrize("size", [Size(320, 180), Size(200, 300)])
def test_stored_features_are_nearly_the_backbones_own(teacher, size):
    seen = pixels(teacher, size)
    stored, exact = torch.from_numpy(teacher.stored_features(seen, CPU)).float(), teacher.features(seen)
    assert stored.shape == exact.shape
    assert torch.cosine_similarity(stored, exact, dim=3).mean() > 0.98
    assert float(stored.norm() / exact.norm()) == pytest.approx(1, abs=0.02)


def test_a_pictures_features_do_not_depend_on_its_batch(teacher):
    seen = pixels(teacher, Size(320, 180))
    assert np.array_equal(teacher.stored_features(seen, CPU)[1:], teacher.stored_features(seen[1:], CPU))


def test_a_boxs_embedding_is_the_mean_of_the_patches_under_it(teacher):
    features = np.arange(8 * 16, dtype=np.float16).reshape(8, 16, 1)
    boxes = Boxes.of([(0, 0, 448, 224), (56, 28, 84, 56), (56, 28, 112, 56)])
    assert teacher.regions(features, boxes, Size(448, 224), side=1).tolist() == [[63.5], [18], [18.5]]
