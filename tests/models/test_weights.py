import json

import numpy as np
import pytest

import trocar
from trocar.core.errors import ModelError

PICTURE = np.random.default_rng(0).integers(0, 255, (90, 200, 3), np.uint8)


@pytest.fixture
def folder(trained):
    return trained.status().models[0].folder


def test_a_model_needs_neither_its_project_nor_pretrained_weights(trained, folder, tmp_path, monkeypatch):
    expected = trained.model()(PICTURE, min_score=0)
    monkeypatch.setenv("TROCAR_WEIGHTS", str(tmp_path / "nowhere"))
    found = trocar.load_model(folder.rename(tmp_path / "alone"))(PICTURE, min_score=0)
    assert len(found)
    assert found == expected
    np.testing.assert_allclose(found.clipped((200, 90)).xyxy, found.xyxy)


def test_pictures_of_several_sizes_go_in_one_call(trained):
    model, pictures = trained.model(), [PICTURE, PICTURE[:, :60], PICTURE]
    for together, picture in zip(model.detect(pictures, 0), pictures, strict=True):
        np.testing.assert_allclose(together.xyxy, model(picture, 0).xyxy, atol=0.01)


@pytest.mark.parametrize("picture", [PICTURE[..., 0], PICTURE / 255])
def test_what_is_not_an_rgb_picture_is_refused(trained, picture):
    with pytest.raises(ValueError, match="RGB bytes"):
        trained.model()(picture)


@pytest.mark.parametrize(
    ("file", "damage", "message"),
    [
        ("model.json", lambda old: old[:50], "model.json is damaged"),
        ("model.json", lambda _: b'{"format_version": 99}', "newer Trocar"),
        ("model.json", lambda old: json.dumps(json.loads(old) | {"classes": ["a"]}).encode(), "from another model"),
        ("model.safetensors", lambda old: old[:1000], "damaged"),
    ],
)
def test_a_damaged_model_is_named(folder, file, damage, message):
    (folder / file).write_bytes(damage((folder / file).read_bytes()))
    with pytest.raises(ModelError, match=message):
        trocar.load_model(folder)
