"""An export means the same later, and in another project."""

import pytest
from clips import write_clip

from trocar import Project
from trocar.core.arrays import Size
from trocar.core.boxes import Boxes
from trocar.formats.coco import CocoPicture, write_coco
from trocar.formats.writing import WRITERS
from trocar.project.frames import boxed_by_split
from trocar.project.naming import picture_name
from trocar.project.store import Store

CLASSES = ["hok", "hook", "clip"]
BOXES = Boxes.of([[10, 20, 40, 50], [50, 5, 90, 30]], [1, 2])


def box(project, *frames):
    pictures = [CocoPicture(picture_name(video, frame), Size(96, 64), BOXES) for video, frame in frames]
    write_coco(project.folder / "boxes.json", CLASSES, pictures, "")
    project.import_labels(project.folder / "boxes.json")


def sides(project):
    with Store(project.folder).reading() as db:
        boxed = boxed_by_split(db)
    return {(each.video.operation, each.frame, each.time, split) for split, group in boxed.items() for each in group}


@pytest.fixture(scope="module")
def videos(tmp_path_factory):
    folder, names = tmp_path_factory.mktemp("videos"), ("a1", "a2", "b", "video")
    return [write_clip(folder / f"{name}.mp4", range(999 * n, 999 * n + 20), 5) for n, name in enumerate(names)]


@pytest.fixture
def project(tmp_path, videos):
    """Case A has two videos, the second half of b is held out, and so is all of Case C."""
    project = Project(tmp_path / "project")
    project.add(*videos[:2], operation="Case A")
    project.add(videos[2])
    project.add(videos[3], operation="Case C", test=True)
    project.hold_out_block("b", 2)
    box(project, ("a1", 1), ("a2", 3), ("b", 0), ("b", 15), ("video", 2), ("video", 6), ("video", 10))
    return project


@pytest.mark.parametrize("name", WRITERS)
def test_operations_split_and_clock_come_back_with_the_pictures(project, tmp_path, name):
    fresh = Project(tmp_path / "fresh")
    fresh.import_labels(project.export_labels(tmp_path / "out", name).folder)
    assert sides(fresh) == sides(project)


@pytest.mark.parametrize("name", ["coco", "yolo", "tags"])
def test_they_come_back_to_videos_that_were_added_first(project, tmp_path, videos, name):
    fresh = Project(tmp_path / "fresh")
    fresh.add(*videos)
    notes = fresh.import_labels(project.export_labels(tmp_path / "out", name).folder).notes
    assert "held out, as in the export: Case C" in notes[-1]
    assert [(v.operation, v.split) for v in fresh.status().videos] == [
        (v.operation, v.split) for v in project.status().videos
    ]


def test_an_old_export_does_not_take_back_a_later_change_of_split(project, tmp_path):
    folder = project.export_labels(tmp_path / "out").folder
    project.hold_out("Case C", undo=True)
    project.hold_out("Case A")
    before = sides(project)
    assert "the export held out Case C" in " ".join(project.import_labels(folder).notes)
    assert sides(project) == before


def test_a_yolo_export_with_nothing_held_out_warns(project, tmp_path, caplog):
    project.export_labels(tmp_path / "first", "yolo")
    assert "val" not in caplog.text
    project.hold_out("Case C", "b", undo=True)
    project.export_labels(tmp_path / "second", "yolo")
    assert "`val` in data.yaml is the training set" in caplog.text
