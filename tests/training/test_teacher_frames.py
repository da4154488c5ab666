"""What the teacher learns from, and where its features are computed and kept."""

import pickle

import numpy as np
import pytest
import torch
from clips import write_clip
from project.projects import BOX, coco

import trocar
from trocar.core.parallel import use_executor
from trocar.core.progress import silent
from trocar.models.backbones import DINOV2_S, Backbone
from trocar.models.device import Device
from trocar.models.teacher import Teacher
from trocar.project.frames import boxed_by_split
from trocar.project.store import Store
from trocar.training.dataset import TrainingSet
from trocar.training.features import feature_samples
from trocar.training.recipes.teacher import quick_teacher


class OnGpu(torch.Tensor):
    """A stand-in for a tensor that a machine without a GPU cannot unpickle."""

    def cpu(self):
        return self.as_subclass(torch.Tensor)

    def __deepcopy__(self, _):
        return self.clone()


@pytest.fixture
def teacher():
    return Teacher(DINOV2_S, 1, 28, "edges", pretrained=False).eval()


def boxed_frames(folder, count):
    project = trocar.Project(folder)
    project.add(write_clip(folder / "v.mp4", count))
    project.import_labels(coco(folder / "boxes.json", {f"v_{n}.png": [("hook", BOX)] for n in range(count)}))
    with Store(folder).reading() as db:
        return boxed_by_split(db)["train"]


def test_one_boxed_frame_more_than_the_teacher_takes_costs_one(tmp_path, monkeypatch):
    def blank(teacher, pixels, _):
        return np.zeros((len(pixels), 2, 3, teacher.channels), np.float16)

    monkeypatch.setattr(Teacher, "stored_features", blank)
    _, samples = quick_teacher(TrainingSet(tmp_path, boxed_frames(tmp_path, 501), 1, 32), 1, 0, silent)
    assert [each.frame for each in samples] == [*range(500)]


def test_features_of_other_weights_or_another_precision_are_kept_apart(teacher, monkeypatch):
    def key(device):
        monkeypatch.setattr(Device, "best", lambda: device)
        return teacher.features_key

    cpu = Device("cpu", bf16=False)
    keys = [key(cpu), key(Device("cuda", bf16=True)), key(Device("cuda", bf16=False))]
    assert key(cpu) == keys[0]
    teacher.backbone.blocks[5].mlp.fc1.weight.add_(0.01)
    assert len({*keys, key(cpu)}) == 4


def test_a_cluster_gets_no_tensor_that_is_on_this_machines_gpu(teacher, tmp_path):
    sent, frames = [], boxed_frames(tmp_path, 2)

    def cluster(work, jobs, gpu):
        sent.append(pickle.dumps((work, jobs)))
        return map(*pickle.loads(sent[-1]), strict=False)

    teacher.spec = Backbone()  # or its blocks would be quantised, which takes seconds
    teacher.mean = teacher.mean.as_subclass(OnGpu)
    with use_executor(cluster):
        assert len(feature_samples(tmp_path, teacher, frames, silent)) == 2
    assert [b"OnGpu" in each for each in sent] == [False, False]
    assert isinstance(teacher.mean, OnGpu)
