import numpy as np
from knowing import boxed

from trocar.core.arrays import Size
from trocar.core.boxes import Boxes
from trocar.core.progress import silent
from trocar.models.device import Device
from trocar.models.teacher import Teacher
from trocar.training.crops import crop_samples
from trocar.training.loop import Run
from trocar.training.samples import Sample


def test_views_show_each_frame_at_many_sizes_and_survive_an_interruption(tmp_path, monkeypatch):
    picture = np.random.default_rng(0).integers(255, size=(60, 100, 3), dtype=np.uint8)
    frames = [Sample(lambda: picture, Size(200, 120), boxed(Boxes.of([(90, 50, 110, 70)], label))) for label in (0, 1)]
    teacher, run = Teacher(2, 70, pretrained=False).eval(), Run(Device("cpu", bf16=False), 0, tmp_path, silent)
    views = crop_samples(teacher, frames, 20, run)
    boxes = Boxes.join([view.known.boxes for view in views])
    assert {(view.size, view.load().shape[:2]) for view in views} == {(Size(70, 42), (3, 5))}
    assert np.bincount(boxes.labels).tolist() == [10, 10]
    assert boxes.sides.min() < 5 < 10 < boxes.sides.max()  # 7 without zoom

    monkeypatch.delattr(Teacher, "stored_features")
    assert Boxes.join([view.known.boxes for view in crop_samples(teacher, frames, 20, run)]) == boxes
