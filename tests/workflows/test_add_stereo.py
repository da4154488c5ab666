import cv2
import numpy as np
import pytest
from clips import played, write_clip
from project.projects import boxes_of, contents

from trocar import Project, TrocarError
from trocar.media.video import VideoFile
from trocar.project.masks import add_mask
from trocar.project.redaction import Redaction
from trocar.project.store import Store

LEFT, RIGHT = (10, 10, 30, 30), (106, 10, 126, 30)


@pytest.fixture
def clip(tmp_path):
    def draw(n, size):
        eye = cv2.resize(np.random.default_rng(n).integers(30, 255, (12, 16, 3), np.uint8), (96, 64))
        return np.hstack([eye, np.roll(eye, 3, axis=1)])

    return write_clip(tmp_path / "v.mp4", 3, size=(192, 64), draw=draw)


@pytest.fixture
def project(tmp_path, clip, caplog):
    project = Project(tmp_path / "project")
    project.add(clip)
    return project


@pytest.mark.parametrize("shared", [False, True])
def test_labels_and_masks_follow_a_video_that_is_cut_to_one_eye(project, clip, caplog, shared):
    assert "--eye left" in "".join(record.getMessage() for record in caplog.get_records("setup"))
    project.labels.write("v", {1: [("hook", LEFT), ("hook", RIGHT)]}, [("hook", True, [2])])
    with Store(project.folder).writing() as db:
        add_mask(db, project.status().videos[0], (90, 50, 120, 60), shared=shared)
    [video] = project.add(clip, eye="right").videos
    assert (video.size, "--eye" in caplog.text) == ((96, 64), False)
    assert boxes_of(project, "v") == {1: {"hook": [list(LEFT)]}}
    assert [tag.frames for tag in project.labels.tags()] == [range(2, 3)]

    expected = played(clip)[1][:, 96:].copy()
    expected[50:60, :24] = 0
    project.videos.relink(moved := clip.rename(clip.with_name("moved.mp4")))
    assert (project.labels.boxes()[0].boxes.picture == expected).all()

    project.videos.remove("v")
    whole = VideoFile.scan(moved)
    assert (
        not Redaction.of(Store(project.folder), whole.size(), whole).picture(1, whole.picture(1))[50:60, 96:120].any()
    )
    project.add(moved)
    project.labels.write("moved", {1: [("hook", LEFT)]})
    assert not project.labels.boxes()[0].boxes.picture[50:60, 90 if shared else 96 : 120].any()


def test_the_eye_without_the_boxes_is_refused(project, clip):
    project.labels.write("v", {1: [("hook", LEFT)]})
    before = contents(project)
    with pytest.raises(TrocarError, match="Choose the other eye"):
        project.add(clip, eye="right")
    assert contents(project) == before
