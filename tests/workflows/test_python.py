"""What a first try in a notebook does."""

import pickle
import re
import subprocess
import sys
import tracemalloc
from pathlib import Path

import cv2
import numpy as np
import pytest
from clips import number_of, numbered_picture, write_clip
from PIL import Image
from project.projects import BOX, OTHER_BOX, boxes_of, contents, tags_of

import trocar
from trocar import Boxes, Detection, Detections, Project, TrocarError
from trocar.core.keypoints import NO_KEYPOINTS

PICTURE = numbered_picture(0x1234)


class NumberReader:
    """A detector that puts a box at the number which a picture shows."""

    classes, keypoints, threshold = ("<b>hook</b>",), NO_KEYPOINTS, 0.5

    def detect(self, pictures, min_score=None):
        return [Boxes.of([number_of(picture) / 100, 0, 40, 40], scores=0.9) for picture in pictures]


def test_a_model_takes_a_path_an_image_an_array_or_a_list(trained, tmp_path):
    model, file = trained.model(), tmp_path / "a.png"
    Image.fromarray(PICTURE).save(file)
    expected = model(PICTURE, 0)
    assert len(expected)
    for source in (file, str(file), Image.open(file), Image.open(file).convert("RGBA")):
        assert model(source, 0) == expected
    assert model(cv2.imread(str(file)), 0, bgr=True) == expected != model(cv2.imread(str(file)), 0)
    for several in ([file, PICTURE], np.stack([PICTURE] * 2), iter([Image.open(file)] * 2)):
        found = model(several, 0)
        assert [each.names[0] for each in found] == [expected.names[0]] * 2
        assert all((each.picture == PICTURE).all() for each in found)
    with pytest.raises(TypeError, match="not NoneType"):
        model(cv2.imread(str(tmp_path / "missing.png")))
    with pytest.raises(TrocarError, match=r"missing\.png"):
        model(tmp_path / "missing.png")
    assert repr(model).startswith("Model(default recipe, classes=[")
    assert model.classes[0] in model._repr_html_()


@pytest.fixture
def found():
    boxes = Boxes.of([BOX, OTHER_BOX], [1, 0], [0.9, 0.5], tracks=[7, -1])
    return Detections.on(PICTURE.view, boxes, ["<bag>", "hook"])


def test_detections_iterate_index_and_draw(found):
    assert list(found) == [Detection("hook", 0.9, tuple(BOX), 7), Detection("<bag>", 0.5, tuple(OTHER_BOX))]
    assert (found[-1].name, found[found.scores > 0.6].names, found.only("<bag>").names) == (
        "<bag>",
        ["hook"],
        ["<bag>"],
    )
    assert (np.asarray(found.plot()) != PICTURE).any()
    assert "&lt;bag&gt;" in found._repr_html_()
    assert list(pickle.loads(pickle.dumps(found))) == list(found)
    assert trocar.Tracker().update(found, 0.0).xyxy.shape[1] == 4


def test_detections_convert(found):
    first = {"class": "hook", "score": 0.9, "x1": 10, "y1": 10, "x2": 30, "y2": 30, "track": 7}
    assert found.to_dicts()[0] == found.to_pandas().iloc[0].to_dict() == first
    assert list(found[:0].to_pandas().columns) == list(first)
    converted = found.to_supervision()
    assert (converted.xyxy.tolist(), converted.class_id.tolist()) == ([BOX, OTHER_BOX], [1, 0])
    assert (converted.tracker_id.tolist(), converted["class_name"].tolist()) == ([7, -1], ["hook", "<bag>"])
    assert (found[:0].to_supervision().tracker_id.tolist(), found[1:].to_supervision().tracker_id) == ([], None)


def test_a_video_is_a_lazy_stream_whose_frames_find_their_pictures_in_any_order(tmp_path):
    frames = list(trocar.watch(write_clip(tmp_path / "v.mp4", 90), NumberReader()))
    assert [round(100 * box.xyxy[0]) for frame in frames for box in frame] == list(range(90))
    assert [number_of(frames[n].picture) for n in (0, 1, 5, 89, 4, 4)] == [0, 1, 5, 89, 4, 4]
    with trocar.watch(tmp_path / "v.mp4", NumberReader(), track=True) as stream:
        assert [box.track for box in next(stream)] == [1]
    assert list(stream) == []


def test_a_stream_holds_no_more_for_a_longer_video(tmp_path):
    def peak(frames):
        stream = trocar.watch(write_clip(tmp_path / f"{frames}.mp4", frames, size=(192, 128)), NumberReader())
        tracemalloc.start()
        assert sum(frame.picture.any() for frame in stream) == frames
        return tracemalloc.get_traced_memory()[1], tracemalloc.stop()

    (short, _), (long, _) = peak(150), peak(600)
    assert long < 1.5 * short


def test_a_project_streams_by_name_what_it_would_write(trained, tmp_path):
    import pandas as pd

    written = pd.read_csv(trained.detect("c", out=tmp_path / "c.csv", min_score=0).out)
    streamed = trained.detect("c", min_score=0).to_pandas()
    assert list(streamed.columns) == list(written.columns)
    assert len(written)
    np.testing.assert_allclose(streamed[["frame", "x1", "score"]], written[["frame", "x1", "score"]], atol=0.01)


def test_a_stream_names_a_bad_input_after_the_good_ones(trained, tmp_path):
    stream = trained.model().stream(write_clip(tmp_path / "v.mp4", 1), tmp_path / "missing.mp4")
    assert next(stream).frame == 0
    with pytest.raises(TrocarError, match=r"missing\.mp4"):
        next(stream)


@pytest.fixture
def project(tmp_path):
    project = Project(tmp_path / "project")
    project.add(write_clip(tmp_path / "<v>.mp4" if sys.platform != "win32" else tmp_path / "v.mp4", 9), operation="op")
    return project


def test_labels_are_written_read_and_undone(project):
    [video] = project.status().videos
    boxes = {2: [("hook", np.array(BOX)), Detection("bag", 1, OTHER_BOX, track=3)], np.int64(5): []}
    result = project.labels.write("op", boxes, [("hook", False, range(9)), ("hook", True, np.arange(1, 4))])
    assert boxes_of(project, "op") == {2: {"hook": [BOX], "bag": [OTHER_BOX]}, 5: {"hook": [], "bag": []}}
    assert tags_of(project, "op", "hook") == {n: int(1 <= n < 4) for n in range(9)}

    boxed, empty = project.labels.boxes()
    assert (boxed.frame, boxed.boxes.names, number_of(boxed.boxes.picture)) == (2, ["hook", "bag"], 2)
    assert (len(empty.boxes), empty.boxed_classes) == (0, ["hook", "bag"])
    assert project.labels.tags("op")[0] == (video.name, "hook", True, range(1, 4))
    assert project.labels.to_pandas()[["frame", "class", "x1"]].to_numpy().tolist() == [[2, "hook", 10], [2, "bag", 40]]
    again = project.labels.write("op", {each.frame: each.boxes for each in (boxed, empty)}, project.labels.tags())
    assert (again.boxes, again.replaced_frames) == (2, 0)
    for number in filter(None, (again.number, result.number)):
        project.imports.undo(number)
    assert (project.labels.boxes(), project.labels.tags()) == ([], [])


@pytest.mark.parametrize(
    ("boxes", "message"),
    [
        ({1: [Detection("hook", 0.8, BOX)]}, "never counts as truth"),
        ({1: [("hook", [30, 10, 10, 30])]}, "negative size"),
        ({1: [("hook", [0.1, 0.1, 0.3, 0.3])]}, "fractions"),
        ({1: [("hook", [np.nan, 0, 9, 9])]}, "frame 1"),
        ({1: [BOX]}, r"\(name, corners\)"),
        ({-1: [("hook", BOX)]}, "frame -1"),
        ({99: [("hook", BOX)]}, "skipped 1 picture"),
    ],
)
def test_labels_from_a_script_are_checked(project, boxes, message):
    before = contents(project)
    with pytest.raises(TrocarError, match=message):
        project.labels.write("op", boxes)
    assert contents(project) == before


def test_a_project_shows_itself_with_names_as_text(project, tmp_path):
    assert repr(project) == f"Project({str(project.folder)!r})"
    assert "<td>op</td>" in project._repr_html_()
    assert "<v>" not in project._repr_html_()
    assert "trocar add" in Project(tmp_path / "none")._repr_html_()


def test_every_public_name_is_listed_loads_and_is_documented():
    manual = (Path(__file__).parents[2] / "docs" / "python.md").read_text(encoding="utf-8")
    assert "Project" in dir(trocar)
    for name in dir(trocar):
        assert getattr(trocar, name).__name__ == name
        assert re.search(rf"\b{name}\b", manual), name


def test_pandas_and_supervision_are_optional():
    script = "import sys, trocar; trocar.Project, trocar.FrameStream; print({'pandas', 'supervision'} & {*sys.modules})"
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout == "set()\n"
