"""What runs a trained student, and what happens where its graph or torch is not there."""

import os
import re
import subprocess
import sys
import time
import tomllib
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
import torch
from safetensors.numpy import load_file, save_file

import trocar
from trocar.core.arrays import Size
from trocar.core.errors import ModelError
from trocar.core.keypoints import KeypointSchema
from trocar.models.backbones import DINOV2_S, MOBILENET_V4
from trocar.models.device import Device
from trocar.models.export import write_onnx
from trocar.models.student import create_student
from trocar.models.weights import save_network
from trocar.runtime import exported
from trocar.runtime.engines import onnx_engine, openvino_engine, thread_count
from trocar.workflows.inference import loading

PICTURE = np.random.default_rng(0).integers(0, 255, (90, 200, 3), np.uint8)
TRAINING_ONLY = {"huggingface-hub", "onnx", "onnxscript", "safetensors", "timm", "torch", "torchvision"}


@pytest.fixture
def folder(trained, monkeypatch):
    monkeypatch.setenv("TROCAR_DEVICE", "cpu")
    return trained.status().models[0].folder


@pytest.fixture
def without_torch(monkeypatch):
    return lambda: monkeypatch.setattr(loading, "find_spec", lambda name: None)


def make_confident(folder):
    weights = load_file(folder / "model.safetensors")
    weights["head.out.bias"][0] = 9
    save_file(weights, folder / "model.safetensors")


@pytest.mark.parametrize(
    ("backbone", "stride", "boxes"), [(MOBILENET_V4, 8, "sizes"), (MOBILENET_V4, 16, "edges"), (DINOV2_S, 8, "sizes")]
)
def test_the_graph_gives_the_students_cells_at_any_shape_and_leaves_it_unchanged(
    tmp_path, monkeypatch, backbone, stride, boxes
):
    monkeypatch.delattr("torch.jit._get_trace_graph", raising=False)  # which only the deprecated exporter calls
    torch.manual_seed(0)
    keypoints = KeypointSchema((("tip", "joint") if stride == 8 else (), (), ()))
    student = Device("cpu", bf16=False).place(create_student(backbone, 3, 96, stride, boxes, True, keypoints))
    torch.nn.init.normal_(student.head.out.weight, std=0.1)
    save_network(student, tmp_path)
    before = {name: value.clone() for name, value in student.state_dict().items()}
    write_onnx(student, tmp_path)
    assert student.training
    assert student.head.out.weight.requires_grad
    torch.testing.assert_close(student.state_dict(), before, rtol=0, atol=0)

    engines = onnx_engine(tmp_path / "model.onnx"), openvino_engine(tmp_path / "model.onnx", bf16=False)
    fewest = 2 if student.is_transformer else 1  # OpenVINO resizes the positions wrongly to a single row of patches
    for height, width in student.multiple * np.array([(fewest, 5), (4, 2)]):
        pixels = np.random.default_rng(0).integers(0, 255, (1, height, width, 3), np.uint8)
        with torch.no_grad():
            cells = student.decode(student.eval()(torch.from_numpy(pixels)), Size(width, height))
        for engine in engines:
            for found, wanted, tolerance in zip(
                engine.run(pixels), cells, (0.05, 1e-4, 0.05)[: len(cells)], strict=True
            ):
                np.testing.assert_allclose(found, wanted, rtol=1e-3, atol=tolerance)


def test_openvinos_first_run_is_alone_since_two_at_once_can_deadlock_its_bindings(folder, monkeypatch):
    engine = openvino_engine(folder / "model.onnx", bf16=False, threads=1)
    request_type = sys.modules["openvino"].InferRequest
    infer, events = request_type.infer, []

    def watched(request, pixels):
        events.append("start")
        time.sleep(0.5 * (len(events) == 1))  # room for the other thread to barge in
        outputs = infer(request, pixels)
        events.append("end")
        return outputs

    monkeypatch.setattr(request_type, "infer", watched)
    with ThreadPoolExecutor(2) as threads:
        list(threads.map(engine.run, np.zeros((2, 1, 32, 64, 3), np.uint8)))
    assert events[:2] == ["start", "end"]


def test_detecting_with_a_student_imports_nothing_of_training(folder, footage, tmp_path):
    script = """
import sys, numpy, trocar
folder, pictures, out = sys.argv[1:]
assert len(trocar.load_model(folder)(numpy.zeros((40, 70, 3), "uint8"), min_score=0))
assert trocar.Project().detect(pictures, out=out, model=folder, min_score=0).boxes
import openvino
print(*(name.replace("_", "-") for name, module in sys.modules.items() if module))
"""
    command = [sys.executable, "-c", script, folder, footage / "c", "found.csv"]
    imported = set(subprocess.run(command, cwd=tmp_path, stdout=subprocess.PIPE, text=True, check=True).stdout.split())
    assert "onnxruntime" in imported
    assert not imported & {*TRAINING_ONLY, "openvino-telemetry"}


def test_the_install_without_torch_has_every_other_dependency():
    project = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text(encoding="utf-8"))
    wanted = [each for each in project["project"]["dependencies"] if re.split("[<>=]", each)[0] not in TRAINING_ONLY]
    assert project["dependency-groups"]["no-torch"] == wanted


@pytest.mark.parametrize("bf16", [False, True])
def test_a_graph_never_stands_for_other_weights(folder, without_torch, bf16, monkeypatch, caplog):
    monkeypatch.setattr(exported, "openvino_has_bf16", lambda: bf16)
    assert not len(trocar.load_model(folder)(PICTURE))
    assert "model.onnx" not in caplog.text
    make_confident(folder)
    assert len(trocar.load_model(folder)(PICTURE))
    assert "model.onnx is damaged or from other weights" in caplog.text
    without_torch()
    with pytest.raises(ModelError, match="was not made from"):
        trocar.load_model(folder)


def test_a_student_without_a_graph_needs_torch(folder, without_torch):
    (folder / "model.onnx").unlink()
    assert len(trocar.load_model(folder)(PICTURE, min_score=0))
    without_torch()
    with pytest.raises(ModelError, match="needs torch, which is not installed"):
        trocar.load_model(folder)


def test_torch_runs_the_student_where_there_is_a_cuda_gpu(folder, monkeypatch):
    monkeypatch.setenv("TROCAR_DEVICE", "auto")
    monkeypatch.setattr(loading.shutil, "which", lambda name: name)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    asked = []
    monkeypatch.setattr(Device, "best", lambda: asked.append(True) or Device("cpu", bf16=False))
    trocar.load_model(folder)
    assert asked


@pytest.mark.parametrize(("cores", "asked", "expected"), [(4, "", 4), (4, "2", 2), (2, "6", 2), (64, "0", 8)])
def test_threads_follow_the_affinity_and_the_environment(monkeypatch, cores, asked, expected):
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: set(range(cores)), raising=False)
    monkeypatch.setenv("OMP_NUM_THREADS", asked)
    assert thread_count() == expected
