import pytest
from clips import write_clip
from project.projects import contents, videos_of

from trocar import Project
from trocar.core.errors import ProjectError


@pytest.fixture
def project(tmp_path):
    """Videos of 10 s, at two frames a second."""
    project = Project(tmp_path / "project")
    a1, a2, b = (write_clip(tmp_path / f"{v}.mp4", range(n, n + 20), fps=2) for n, v in enumerate(["a1", "a2", "b"]))
    project.add(a1, a2, operation="a")
    project.add(b)
    return project


def selectable(project, video, test=False):
    picks = project.select(fraction=1, strategy="uniform", test=test)
    return sorted(pick.frame for pick in picks if pick.video == video)


@pytest.mark.parametrize("name", ["a", "a2"])
def test_an_operation_moves_whole(project, name):
    assert project.hold_out(name) == ["a"]
    assert videos_of(project) == {"a1": ("a", "test"), "a2": ("a", "test"), "b": ("b", "train")}
    assert selectable(project, "a1") == []
    project.hold_out(name, undo=True)
    assert selectable(project, "a1") == list(range(20))


def test_a_video_may_be_named_by_its_file(project, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert project.hold_out("a2.mp4") == ["a"]
    with pytest.raises(ProjectError, match="No operation or video"):
        project.hold_out("elsewhere/b.mp4")


def test_held_out_frames_leave_the_training_queue(project):
    project.select(fraction=1, strategy="uniform")
    project.hold_out("a")
    assert project.status().queued_frames == 20


def test_a_block_has_a_margin_that_neither_side_uses(project):
    assert project.hold_out_block("b", 4, 6) == range(8, 12)
    assert selectable(project, "b", test=True) == [8, 9, 10, 11]
    assert selectable(project, "b") == [*range(6), *range(14, 20)]
    project.hold_out("b", undo=True)
    assert selectable(project, "b") == list(range(20))


@pytest.mark.parametrize(("start", "end", "left"), [(8, None, range(14)), (8, 1000, range(14)), (-50, 2, range(6, 20))])
def test_a_margin_follows_the_part_of_the_block_that_exists(project, start, end, left):
    project.hold_out_block("b", start, end)
    assert selectable(project, "b") == list(left)


@pytest.mark.parametrize(
    ("request_", "message"),
    [
        (lambda project: project.hold_out("b", "c"), "No operation or video is called c"),
        (lambda project: project.hold_out_block("a", 1), "several videos. Name one of them, such as a1"),
        (lambda project: project.hold_out_block("b", 20), "Give times between 0 and 10"),
        (lambda project: project.hold_out_block("b", 6, 4), "no frames from 6 s to 4 s"),
    ],
)
def test_a_mistake_changes_nothing(project, request_, message):
    before = contents(project)
    with pytest.raises(ProjectError, match=message):
        request_(project)
    assert contents(project) == before


def test_an_operation_is_meant_before_a_video_of_its_name(project):
    project.videos.group("a", operation="a0")
    project.videos.group("b", operation="a1")
    assert project.hold_out("a1") == ["a1"]
    assert videos_of(project) == {"a1": ("a0", "train"), "a2": ("a0", "train"), "b": ("a1", "test")}


def test_an_operations_name_is_the_same_in_any_letter_case(project, tmp_path):
    clips = [write_clip(tmp_path / f"c{n}.mp4", 3 + n) for n in range(2)]
    project.add(clips[0], operation="Fall Ä")
    with pytest.raises(ProjectError, match="belongs to the training operation Fall Ä"):
        project.add(clips[1], operation="fall  ä", test=True)
    project.videos.group("b", operation="FALL Ä")
    assert project.hold_out("fall ä") == ["Fall Ä"]
    assert videos_of(project)["b"] == videos_of(project)["c0"] == ("Fall Ä", "test")
