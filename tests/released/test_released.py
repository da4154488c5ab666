"""Projects and models as released versions stored them. The files beside this one never change."""

import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import clips
import numpy as np
import pytest
from released.samples import made_up_weights, picture, write_media
from safetensors.numpy import save_file

import trocar
from trocar.models.device import Device
from trocar.project.splits import footage
from trocar.project.store import MIGRATIONS, Store
from trocar.runtime.card import FORMAT_VERSION

HERE = Path(__file__).parent


def schema(file):
    with closing(sqlite3.connect(file)) as db:
        return set(db.execute("SELECT type, name, sql FROM sqlite_master"))


@pytest.fixture
def version_1(tmp_path):
    write_media(tmp_path)
    with closing(sqlite3.connect(tmp_path / "trocar.sqlite")) as db:
        db.executescript((HERE / "store-1.sql").read_text(encoding="utf-8"))
    return trocar.Project(tmp_path)


def test_a_version_1_project_opens_whole(version_1):
    status = version_1.status()
    assert [(video.name, video.split, video.frames) for video in status.videos] == [
        ("clip", "train", 50),
        ("case", "test", 3),
    ]
    assert (status.classes, status.queued_frames, status.models[0].map50) == (["grasper", "hook"], 2, 0.5)
    assert not version_1.videos.problems()

    with Store(version_1.folder).reading() as db:
        [clip], [block, stills] = footage(db, "train"), footage(db, "test")
    assert (clip.frames.tolist(), block.frames.tolist()) == (list(range(2, 35)), list(range(40, 50)))
    assert (clip.times[0], clip.logged_seconds) == (0.4, 6)
    assert clips.number_of(stills.source.picture(75)) == 75
    masked = clip.source.picture(7)
    assert (clips.number_of(masked), masked[-1, -1].tolist()) == (7, [0, 0, 0])

    boxed, tagged, between, judged = clip.labels.knowledge(np.array([5, 10, 11, 21]))
    assert boxed.boxes == trocar.Boxes.of([(1.5, 2, 30, 40), (50, 0, 60, 9)], [0, 1], 1, [False, True], [7, -1])
    assert [known.tags.tolist() for known in (tagged, between, judged)] == [[1, 0], [-1, -1], [-1, 1]]
    assert stills.labels.covered[25].all()


def test_an_upgraded_project_has_the_schema_of_a_new_one(version_1, tmp_path):
    """It fails if a released migration is edited."""
    version_1.status()
    new = trocar.Project(tmp_path / "new")
    new.add(tmp_path / "stills")
    assert schema(version_1.folder / "trocar.sqlite") == schema(new.folder / "trocar.sqlite")


@pytest.mark.parametrize("folder", sorted(HERE.glob("model-*")), ids=lambda folder: folder.name)
def test_a_released_model_finds_what_it_always_found(folder, tmp_path, monkeypatch):
    monkeypatch.setattr(Device, "best", lambda: Device("cpu", bf16=False))
    record = json.loads((folder / "record.json").read_text(encoding="utf-8"))
    shutil.copy(folder / "model.json", tmp_path)
    save_file(made_up_weights(record["shapes"]), tmp_path / "model.safetensors")
    model = trocar.load_model(tmp_path)
    best = model(picture(), min_score=0)[:1]
    assert model.classes[best.labels[0]] == record["class"]
    assert best.scores[0] == pytest.approx(record["score"], abs=1e-3)
    assert best.xyxy[0] == pytest.approx(record["xyxy"], abs=0.25)


def test_every_format_version_has_its_sample():
    assert (HERE / f"store-{len(MIGRATIONS)}.sql").exists()
    assert (HERE / f"model-{FORMAT_VERSION}-student").exists()
