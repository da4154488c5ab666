import numpy as np
import pytest
from clips import write_clip
from PIL import Image
from project.projects import presence, protection_of, tags_of, write

from trocar import Project
from trocar.project.splits import set_excluded
from trocar.project.store import Store
from trocar.project.videos import list_videos
from trocar.workflows.importing.out_of_body import out_of_body_stretches


@pytest.fixture
def project(tmp_path):
    project = Project(tmp_path / "project")
    project.add(write_clip(tmp_path / "v.mp4", 101))
    return project


@pytest.mark.parametrize(
    ("frames", "outside", "stretches"),
    [
        ([], [], []),
        ([7], [1], [range(7, 8)]),
        ([0, 1, 2, 3, 4], [1, 1, 0, 1, 0], [range(2), range(3, 4)]),
        ([0, 25, 50, 75], [0, 1, 1, 0], [range(1, 75)]),
        ([0, 25, 50], [1, 0, 1], [range(25), range(26, 75)]),
        ([500, 750], [1, 1], [range(476, 775)]),
        ([0, 1, 2, 900], [0, 0, 1, 1], [range(2, 3), range(900, 901)]),
    ],
)
def test_a_stretch_reaches_to_the_rows_around_it(frames, outside, stretches):
    assert out_of_body_stretches(np.array(frames), np.array(outside, bool), 25) == stretches


@pytest.mark.parametrize("name", ["out of body", "Out-of-body", "OutOfBody", "OOB", "outside the patient"])
def test_a_column_becomes_a_stretch_and_no_class(project, tmp_path, name):
    table = presence(tmp_path / "v-tool.csv", hook={0: 1, 25: 0}, **{name: {0: 0, 25: 0, 50: 1, 75: 0}})
    result = project.import_labels(table)
    assert (result.new_classes, result.out_of_body_frames) == (["hook"], 49)
    assert (protection_of(project, "v")[1], tags_of(project, "v", "hook")) == ([range(26, 75)], {0: 1, 25: 0})
    assert project.import_labels(table).number is None


def test_rows_of_intervals_are_hidden_on_the_sheet_and_undone_with_their_import(project, tmp_path, caplog):
    table = write(tmp_path / "marks.csv", "video,tool,start,end\nv,hook,0,1\nv,Out of body,0,1\nv,Out of body,2,3\n")
    project.import_labels(table, sheet=tmp_path / "sheet.jpg")
    assert protection_of(project, "v")[1] == [range(25), range(50, 75)]
    assert np.asarray(Image.open(tmp_path / "sheet.jpg"))[10:260, 10:470].max() < 20
    project.imports.undo(1)
    assert protection_of(project, "v")[1] == []
    assert "shows again" in caplog.text


def test_a_persons_marks_stand_through_imports_and_their_undoing(project, tmp_path):
    with Store(project.folder).writing() as db:
        set_excluded(db, *list_videos(db), range(5, 15), True)
        set_excluded(db, *list_videos(db), range(20, 30), False)
    project.import_labels(write(tmp_path / "marks.csv", "video,tool,start,end\nv,out of body,0.4,2\n"))
    assert (protection_of(project, "v")[1], project.status().classes) == ([range(5, 20), range(30, 50)], [])
    project.imports.undo(1)
    assert protection_of(project, "v")[1] == [range(5, 15)]
