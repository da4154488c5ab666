"""What other machines need, as far as a CPU can stand in for them."""

import threading

import pytest
import torch
from trainer import QUICK

from trocar.models.backbones import MOBILENET_V4
from trocar.models.device import Device
from trocar.models.student import create_student


@pytest.mark.parametrize("options", [{}, {"recipe": "faster-rcnn", "preset": "cpu"}], ids=["default", "faster-rcnn"])
def test_only_the_training_thread_copies_to_the_device(trained, monkeypatch, options):
    """Apple's GPU crashes when two threads use it."""
    threads, to = set(), torch.Tensor.to

    def copy(tensor, *target, **named):
        if "device" in named or any(isinstance(each, str | torch.device) for each in target):
            threads.add(threading.current_thread())
        return to(tensor, *target, **named)

    monkeypatch.setattr(Device, "loaders", 2)
    monkeypatch.setattr(torch.Tensor, "to", copy)
    trained.train(**QUICK | options | {"steps": 2})
    assert threads == {threading.current_thread()}


@pytest.mark.parametrize(("name", "contiguous"), [("mps", True), ("cpu", False)])
def test_batch_norm_never_gets_channels_last_on_apples_gpu(monkeypatch, name, contiguous):
    student, layouts, to = create_student(MOBILENET_V4, 1, 64, 16, "edges", pretrained=False), [], torch.nn.Module.to
    monkeypatch.setattr(torch.nn.Module, "to", lambda module, _, **layout: to(module, **layout))
    monkeypatch.setattr(torch.Tensor, "is_mps", name == "mps")
    for module in Device(name, bf16=False).place(student).modules():
        if isinstance(module, torch.nn.BatchNorm2d):
            module.register_forward_pre_hook(lambda _, given: layouts.append(given[0].is_contiguous()))
    student(torch.zeros(2, 64, 96, 3, dtype=torch.uint8))
    assert set(layouts) == {contiguous}
