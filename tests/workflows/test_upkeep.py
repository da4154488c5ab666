import json
import shutil
import sys

import pytest
from clips import write_clip, write_sequence
from project.projects import (
    BOX,
    OTHER_BOX,
    boxes_of,
    coco,
    contents,
    draft,
    drafted,
    draw,
    presence,
    tag,
    tags_of,
    videos_of,
)

from trocar import Project
from trocar.cli import main
from trocar.core.errors import MediaError, ProjectError
from trocar.project.masks import add_mask, read_masks
from trocar.project.store import Store
from trocar.project.videos import list_videos


@pytest.fixture
def project(tmp_path):
    project = Project(tmp_path / "project")
    write_clip(tmp_path / "disk" / "v.mp4", 8)
    write_sequence(tmp_path / "disk" / "stills", "s", [20, 30])
    project.add(tmp_path / "disk", fps=1)
    project.import_labels(coco(tmp_path / "hook.json", {"v_1.png": [("hook", BOX)], "s_30.png": [("hook", BOX)]}))
    return project


@pytest.fixture
def trocar(project, monkeypatch, capsys):
    """Run a command, and give its exit status and all that it printed."""

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["trocar", "-p", str(project.folder), *map(str, arguments)])
        with pytest.raises(SystemExit) as stop:
            main()
        return stop.value.code, *capsys.readouterr()

    return run


def test_status_works_and_says_so_when_videos_are_gone(project, tmp_path, trocar):
    shutil.move(tmp_path / "disk", tmp_path / "moved")
    code, out, err = trocar("status", "--json")
    assert (code, json.loads(out)["boxes"], json.loads(out)["next"]["command"]) == (0, 2, "trocar relink FOLDER")
    assert "v.mp4 is gone" in err
    with pytest.raises(MediaError, match=r"is gone.*`trocar relink"):
        project.export_labels(tmp_path / "out")


@pytest.mark.parametrize(("name", "file"), [("v", "v.mp4"), ("s", "stills/s_000030.png")])
def test_a_change_that_keeps_the_size_is_noticed_before_a_picture_is_read(project, tmp_path, name, file):
    path = tmp_path / "disk" / file
    original = path.read_bytes()
    path.write_bytes(original[:-1] + bytes([original[-1] ^ 1]))
    assert list(project.videos.problems()) == [name]
    with pytest.raises(MediaError, match="has changed since it was added"):
        project.export_labels(tmp_path / "out")
    path.write_bytes(original)
    assert project.videos.problems() == {}


def test_relinking_goes_by_content_and_adds_nothing(project, tmp_path):
    shutil.move(tmp_path / "disk", tmp_path / "moved")
    (tmp_path / "moved" / "v.mp4").rename(tmp_path / "moved" / "renamed.mp4")
    write_clip(tmp_path / "moved" / "v.mp4", range(1, 9))
    partly = project.videos.relink(tmp_path / "moved" / "stills", tmp_path / "moved" / "v.mp4")
    assert [(video.name, video.fps) for video in partly.videos] == [("s", 1)]
    assert "v was not found" in str(*partly.failures)
    assert [video.path.name for video in project.videos.relink(tmp_path / "moved").videos] == ["renamed.mp4"]
    assert sorted(videos_of(project)) == ["s", "v"]
    assert project.export_labels(tmp_path / "out").pictures == 2


def test_renumbered_pictures_are_not_relinked(project, tmp_path):
    stills = shutil.move(tmp_path / "disk" / "stills", tmp_path / "moved")
    (stills / "s_000020.png").rename(stills / "s_000001.png")
    for command in (project.videos.relink, project.add):
        with pytest.raises(MediaError, match="under other numbers"):
            command(stills)


def test_a_removed_video_takes_its_labels_but_not_its_file(project, tmp_path):
    project.videos.remove("v")
    assert (list(videos_of(project)), project.status().train.boxes) == (["s"], 1)
    project.add(tmp_path / "disk" / "v.mp4", test=True)
    assert (videos_of(project)["v"], boxes_of(project, "v")) == (("v", "test"), {})


def test_a_shared_mask_outlives_the_video_that_it_was_drawn_on(project):
    with Store(project.folder).writing() as db:
        drawn_on, other = list_videos(db)
        add_mask(db, drawn_on, (0, 0, 9, 9), shared=True)
    project.videos.remove(drawn_on.name)
    with Store(project.folder).reading() as db:
        assert [mask.rectangle for mask in read_masks(db, other)] == [(0, 0, 9, 9)]


def test_drafts_keep_their_classes_when_others_go(project, tmp_path):
    project.import_labels(presence(tmp_path / "v-tool.csv", bag={0: 1}, stapler={0: 1}, probe={0: 1}))
    draft(project, "v", 5, "hook", "stapler", "probe")
    project.imports.undo(2)
    assert (project.status().classes, drafted(project, "v", 5)) == (["hook", "stapler", "probe"],) * 2
    project.classes.merge("hook", into="probe")
    assert drafted(project, "v", 5) == ["probe", "stapler", "probe"]


def test_a_renamed_class_still_answers_to_its_old_name(project, tmp_path):
    project.classes.rename("HOOK", "L-hook")
    project.classes.rename("l_hook", "Cautery hook")
    assert boxes_of(project, "v") == {1: {"Cautery hook": [BOX]}}
    assert project.import_labels(tmp_path / "hook.json").number is None


@pytest.mark.parametrize(("name", "into"), [("hook", "cautery"), ("cautery", "hook")])
def test_merged_classes_keep_the_boxes_of_both_and_presence_wins(project, tmp_path, name, into):
    pictures = {"v_1.png": [("cautery", OTHER_BOX)], "v_2.png": [("cautery", BOX)], "s_30.png": [("cautery", BOX)]}
    project.import_labels(coco(tmp_path / "cautery.json", pictures, ["cautery"]))
    draw(project, "v", 3, "hook", OTHER_BOX)
    draw(project, "v", 3, "hook", BOX)
    project.import_labels(coco(tmp_path / "none.json", {"v_3.png": []}, ["cautery"]))
    tags = presence(tmp_path / "v-tool.csv", hook={0: 1, 4: 0, 5: 0, 6: 0}, cautery={0: 0, 4: 1, 5: 0, 7: 1})
    project.import_labels(tags)
    tag(project, "v", range(6, 7), "cautery", present=True)

    project.classes.merge(name, into=into)
    assert project.status().classes == [into]
    assert boxes_of(project, "v") == {1: {into: [BOX, OTHER_BOX]}, 2: {into: [BOX]}, 3: {into: [BOX]}}
    assert boxes_of(project, "s") == {30: {into: [BOX]}}
    assert tags_of(project, "v", into) == {0: 1, 4: 1, 5: 0, 6: 1, 7: 1}
    again = project.import_labels(tags, tmp_path / "none.json")
    assert (again.kept_frames, again.replaced_frames, boxes_of(project, "v")[3]) == (2, 0, {into: [BOX]})


@pytest.mark.parametrize(
    ("request_", "message"),
    [
        (lambda classes: classes.rename("hook", "Bag"), "already a class called bag"),
        (lambda classes: classes.rename("hook", " _ "), "cannot be empty"),
        (lambda classes: classes.rename("hoop", "loop"), "no class hoop. The project has hook, bag"),
        (lambda classes: classes.merge("hook", "hoop", into="bag"), "no class hoop"),
        (lambda classes: classes.merge("Bag", into="bag"), "into itself"),
    ],
)
def test_a_mistake_about_classes_changes_nothing(project, tmp_path, request_, message):
    project.import_labels(presence(tmp_path / "v-tool.csv", bag={0: 1}))
    before = contents(project)
    with pytest.raises(ProjectError, match=message):
        request_(project.classes)
    assert contents(project) == before


def test_the_commands(project, tmp_path, trocar):
    tags = presence(tmp_path / "v-tool.csv", bag={0: 1})
    for command, code, printed in [
        (("import", tags, "--dry-run", "--format", "tags"), 0, "Stored: nothing, in a dry run"),
        (("import", tags, "--format", "pdf"), 2, "pdf"),
        (("import", tags), 0, "To undo: trocar imports --undo 2"),
        (("imports",), 0, "v-tool.csv"),
        (("classes", "rename", "bag", "[b]pouch"), 0, "bag is now called [b]pouch"),
        (("classes", "merge", "[b]pouch", "--into", "hook"), 0, "`trocar restore 2` takes this back"),
        (("imports", "--undo", 2), 0, "Import 2 is undone"),
        (("group",), 0, "Neither folders nor numbering"),
        (("group", "v", "s"), 2, "Give either videos and --operation"),
        (("group", "v", "s", "--operation", "case"), 0, "case"),
        (("relink", tmp_path), 0, "Every video is in its place"),
        (("remove", "case"), 0, "Removed s, v"),
        (("snapshots",), 0, "before-remove"),
        (("restore", 5), 0, "The project is as it was"),
        (("export", "labels", tmp_path / "out", "--model", 1), 2, "Add --pseudo-labels"),
        (("export", "labels", tmp_path / "out", "--pseudo-labels"), 2, "no model yet"),
    ]:
        status, out, err = trocar(*command)
        assert (status, printed in out + err) == (code, True), (command, out, err)
    assert videos_of(project) == {"s": ("case", "train"), "v": ("case", "train")}
