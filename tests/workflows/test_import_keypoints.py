import numpy as np
import pytest
from clips import SIZE, write_clip
from project.projects import BOX, OTHER_BOX, boxes_of, coco, contents, draw, points_of, protect, tracks_of, write

from trocar import Project
from trocar.core.boxes import Boxes
from trocar.core.errors import LabelError, ProjectError
from trocar.core.keypoints import HIDDEN, NO_POINT, VISIBLE
from trocar.project.people import begin_edit
from trocar.project.point_names import read_schema
from trocar.project.queue import read_draft, write_draft
from trocar.project.store import Store
from trocar.project.videos import list_videos

TIP = {"tip": (12, 14, VISIBLE)}


@pytest.fixture
def project(tmp_path):
    project = Project(tmp_path / "project")
    project.add(write_clip(tmp_path / "v" / "v.mp4", 4))
    return project


@pytest.fixture
def tips(tmp_path):
    return coco(tmp_path / "tips.json", {"v_1.png": [("hook", BOX, 12, 14, 2)]}, points={"hook": ["tip"]})


@pytest.fixture
def tracks(tmp_path):
    write(tmp_path / "v" / "gt" / "labels.txt", "hook\n")
    return write(tmp_path / "v" / "gt" / "gt.txt", "".join(f"{n},7,11,11,20,20,1,1,1\n" for n in (1, 2)))


def names_of(project):
    with Store(project.folder).reading() as db:
        return read_schema(db).by_class


def name(project, *points):
    project.classes.name_points("hook", *points)


def test_each_point_is_visible_hidden_or_unlabelled(project, tmp_path):
    numbers = [12, 14, 2, 20, 21, 1, 0, 0, 1, 5, 5, 0, -3, 9, 2]
    file = coco(
        tmp_path / "a.json", {"v_0.png": [("hook", BOX, *numbers), ("hook", OTHER_BOX)]}, points={"hook": [*"abcde"]}
    )
    assert project.import_labels(file).points == 4
    assert points_of(project, "v") == {
        0: [{"a": (12, 14, VISIBLE), "b": (20, 21, HIDDEN), "c": HIDDEN, "e": (-3, 9, HIDDEN)}]
    }


@pytest.mark.parametrize("order", [[[0], [1]], [[1], [0]], [[0, 1]], [[1, 0]]])
def test_points_and_tracks_from_two_files_meet_on_one_box(project, tips, tracks, order):
    for numbers in order:
        result = project.import_labels(*([tips, tracks][n] for n in numbers))
        assert (result.replaced_frames, result.kept_frames) == (0, 0)
    assert (points_of(project, "v"), tracks_of(project, "v")) == ({1: [TIP]}, {0: [7], 1: [7]})
    assert boxes_of(project, "v") == {0: {"hook": [BOX]}, 1: {"hook": [BOX]}}


def test_undoing_the_points_leaves_the_boxes_that_had_taken_them(project, tips, tracks):
    number = project.import_labels(tips).number
    project.import_labels(tracks)
    project.imports.undo(number)
    assert (points_of(project, "v"), tracks_of(project, "v"), names_of(project)) == ({}, {0: [7], 1: [7]}, ())


def test_a_repeated_import_changes_nothing_and_a_corrected_one_replaces(project, tips, tmp_path):
    project.import_labels(tips)
    before = contents(project)
    assert project.import_labels(tips).number is None
    assert contents(project) == before
    moved = coco(tmp_path / "b.json", {"v_1.png": [("hook", BOX, 15, 15, 2)]}, points={"hook": ["Tip"]})
    with pytest.raises(LabelError, match="different boxes"):
        project.import_labels(tips, moved)
    assert project.import_labels(moved).replaced_frames == 1
    assert points_of(project, "v") == {1: [{"tip": (15, 15, VISIBLE)}]}


def test_points_join_a_persons_box_and_stay_away_once_they_take_them_off(project, tips, tracks):
    project.import_labels(tracks)
    draw(project, "v", 1, "hook", [11, 10, 31, 30])
    project.import_labels(tips)
    assert (points_of(project, "v"), boxes_of(project, "v")[1]) == ({1: [TIP]}, {"hook": [[11, 10, 31, 30]]})
    draw(project, "v", 1, "hook", BOX, keypoints=[[NO_POINT]])
    assert points_of(project, "v") == {}


def test_points_follow_their_classes_through_renaming_and_merging(project, tmp_path):
    boxes = [("hook", BOX, 12, 14, 2), ("clip", OTHER_BOX, 41, 21, 2, 45, 25, 1)]
    points = {"hook": ["tip"], "clip": ["joint", "tip"]}
    project.import_labels(coco(tmp_path / "a.json", {"v_0.png": boxes}, ["hook", "clip"], points=points))
    before = points_of(project, "v")
    assert before == {0: [TIP, {"joint": (41, 21, VISIBLE), "tip": (45, 25, HIDDEN)}]}
    project.classes.rename("clip", "clipper")
    project.classes.merge("clipper", into="hook")
    assert (points_of(project, "v"), names_of(project)) == (before, (("tip", "joint"),))


def test_naming_other_points_loses_none(project, tips):
    project.import_labels(tips)
    name(project, "joint")
    assert points_of(project, "v") == {}
    name(project, "joint", "tip")
    assert points_of(project, "v") == {1: [TIP]}


def test_points_that_a_file_does_not_name_are_the_projects_own(project, tracks, tmp_path):
    unnamed = coco(tmp_path / "a.json", {"v_1.png": [("hook", BOX, 12, 14, 2)]})
    number = project.import_labels(unnamed).number
    assert names_of(project) == (("point_1",),)
    project.imports.undo(number)
    project.import_labels(tracks)
    name(project, "tip")
    project.import_labels(unnamed)
    assert points_of(project, "v") == {1: [TIP]}


def test_points_that_do_not_fit_their_names_are_refused(project, tmp_path):
    with pytest.raises(LabelError, match="3 numbers in `keypoints`, and its category names 2 points"):
        project.import_labels(
            coco(tmp_path / "a.json", {"v_1.png": [("hook", BOX, 1, 1, 2)]}, points={"hook": [*"ab"]})
        )
    with pytest.raises(LabelError, match="a name of its own"):
        project.import_labels(coco(tmp_path / "a.json", {"v_1.png": []}, points={"hook": ["tip", "Tip"]}))


def test_a_draft_keeps_its_points(project, tracks):
    project.import_labels(tracks)
    name(project, "tip", "joint")
    boxes = Boxes.of([BOX, OTHER_BOX], keypoints=[[(1, 2, VISIBLE), (np.nan, np.nan, HIDDEN)], [NO_POINT] * 2])
    with Store(project.folder).writing() as db:
        [video] = list_videos(db)
        write_draft(db, begin_edit(db, "tester"), video, 3, boxes, "begun")
        assert read_draft(db, video, 3).boxes == boxes


def test_a_renamed_point_keeps_its_labels(project, tips):
    project.import_labels(tips)
    name(project, "tip", "joint")
    with pytest.raises(ProjectError, match="has both"):
        project.classes.rename_point("tip", "Joint")
    project.classes.rename_point("Tip", "hook tip")
    assert project.classes.points() == {"hook": ["hook tip", "joint"]}
    assert points_of(project, "v") == {1: [{"hook tip": TIP["tip"]}]}


@pytest.mark.parametrize("label_format", ["coco", "yolo-pose", "cvat", "cvat-video"])
def test_an_export_has_the_points_but_for_those_under_a_mask(project, tmp_path, label_format):
    boxes = {"v_1.png": [("hook", BOX, 12, 14, 2, 28, 27, 2)]}
    project.import_labels(coco(tmp_path / "a.json", boxes, points={"hook": ["tip", "joint"]}))
    protect(project, "v", mask=(25, 25, 40, 40))
    project.export_labels(tmp_path / "out", label_format)
    other = Project(tmp_path / "other")
    other.add(tmp_path / "v" / "v.mp4")
    other.import_labels(tmp_path / "out", video="v")
    assert (points_of(other, "v"), other.classes.points()) == ({1: [TIP]}, {"hook": ["tip", "joint"]})


def test_a_format_without_points_says_so(project, tips, tmp_path, caplog):
    project.import_labels(tips)
    project.export_labels(tmp_path / "out", "yolo")
    assert "yolo has boxes only" in caplog.text
    assert len((tmp_path / "out" / "labels" / "train" / "v_000001.txt").read_text().split()) == 5


def test_points_move_with_a_cut_to_one_eye(project, tmp_path):
    middle = SIZE[0] // 2
    box = ("hook", [middle + 2, 10, middle + 22, 30], middle + 12, 14, 2, middle - 3, 20, 2, 0, 0, 1)
    project.import_labels(coco(tmp_path / "a.json", {"v_1.png": [box]}, points={"hook": ["tip", "shaft", "joint"]}))
    project.add(tmp_path / "v" / "v.mp4", eye="right")
    assert points_of(project, "v") == {1: [TIP | {"shaft": (-3, 20, HIDDEN), "joint": HIDDEN}]}
