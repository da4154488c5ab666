import pytest
from clips import write_clip

from trocar import Project, TrocarError
from trocar.project.store import Store
from trocar.workflows.videos.inputs import Registered, find_inputs


@pytest.fixture
def store(tmp_path):
    project = Project(tmp_path / "project")
    project.add(*(write_clip(tmp_path / f"{name}.mp4", n) for name, n in (("a", 3), ("b", 4))), operation="case 1")
    return Store(project.folder)


def test_an_input_is_a_video_an_operation_or_a_path(store, tmp_path):
    found = find_inputs(store, ["b", "case 1", write_clip(tmp_path / "new.mp4", 5)]).found
    assert [(each.name, len(each.source.frames)) for each in found] == [("b", 4), ("a", 3), ("new", 5)]
    assert [isinstance(each, Registered) for each in found] == [True, True, False]


def test_a_registered_file_is_known_by_its_content(store, tmp_path):
    [found] = find_inputs(store, [(tmp_path / "a.mp4").rename(tmp_path / "moved.mp4")]).found
    assert (found.video.operation, len(list(found.source.pictures()))) == ("case 1", 3)


def test_a_mistyped_name_is_not_reported_as_a_missing_file_alone(store):
    with pytest.raises(TrocarError, match="No operation or video is called case9"):
        find_inputs(store, ["case9"])
