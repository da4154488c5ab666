"""`train --from`, `--recipe accurate`, `--backbone` and `--device`."""

import shutil

import numpy as np
import pytest
from safetensors.numpy import load_file
from trainer import QUICK, SIZE, box, every_other, film

import trocar
from trocar.core.boxes import Boxes
from trocar.core.errors import ModelError, ProjectError
from trocar.demo.scene import CLASSES, Scene
from trocar.models import device as devices
from trocar.models.backbones import DINOV2_S, RESNET_18
from trocar.models.device import Device

PICTURE = Scene(5, SIZE).render(0)[0]


def weights(entry):
    return load_file(entry.folder / "model.safetensors")


@pytest.fixture
def partner(tmp_path):
    """Another hospital, with other video, one class of ours spelt its own way, and a new one."""
    project, truth = trocar.Project(tmp_path / "partner"), film(tmp_path, "theirs", 7)
    project.add(tmp_path / "theirs")
    boxes = {name: Boxes.of([(10, 10, 60, 50), (80, 30, 140, 80)], [0, 1]) for name in every_other(truth)}
    box(project, boxes, classes=["needle", CLASSES[1].upper()])
    return project


def test_a_partner_carries_on_from_a_folder_that_names_no_patient_and_keeps_every_class(trained, partner, tmp_path):
    trained.videos.group("a", operation="Mrs Smith")
    first = trained.train(**QUICK)
    shared = shutil.copytree(first.folder, tmp_path / "shared")
    for file in shared.iterdir():
        assert b"Smith" not in file.read_bytes()
        assert str(trocar.__path__[0]).encode() not in file.read_bytes()
    before, after = weights(first), weights(partner.train(from_=shared, size=64, steps=2))
    card = partner.model().card
    assert card.classes == ["needle", CLASSES[1].upper(), CLASSES[0], *CLASSES[2:]]
    assert (card.architecture.long_side, card.training.adapted, len(card.training.videos)) == (64, True, 3)
    np.testing.assert_allclose(after["head.out.weight"][[2, 1, 3, 4]], before["head.out.weight"][:4], atol=1e-3)
    np.testing.assert_allclose(after["laterals.0.0.weight"], before["laterals.0.0.weight"], atol=1e-2)
    assert not np.array_equal(after["laterals.0.0.weight"], before["laterals.0.0.weight"])


def test_an_adapted_model_is_not_scored_on_what_the_earlier_one_saw(trained):
    trained.hold_out("a")
    trained.hold_out("c", undo=True)
    trained.train(from_=1, steps=2)
    with pytest.raises(ProjectError, match="trained on frames of a"):
        trained.evaluate()


def test_a_model_that_is_no_student_passes_on_its_labels_and_classes(trained, partner):
    partner.train(from_=trained.train("teacher", **QUICK).folder, **QUICK)
    assert (partner.model().card.architecture.network, len(partner.model().classes)) == ("student", 5)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"from_": 9}, "no model 9"),
        ({"from_": "nowhere"}, "is not a model"),
        ({"recipe": "teacher", "from_": 1}, "--from does not apply"),
        ({"backbone": "resnet19"}, "no pretrained model called resnet19"),
        ({"recipe": "teacher", "backbone": RESNET_18}, "needs a vision transformer"),
    ],
)
def test_what_cannot_be_trained_is_refused(trained, options, cause):
    with pytest.raises(trocar.TrocarError, match=cause):
        trained.train(**options, **QUICK)


def test_the_accurate_model_exports_and_stays_accurate_when_adapted(trained, tmp_path):
    first = trained.train("accurate", **QUICK)
    assert trained.model().card.training.config["teacher"]["backbone"].startswith("vit_base")
    assert len(trocar.load_model(trained.export_model(tmp_path / "out", "openvino"))(PICTURE, min_score=0))
    second = trained.train(from_=first.number, steps=2)
    assert (second.recipe, trained.model().card.architecture.backbone) == ("accurate", DINOV2_S)
    same = [
        np.array_equal(*(weights(each)[f"backbone.model.blocks.{block}.attn.qkv.weight"] for each in (first, second)))
        for block in (7, 8)
    ]
    assert same == [Device.best().name != "cuda", False]


def test_another_timm_backbone_trains_and_exports(trained, tmp_path):
    trained.train(backbone="resnet18", **QUICK)
    model = trocar.load_model(trained.export_model(tmp_path / "out"))
    assert (model.card.architecture.backbone, len(model(PICTURE, min_score=0)) > 0) == (RESNET_18, True)


def test_a_teacher_with_no_8_bit_path_runs_on_torch_and_has_a_cache_of_its_own(trained, monkeypatch):
    monkeypatch.setattr("trocar.models.teacher.BACKBONES", {})
    with trocar.device("cpu"):
        trained.train("teacher", **QUICK)
    assert len(list((trained.folder / "cache").glob(f"{DINOV2_S}*"))) == 2


def test_a_large_card_gets_larger_batches_and_nothing_frozen(trained, monkeypatch):
    monkeypatch.setattr(Device, "gigabytes", 24)
    larger, usual = trained.train(**QUICK), trained.status().models[0]
    assert trained.model().card.training.config["student"]["batch"] == 48
    assert not np.array_equal(weights(larger)["stem.0.weight"], weights(usual)["stem.0.weight"])


def test_the_device_can_be_chosen_and_one_that_is_missing_is_named(monkeypatch):
    monkeypatch.setattr("torch.backends.mps.is_available", lambda: True)
    with trocar.device("cpu"):
        assert Device.best().name == "cpu"
    assert Device.best().name != "cpu"
    monkeypatch.setattr("torch.backends.mps.is_available", lambda: False)
    with trocar.device("mps"), pytest.raises(ModelError, match="no mps device"):
        Device.best()


def test_a_card_that_torch_has_no_kernels_for_is_passed_over(monkeypatch, caplog):
    def fail(*_, **__):
        raise RuntimeError("CUDA error: no kernel image is available for execution on the device\nmore")

    monkeypatch.setattr("torch.cuda.is_available", lambda: True)
    monkeypatch.setattr("torch.ones", fail)
    monkeypatch.setattr(devices, "_cuda_works", devices._cuda_works.__wrapped__)
    assert Device.best().name != "cuda"
    assert "no kernel image" in caplog.text
