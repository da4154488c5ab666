import numpy as np
from knowing import boxed

from trocar.core.arrays import Size
from trocar.core.boxes import Boxes
from trocar.core.progress import silent
from trocar.models.backbones import DINOV2_S
from trocar.models.device import Device
from trocar.models.teacher import Teacher
from trocar.training.config import DEFAULT
from trocar.training.features import crop_samples
from trocar.training.run import Run
from trocar.training.samples import Sample


def test_crops_show_each_frame_at_many_sizes_and_survive_an_interruption(tmp_path, monkeypatch):
    picture = np.random.default_rng(0).integers(255, size=(60, 100, 3), dtype=np.uint8)
    frames = [Sample(lambda: picture, Size(200, 120), boxed(Boxes.of([(90, 50, 110, 70)], label))) for label in (0, 1)]
    teacher, run = (
        Teacher(DINOV2_S, 2, 70, "sizes", pretrained=False).eval(),
        Run(Device("cpu", bf16=False), 0, tmp_path, silent),
    )
    crops = crop_samples(teacher, frames, DEFAULT.with_teacher(crops=20), run)
    boxes = Boxes.join([crop.known.boxes for crop in crops])
    assert {(crop.size, crop.load().shape[:2]) for crop in crops} == {(Size(70, 42), (3, 5))}
    assert np.bincount(boxes.labels).tolist() == [10, 10]
    assert boxes.sides.min() < 5 < 10 < boxes.sides.max()  # 7 without zoom

    monkeypatch.delattr(Teacher, "stored_features")
    assert (
        Boxes.join([crop.known.boxes for crop in crop_samples(teacher, frames, DEFAULT.with_teacher(crops=20), run)])
        == boxes
    )
