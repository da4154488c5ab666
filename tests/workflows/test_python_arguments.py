"""Arguments as a notebook has them at hand: lists, a model that is open already, one name where several may stand."""

import pytest
from clips import write_clip
from project.projects import BOX

import trocar
from trocar import Project, TrocarError


def test_several_paths_or_names_may_be_a_list(tmp_path):
    project, clips = Project(tmp_path / "project"), [write_clip(tmp_path / f"v{n}.mp4", n) for n in (1, 2, 3)]
    assert len(project.add(iter(clips[:2]), clips[2]).videos) == 3
    assert project.hold_out(["v1", "v2"]) == ["v1", "v2"]


def test_a_video_stands_for_its_name_and_a_tilde_for_home(tmp_path, monkeypatch):
    for variable in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(variable, str(tmp_path))
    write_clip(tmp_path / "v.mp4", 2)
    project = Project("~/project")
    [video] = project.add("~/v.mp4").videos
    project.labels.write(video, {1: [("hook", BOX)]})
    assert [frame.frame for frame in project.labels.boxes([video])] == [1]
    assert project.hold_out(video) == ["v"]
    project.export_labels("~/out")
    assert {path.name for path in tmp_path.iterdir()} == {"v.mp4", "project", "out"}


def test_a_model_is_given_as_itself_its_entry_or_its_folder(trained, tmp_path):
    model, [entry] = trained.model(), trained.status().models
    clips = [write_clip(tmp_path / f"v{n}.mp4", n) for n in (1, 2)]
    streams = (model(iter(clips)), trained.detect(clips, model=model), trained.detect(clips, model=entry))
    assert [[frame.frame for frame in stream] for stream in streams] == [[0, 0, 1]] * 3
    assert len(list(trocar.watch(clips[1], model.folder))) == 2
    assert trained.evaluate(model).scores.map50 == trained.status().models[0].map50


def test_labels_take_one_class_as_text_and_explain_other_slips(tmp_path):
    project = Project(tmp_path / "project")
    project.add(write_clip(tmp_path / "v.mp4", 2))
    with pytest.raises(TrocarError, match="say of what with --classes"):
        project.labels.write("v", {0: []})
    with pytest.raises(TrocarError, match="by their frame"):
        project.labels.write("v", [("hook", BOX)])
    assert project.labels.write("v", {0: [], 1: [("hook", BOX)]}, classes="bag").new_classes == ["hook", "bag"]


def test_the_parts_of_a_project_show_what_can_be_called(tmp_path):
    assert repr(Project(tmp_path).imports) == f"<Imports of {tmp_path.resolve()}: history(), undo()>"


def test_a_second_loop_over_a_stream_says_why_it_is_empty(trained, tmp_path, caplog):
    stream = trained.model()(write_clip(tmp_path / "v.mp4", 2))
    assert (len(list(stream)), caplog.text) == (2, "")
    assert stream.to_pandas().empty
    assert "has ended" in caplog.text


def test_classes_in_one_string_are_split_at_commas(tmp_path):
    project = trocar.Project(tmp_path / "project")
    project.add(write_clip(tmp_path / "case.mp4", 5))
    (labels := tmp_path / "labels").mkdir()
    (labels / "case_000001.txt").write_text("0 0.5 0.5 0.2 0.2\n1 0.3 0.3 0.2 0.2\n", encoding="utf-8")
    project.import_labels(labels, classes="grasper,hook")
    assert project.status().classes == ["grasper", "hook"]
