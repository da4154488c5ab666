import os
from dataclasses import replace

import pytest
from clips import write_clip, write_sequence
from project.projects import contents, videos_of, write

from trocar import Project
from trocar.core.errors import ProjectError, TrocarError
from trocar.workflows.videos.grouping import propose


@pytest.fixture
def filmed(tmp_path):
    def project_of(*names):
        project = Project(tmp_path / "project")
        project.add(*(write_clip(tmp_path / "disk" / f"{name}.mp4", [n, n + 1], 1) for n, name in enumerate(names)))
        return project

    return project_of


@pytest.mark.parametrize(
    ("names", "operations"),
    [
        (["video26_a", "video26_b", "video43_a"], ["video26", "video26", "video43_a"]),
        (["chole part1", "chole part2", "op7", "op7 (2)", "op8b"], ["chole", "chole", "op7", "op7", "op8b"]),
        (["case1_001", "case1_002", "case2_001"], ["case1", "case1", "case2_001"]),
        (["video01", "video02", "clip_1", "clip_2"], ["video01", "video02", "clip_1", "clip_2"]),
        (["x/ch1", "x/ch2", "y/ch1", "y/ch2", "z/all"], ["x", "x", "y", "y", "all"]),
        (["train/v1", "train/v2", "test/v3", "test/v4"], ["v1", "v2", "v3", "v4"]),
        (
            ["case6_left", "case6_right", "case7_capture1", "case7_capture2", "knot-L", "knot-R"],
            ["case6", "case6", "case7", "case7", "knot", "knot"],
        ),
        (
            ["c6_left_part1", "c6_right_part2", "left_c7", "right_c7", "c8cam1", "c8cam2"],
            ["c6", "c6", "c7", "c7", "c8", "c8"],
        ),
        (
            ["chole 1of2", "chole 2of2", "L_c3", "R_c3", "knotLeft", "knotRight"],
            ["chole"] * 2 + ["c3"] * 2 + ["knot"] * 2,
        ),
        (["x - part A", "x - partB", "y part I", "y part II", "c9_camA", "c9_camB"], ["x", "x", "y", "y", "c9", "c9"]),
        (["left_colectomy_1", "right_colectomy_1"], ["left_colectomy_1", "right_colectomy_1"]),
        (["left/c1", "right/c1", "left/c2"], ["c1", "c1", "c2"]),
        (["c1/left", "c1/right"], ["c1", "c1"]),
        (["GH010123", "GH020123", "GH010124"], ["GoPro 0123", "GoPro 0123", "GH010124"]),
        (["c1/DCIM/100CANON/MVI_0001", "c1/DCIM/101CANON/MVI_0002"], ["c1", "c1"]),
        (["c1/ch1_video_01", "c1/ch1_video_02"], ["c1", "c1"]),
        (
            ["20240301_095800", "20240301_100300", "20240301_140000", "2024-03-02", "2024-03-03"],
            ["20240301_095800", "20240301_095800", "20240301_140000", "2024-03-02", "2024-03-03"],
        ),
        (["v08", "v08_flip", "v09_rot90"], ["v08", "v08", "v09_rot90"]),
        (["x/rec1_a", "x/rec1_b", "y/rec1_a", "y/rec1_b"], ["rec1", "rec1", "y/rec1", "y/rec1"]),
    ],
)
def test_folders_and_numbering_propose_operations(filmed, names, operations):
    project = filmed(*names)
    before = contents(project)
    proposed = project.videos.proposed_groups()
    assert contents(project) == before
    assert len(project.videos.group_as_proposed()) == len(proposed)
    assert [operation for operation, _ in videos_of(project).values()] == operations
    assert project.videos.proposed_groups() == []


def test_a_file_that_was_cut_at_a_cards_size_limit_goes_on_in_the_next(filmed, tmp_path):
    project = filmed("C0001", "C0002", "C0003")
    os.truncate(tmp_path / "disk" / "C0001.mp4", 2**30 - 1000)
    assert [each.video.name for each in project.videos.proposed_groups()] == ["C0001", "C0002"]


def test_the_sequences_of_a_flat_data_set_are_not_one_case(filmed, tmp_path):
    project = filmed("films/a")
    for number in (1, 2):
        write_sequence(tmp_path / "disk" / "set" / "JPEGImages", f"v0{number}", [number])
    project.add(tmp_path / "disk" / "set")
    assert project.videos.proposed_groups() == []


def test_a_folder_with_more_hours_than_any_operation_is_not_one_case(filmed):
    videos = filmed("public/v1", "public/v2", "smith/start", "smith/end").status().videos
    lasting = [replace(video, frames=hours * 3600) for video, hours in zip(videos, (7, 6, 7, 2), strict=True)]
    assert [(each.video.name, each.operation) for each in propose(lasting)] == [("start", "smith"), ("end", "smith")]


def test_grouping_never_picks_a_side_by_itself(filmed):
    project = filmed("a", "b", "c")
    project.hold_out("b", "c")
    with pytest.raises(ProjectError, match="would have a in training and b held out"):
        project.videos.group("a", operation="b")
    project.videos.group("b", "c", operation="case")
    assert videos_of(project) == {"a": ("a", "train"), "b": ("case", "test"), "c": ("case", "test")}


def test_grouping_keeps_a_held_out_block(filmed):
    project = filmed("a", "b")
    project.hold_out_block("a", 1)
    project.videos.group("a", "b", operation="case")
    assert [(pick.video, pick.frame) for pick in project.select(fraction=1, test=True)] == [("a", 1)]


@pytest.mark.parametrize(
    "table",
    [
        "path,operation,split\nx/v.mp4,one,train\ny/v.mp4,two,test\nw.mp4,two,\n",
        "\ufeffCases\n\nSplit;N;Operation;PATH\nTraining;;one;x\\v.mp4\n;;;\nVal;late;two;y/v\n;;two;../disk/w.mp4\n",
        "path\toperation\tsplit\n{disk}/x/v.mp4\tone\ttrain\n{disk}/y/v.mp4\ttwo\ttest\nw\ttwo\t\n",
    ],
)
def test_a_table_sets_operations_and_splits(filmed, tmp_path, table):
    project = filmed("x/v", "y/v", "w", "unlisted")
    project.hold_out("x/v")
    project.videos.group_by_table(write(tmp_path / "cases.csv", table.format(disk=tmp_path / "disk")))
    assert list(videos_of(project).values()) == [
        ("one", "train"),
        ("two", "test"),
        ("two", "test"),
        ("unlisted", "train"),
    ]


def test_spellings_that_look_alike_are_one_name(filmed, tmp_path):
    project = filmed("Mu\u0308ller", "b")
    project.videos.group_by_table(write(tmp_path / "cases.csv", "path,operation\nM\xfcller.mp4,Case 1\nb,case\xa01\n"))
    assert list(videos_of(project).values()) == [("Case 1", "train")] * 2


def test_a_table_may_swap_two_operations(filmed, tmp_path):
    project = filmed("a", "b")
    project.hold_out("b")
    project.videos.group_by_table(write(tmp_path / "cases.csv", "path,operation\na,b\nb,a\n"))
    assert videos_of(project) == {"a": ("b", "train"), "b": ("a", "test")}


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("", "no rows"),
        ("x/v,one,train\nv.mp4,one,train", "line 3: v.mp4 could be x/v or y/v"),
        ("x/v,one,train\nw.mp4,one,train", "line 3: the project has no video at 'w.mp4'"),
        (",one,train", "line 2: the project has no video at ''"),
        ("x/v,one,maybe", "line 2: the split is 'maybe'"),
        ("x/v,one,train,two", "line 2: the row is 4 wide"),
        ("x/v,one,train\nx/v,two,train", "line 3: x/v already has a row"),
        ("x/v,one,train\ny/v,one,test", "one would have x/v in training and y/v held out"),
    ],
)
def test_a_faulty_table_is_explained_and_changes_nothing(filmed, tmp_path, rows, message):
    project = filmed("x/v", "y/v")
    before = contents(project)
    with pytest.raises(TrocarError, match=message):
        project.videos.group_by_table(write(tmp_path / "cases.csv", f"path,operation,split\n{rows}\n"))
    assert contents(project) == before
