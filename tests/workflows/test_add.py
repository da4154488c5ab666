import json
import shutil

import pytest
from clips import numbered_picture, write_clip, write_sequence
from PIL import Image
from project.projects import BOX, boxes_of, coco, contents, videos_of, voc, write

from trocar import Project
from trocar.core.errors import MediaError, ProjectError
from trocar.project import videos
from trocar.project.store import Store


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path / "project")


def test_videos_and_sequences_are_registered_in_place(project, tmp_path):
    write_clip(tmp_path / "in" / "case.mp4", 7, fps=10)
    write_sequence(tmp_path / "in" / "stills", "v03", [2, 10, 100], (64, 48))
    write_sequence(tmp_path / "in" / "op9" / "frames", "frame", [5, 6])
    added = project.add(tmp_path / "in", fps=2)
    assert [(v.name, v.operation, v.frames, v.size, v.fps) for v in added.videos] == [
        ("case", "case", 7, (96, 64), 10),
        ("op9", "op9", 2, (96, 64), 2),
        ("v03", "v03", 3, (64, 48), 2),
    ]
    assert [path.name for path in project.folder.iterdir()] == ["trocar.sqlite"]


def test_adding_again_or_adding_a_copy_changes_nothing(project, tmp_path, caplog):
    clip = write_clip(tmp_path / "a.mp4", 5)
    project.add(clip)
    before = contents(project)
    assert [video.name for video in project.add(clip, shutil.copy(clip, tmp_path / "b.mp4")).videos] == ["a"]
    assert "b.mp4 is a copy of a" in caplog.text
    with pytest.raises(ProjectError, match="belongs to the training operation a"):
        project.add(tmp_path / "b.mp4", test=True)
    assert contents(project) == before


def test_bad_and_changed_files_do_not_stop_a_batch(project, tmp_path):
    project.add(write_clip(tmp_path / "in" / "changed.mp4", 5))
    write_clip(tmp_path / "in" / "changed.mp4", 6)
    write(tmp_path / "in" / "broken.mp4", "not a video")
    write_clip(tmp_path / "in" / "good.mp4", 7)
    added = project.add(tmp_path / "in")
    assert [video.name for video in added.videos] == ["good"]
    broken, changed = map(str, added.failures)
    assert "broken.mp4" in broken
    assert "changed.mp4 has changed since it was added" in changed
    assert [video.frames for video in project.status().videos] == [5, 7]


def test_nothing_to_add_makes_no_project(project, tmp_path):
    with pytest.raises(MediaError, match=r"broken\.mp4"):
        project.add(write(tmp_path / "broken.mp4", "not a video"))
    with pytest.raises(ProjectError, match="cannot be empty"):
        project.add(write_clip(tmp_path / "a.mp4", 3), operation=" ")
    assert not project.folder.exists()


@pytest.mark.parametrize("together", [True, False])
def test_namesakes_are_told_apart_by_their_folders(project, tmp_path, together):
    clips = [write_clip(tmp_path / f"case{n}" / "video.mp4", 3 + n) for n in (1, 2)]
    for batch in [clips] if together else [[clip] for clip in clips]:
        project.add(*batch)
    names = videos_of(project)
    assert list(names) == ["case1/video", "case2/video"]
    assert len(set(names.values())) == 2


def test_the_parts_of_an_operation_stay_on_one_side(project, tmp_path):
    a, b, c, d = (write_clip(tmp_path / f"{name}.mp4", 3 + n) for n, name in enumerate("abcd"))
    project.add(a, operation="one", test=True)
    project.add(c)
    project.add(b, operation="one")
    with pytest.raises(ProjectError, match="training operation c"):
        project.add(d, operation="c", test=True)
    with pytest.raises(ProjectError, match="already in the operation c"):
        project.add(d, c, operation="two")
    assert videos_of(project) == {"a": ("one", "test"), "b": ("one", "test"), "c": ("c", "train")}


def test_a_video_and_its_stills_are_one_operation(project, tmp_path):
    project.add(write_clip(tmp_path / "films" / "v03.mp4", 9), test=True)
    write_sequence(tmp_path / "stills", "v03", [0, 5])
    project.add(tmp_path / "stills")
    assert list(videos_of(project).values()) == [("v03", "test")] * 2


def test_a_sequence_may_grow_by_folder_or_by_file_and_keeps_its_labels_and_clock(project, tmp_path):
    first, *_ = write_sequence(tmp_path / "stills", "v", [10, 20])
    project.add(tmp_path / "stills", fps=1)
    project.import_labels(coco(tmp_path / "v.json", {"v_20.png": [("hook", BOX)]}))
    write_sequence(tmp_path / "stills", "v", [5])
    project.add(tmp_path / "stills")
    [video] = project.add(first, *write_sequence(tmp_path / "stills", "v", [30])).videos
    assert (video.name, video.frames, video.fps) == ("v", 4, 1)
    assert boxes_of(project, "v") == {20: {"hook": [BOX]}}


def test_growth_does_not_hide_a_changed_picture(project, tmp_path):
    first, _ = write_sequence(tmp_path / "stills", "v", [1, 2])
    project.add(tmp_path / "stills")
    Image.fromarray(numbered_picture(99)).save(first)
    write_sequence(tmp_path / "stills", "v", [3])
    with pytest.raises(MediaError, match="has changed since it was added"):
        project.add(tmp_path / "stills")


def test_two_sequences_that_take_their_name_from_one_folder_stay_two(project, tmp_path):
    write_sequence(tmp_path / "case", "frame", [1, 2])
    write_sequence(tmp_path / "case", "img", [2, 3, 4])
    assert [video.frames for video in project.add(tmp_path / "case").videos] == [2, 3]


def test_a_kind_of_video_from_a_newer_release_is_named(project, tmp_path):
    project.add(write_clip(tmp_path / "a.mp4", 3))
    with Store(project.folder).writing() as db:
        db.execute("UPDATE videos SET kind = 'dicom'")
    with pytest.raises(MediaError, match=r"a\.mp4 is a kind of video \(dicom\)"):
        project.videos.problems()


def test_the_work_per_video_does_not_grow_with_their_number(project, tmp_path, monkeypatch):
    made, video, count = [], videos.Video, 40
    monkeypatch.setattr(videos, "Video", lambda *fields: made.append(fields) or video(*fields))
    for n in range(count):
        write_sequence(tmp_path / "set", f"v{n}", [n])
        voc(tmp_path / "set" / f"v{n}_{n:06d}.xml", ("hook", BOX))
    assert len(project.add(tmp_path / "set").videos) == count
    assert len(Project(tmp_path / "other").import_labels(tmp_path / "set").new_videos) == count
    assert len(made) < 10 * count


def test_a_project_moves_with_the_videos_inside_it(project, tmp_path):
    project.add(write_clip(project.folder / "videos" / "a.mp4", 3))
    moved = Project(shutil.move(project.folder, tmp_path / "elsewhere"))
    assert moved.videos.problems() == {}
    assert moved.status().videos[0].path == moved.folder / "videos" / "a.mp4"


def test_a_sequences_clock_changes_only_when_it_is_given(project, tmp_path):
    write_sequence(tmp_path / "stills", "s", [1, 2])
    rates = [project.add(tmp_path / "stills", **given).videos[0].fps for given in ({}, {"fps": 1}, {}, {"fps": 25})]
    assert rates == [25, 1, 1, 25]


def test_a_video_file_keeps_its_clock_and_says_so(project, tmp_path, caplog):
    assert project.add(write_clip(tmp_path / "film.mp4", 2), fps=10).videos[0].fps == 25
    assert "keeps its own clock" in caplog.text


def test_pictures_get_the_clock_that_their_label_file_gives(project, tmp_path):
    write_sequence(tmp_path / "videos" / "VID01", "frame", range(4))
    annotations = {str(frame): [[0, 0, 1, *[-1] * 12]] for frame in range(4)}
    content = {"fps": 1, "categories": {"instrument": {"0": "grasper"}}, "annotations": annotations}
    assert project.import_labels(write(tmp_path / "labels" / "VID01.json", json.dumps(content))).tagged_frames == 4
    with Store(project.folder).reading() as db:
        assert videos.open_source(db, *videos.list_videos(db)).times.tolist() == [0, 1, 2, 3]
