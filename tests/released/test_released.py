"""Projects and models as released versions stored them. The files beside this one never change."""

import json
import re
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import clips
import numpy as np
import pytest
from project.projects import (
    BOX,
    OTHER_BOX,
    boxes_of,
    coco,
    contents,
    drafted,
    points_of,
    presence,
    protection_of,
    tags_of,
)
from released.samples import made_up_weights, picture, write_media
from safetensors.numpy import save_file

import trocar
from trocar.core.keypoints import HIDDEN, VISIBLE
from trocar.models.device import Device
from trocar.project.audit_decisions import read_decided
from trocar.project.frame_work import read_remarks
from trocar.project.guides import read_guides
from trocar.project.labels import VideoLabels
from trocar.project.leases import read_leases
from trocar.project.masks import read_masks
from trocar.project.models import Score
from trocar.project.people import Work
from trocar.project.queue import read_draft, read_entries
from trocar.project.refits import RefitScore, learning_curve
from trocar.project.replay import replay
from trocar.project.splits import footage, stretches
from trocar.project.store import MIGRATIONS, Store
from trocar.project.videos import list_videos
from trocar.runtime.card import FORMAT_VERSION
from trocar.workflows.annotation.editing import redo
from trocar.workflows.annotation.library import Library

HERE = Path(__file__).parent


def schema(file):
    with closing(sqlite3.connect(file)) as db:
        return set(db.execute("SELECT type, name, sql FROM sqlite_master"))


def released(name, folder):
    write_media(folder)
    with closing(sqlite3.connect(folder / "trocar.sqlite")) as db:
        db.executescript((HERE / name).read_text(encoding="utf-8"))
    return trocar.Project(folder)


@pytest.fixture
def version_1(tmp_path):
    return released("store-1.sql", tmp_path)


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

    boxed, tagged, between, judged = clip.labels.frame_labels(np.array([5, 10, 11, 21]))
    assert boxed.boxes == trocar.Boxes.of([(1.5, 2, 30, 40), (50, 0, 60, 9)], [0, 1], 1, [False, True], [7, -1])
    assert [known.tags.tolist() for known in (tagged, between, judged)] == [[1, 0], [-1, -1], [-1, 1]]
    assert stills.labels.covered[25].all()


@pytest.fixture(params=["store-1-worked.sql", "store-2.sql"])
def worked(request, tmp_path):
    """The same work in each version: three imports, edits of every kind, a merge, and a class's name used again."""
    return released(request.param, tmp_path)


def test_a_project_opens_with_its_labels_and_import_history(worked):
    assert worked.status().classes == ["grasper", "L-hook", "hook"]
    assert boxes_of(worked, "clip") == {
        5: {"grasper": [BOX], "L-hook": [OTHER_BOX]},
        6: {"grasper": [OTHER_BOX], "L-hook": []},
        7: {"grasper": [], "L-hook": [BOX]},
    }
    assert tags_of(worked, "clip", "L-hook") == {10: 1, 15: 1, 20: 0, 25: 1}
    assert [(each.number, each.files[0].name) for each in worked.imports.history()[:3]] == [
        (1, "week1.json"),
        (2, "week2.json"),
        (3, "clip-tool.csv"),
    ]


def test_a_project_opens_with_its_drafts_verdicts_and_masks(worked):
    assert drafted(worked, "clip", 12) == ["L-hook", "grasper", "L-hook"]  # drawn as hook, grasper and hok
    assert drafted(worked, "clip", 13) == ["hook", "L-hook"]
    with Store(worked.folder).reading() as db:
        clip, stills = list_videos(db)
        entries = [(entry.frame.frame, entry.state, entry.annotator) for entry in read_entries(db, "train")]
        assert entries == [(29, "waiting", None), (12, "begun", "annotator"), (13, "passed", "annotator")]
        assert read_draft(db, clip, 14).state == "skipped"
        assert read_draft(db, clip, 13).boxes == trocar.Boxes.of([BOX, OTHER_BOX], [2, 1], [1, 0.5], [0, 1], [3, -1])
        labels = VideoLabels.read(db, clip.id)
        assert (labels.confirmed, labels.rejected) == ({21: trocar.Boxes.of(BOX, 1)}, {22: trocar.Boxes.of(BOX, 0)})
        assert [mask.rectangle for mask in read_masks(db, clip)] == [(0, 0, 9, 9), (90, 60, 96, 64)]
        assert [mask.rectangle for mask in read_masks(db, stills)] == [(0, 0, 9, 9)]
        assert (stretches(db, clip, "excluded"), stretches(db, clip, "test")) == ([range(2)], [range(40, 50)])


def test_a_version_2_project_opens_whole(tmp_path):
    project = released("store-2.sql", tmp_path)
    assert points_of(project, "case") == {0: [{"tip": (12, 14, VISIBLE)}], 25: [{"tip": (11, 13, HIDDEN)}]}
    assert boxes_of(project, "case")[75] == {"grasper": [], "L-hook": [], "hook": [BOX]}
    assert project.status().models[0].score == Score(
        0.25, 0.5, 0.75, ["Few frames."], project.folder / "reports" / "model-001.html"
    )
    with (store := Store(project.folder)).writing() as db:
        assert read_remarks(db, list_videos(db)[1], 25) == [("annotator", "Is this the tip?")]
        assert read_guides(db)[1] == ("The jaws, without the shaft.", ("clip", 5, (*BOX,)))
        assert [video for video, _ in read_decided(db)] == ["case"]
        assert learning_curve(db) == [RefitScore(1.5, 0.25)]
        assert [*read_leases(db, "train frames").values()] == ["annotator"]
        redo(db, Library(store), Work("annotator", 1), None)
    assert (tags_of(project, "case", "L-hook"), tags_of(project, "case", "hook")) == ({0: 1}, {0: 0})

    clips.write_sequence(tmp_path / "found", "back", range(100, 104), suffix=".bmp")
    [back] = project.add(tmp_path / "found").videos
    assert (back.operation, back.split) == ("gone", "test")
    assert protection_of(project, "back") == ([(0, 0, 9, 9), (*OTHER_BOX,)], [range(101, 102)])


def test_replaying_a_project_changes_none_of_its_labels(worked):
    def held():
        return boxes_of(worked, "clip"), [tags_of(worked, "clip", name) for name in worked.status().classes]

    before = held()
    with Store(worked.folder).writing() as db:
        replay(db, 1)
    assert held() == before
    worked.imports.undo(3)
    assert (boxes_of(worked, "clip"), tags_of(worked, "clip", "L-hook")) == (before[0], {25: 1})
    assert contents(worked)


def test_what_a_later_import_repeats_outlasts_the_first(worked, tmp_path):
    """Version 1 stored only the new frame of the second week, so its file is read again."""
    week = {"clip_5.png": [("grasper", BOX), ("L-hook", OTHER_BOX)], "clip_7.png": [("L-hook", BOX)]}
    coco(tmp_path / "week2.json", week, ["grasper", "L-hook"])
    before = boxes_of(worked, "clip")
    worked.imports.undo(1)
    assert boxes_of(worked, "clip") == before
    worked.imports.undo(2)
    assert list(boxes_of(worked, "clip")) == [6]


def test_tags_that_version_1_stored_once_outlast_the_first_import(version_1, tmp_path, caplog):
    files = [presence(tmp_path / "clip-tool.csv", grasper={0: 1, 5: 0, 10: 1}), tmp_path / "lost.json"]
    with closing(sqlite3.connect(tmp_path / "trocar.sqlite")) as db, db:
        for number, file in enumerate(files, 2):
            db.execute("INSERT INTO imports VALUES (?, ?)", (number, json.dumps([{"path": str(file), "format": ""}])))
            db.execute("INSERT INTO revisions (import_id) VALUES (?)", (number,))
    version_1.imports.undo(1)
    assert tags_of(version_1, "clip", "grasper") == {0: 1, 10: 1}
    assert "lost.json cannot be read again" in caplog.text


@pytest.mark.parametrize("name", sorted(file.name for file in HERE.glob("store-*.sql")))
def test_an_upgraded_project_has_the_schema_of_a_new_one(name, tmp_path):
    """It fails if a released migration is edited."""
    released(name, tmp_path).status()
    new = trocar.Project(tmp_path / "new")
    new.add(tmp_path / "stills")
    assert schema(tmp_path / "trocar.sqlite") == schema(new.folder / "trocar.sqlite")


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
    assert best.keypoints[0, 2:].ravel() == pytest.approx(record.get("tip", []), abs=0.25)


def test_every_format_version_has_its_sample():
    store = (HERE / f"store-{len(MIGRATIONS)}.sql").read_text(encoding="utf-8")
    assert {*re.findall(r'CREATE TABLE "?(\w+)', store)} <= {*re.findall(r'INSERT INTO "(\w+)', store)}
    assert (HERE / f"model-{FORMAT_VERSION}-student").exists()
