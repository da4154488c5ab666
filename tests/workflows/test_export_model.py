import json
import sys
from dataclasses import replace

import numpy as np
import onnx
import pytest

import trocar
from trocar.cli import main
from trocar.core.arrays import Size
from trocar.core.boxes import Boxes
from trocar.core.errors import ModelError
from trocar.core.keypoints import NO_POINT, VISIBLE
from trocar.demo.scene import CLASSES
from trocar.runtime import engines, exported
from trocar.runtime.card import ModelCard
from trocar.runtime.engines import onnx_engine, openvino_engine
from trocar.workflows.export.model import _among

PICTURE = np.random.default_rng(0).integers(0, 255, (90, 200, 3), np.uint8)


@pytest.fixture
def folder(trained):
    return trained.status().models[0].folder


@pytest.mark.parametrize(("kind", "files"), [("onnx", ["model.onnx"]), ("openvino", ["model.xml", "model.bin"])])
def test_an_export_stands_alone_and_describes_itself(trained, folder, tmp_path, monkeypatch, kind, files):
    monkeypatch.setattr(exported, "openvino_has_bf16", lambda: False)
    monkeypatch.setenv("TROCAR_DEVICE", "cpu")
    expected, out = trained.model()(PICTURE, 0)[:1], tmp_path / "out"
    (folder / "model.onnx").unlink()  # as in a model of the first release
    arguments = ["-p", trained.folder, "export", "model", out, "--format", kind]
    monkeypatch.setattr(sys, "argv", ["trocar", *map(str, arguments)])
    with pytest.raises(SystemExit, match="0"):
        main()
    assert {path.name for path in out.iterdir()} == {"model.json", *files}
    found = trocar.load_model(out)(PICTURE, 0)[:1]
    assert found.labels == expected.labels
    np.testing.assert_allclose(found.xyxy, expected.xyxy, atol=0.05)

    file = out / files[0]
    metadata = (onnx_engine(file) if kind == "onnx" else openvino_engine(file, bf16=False)).metadata
    assert json.loads(metadata["classes"]) == list(CLASSES)
    assert [metadata[key] for key in ("threshold", "long_side", "multiple")] == ["0.4", "64", "32"]

    with pytest.raises(ModelError, match="not from an export"):
        trained.export_model(tmp_path / "again", model=out)
    card = json.loads((out / "model.json").read_text(encoding="utf-8"))
    (out / "model.json").write_text(json.dumps(card | {"classes": ["one"]}), encoding="utf-8")
    with pytest.raises(ModelError, match="from another model"):
        trocar.load_model(out)
    (out / files[-1]).write_bytes((out / files[-1]).read_bytes()[:1000])
    with pytest.raises(ModelError, match="damaged"):
        trocar.load_model(out)


def test_names_of_videos_stay_behind_but_scoring_still_knows_what_was_seen(trained, folder, tmp_path):
    card = ModelCard.read(folder)
    card.with_operations({card.training.videos[0].content_hash: "patient-4711"}).write(folder)  # as formats 1 and 2 do
    assert "patient-4711" in (folder / "model.json").read_text(encoding="utf-8")
    out = trained.export_model(tmp_path / "out")
    assert not any(b"patient-4711" in file.read_bytes() for file in out.iterdir())
    onnx.checker.check_model(out / "model.onnx", full_check=True)
    trained.hold_out("c", undo=True)
    trained.hold_out("a")
    with pytest.raises(trocar.TrocarError, match="trained on"):
        trained.evaluate(out)


def wrong_when_tall(found, picture):
    return found.scaled(1.02, 1) if picture.shape[0] > picture.shape[1] else found


@pytest.mark.parametrize(
    "fault",
    [
        wrong_when_tall,
        lambda found, _: replace(found, labels=(found.labels + 1) % len(CLASSES)),
        lambda found, _: replace(found, scores=found.scores + 0.01),
        lambda found, _: found[1:],
    ],
)
def test_an_export_that_differs_leaves_nothing_even_if_the_model_finds_nothing(trained, tmp_path, monkeypatch, fault):
    def load_faulty(*arguments, **options):
        find = exported.load_exported(*arguments, **options)
        return lambda pictures, floor: list(map(fault, find(pictures, floor), pictures, strict=False))

    assert not len(trained.model()(PICTURE))
    monkeypatch.setattr("trocar.workflows.export.model.load_exported", load_faulty)
    with pytest.raises(ModelError, match="boxes differ"):
        trained.export_model(tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_an_export_overwrites_nothing(trained, folder):
    before = {file: file.read_bytes() for file in folder.iterdir()}
    with pytest.raises(trocar.TrocarError, match="not empty"):
        trained.export_model(folder)
    assert {file: file.read_bytes() for file in folder.iterdir()} == before


@pytest.mark.parametrize(
    ("network", "kind", "message"),
    [
        ("teacher", "onnx", "only on torch"),
        ("faster-rcnn", "onnx", "only on torch"),
        ("yolo", "onnx", "ONNX already"),
        ("student", "tflite", "Choose from onnx, openvino"),
        ("student", "openvino", "pip install openvino"),
    ],
)
def test_what_cannot_be_exported_is_refused(trained, folder, tmp_path, monkeypatch, network, kind, message):
    monkeypatch.setattr(engines, "find_spec", lambda name: None)
    card = folder / "model.json"
    card.write_text(card.read_text(encoding="utf-8").replace('"student"', f'"{network}"'), encoding="utf-8")
    with pytest.raises(ModelError, match=message):
        trained.export_model(tmp_path / "out", kind)


def test_a_box_whose_keypoint_is_elsewhere_is_no_twin():
    here, there = (Boxes.of([0, 0, 50, 50], keypoints=[[(x, 9, VISIBLE), NO_POINT]]) for x in (9, 19))
    assert (_among(here, here, Size(200, 90)), _among(here, there, Size(200, 90))) == (True, False)
