"""Keypoints from a detector whose answers are known, through every output and back into `evaluate`."""

import json
import pickle

import numpy as np
import pytest
from clips import write_clip
from project.projects import BOX, OTHER_BOX, points_of, protect
from streams import NumberReader, served

from trocar import Boxes, Detections, Keypoint, Project
from trocar.cli.scoring import print_evaluation
from trocar.core.errors import LabelError
from trocar.core.keypoints import HIDDEN, NO_POINT, VISIBLE, KeypointSchema
from trocar.core.progress import silent
from trocar.formats.tracks_csv import read_tracks
from trocar.project.store import Store
from trocar.runtime.card import ModelCard
from trocar.workflows.inference.detect import Predictor, detect
from trocar.workflows.inference.streaming import stream

POINTS = [[(12, 14, VISIBLE), (25, 25, HIDDEN)], [NO_POINT] * 2]
FOUND = Boxes.of([BOX, OTHER_BOX], [0, 1], 0.9, keypoints=POINTS)


class Pointer:
    classes, keypoints, threshold = ("hook", "bag"), KeypointSchema((("tip", "joint"), ())), 0.4

    def detect(self, pictures, min_score=None):
        return [FOUND] * len(pictures)


@pytest.fixture
def project(tmp_path):
    project = Project(tmp_path / "project")
    project.add(write_clip(tmp_path / "v.mp4", 12), test=True)
    return project


@pytest.fixture
def run(project, tmp_path):
    def run(out, detector=None):
        predictor = Predictor(detector or Pointer(), None, track=True)
        return detect(Store(project.folder), predictor, ["v"], tmp_path / out, 25, "", silent).out

    return run


def test_the_table_has_two_more_columns_a_point_and_reads_back(run):
    header, hook, bag, *_ = run("out.csv").read_text(encoding="utf-8-sig").splitlines()
    assert header.endswith(",y2,track,tip_x,tip_y,joint_x,joint_y")
    assert (hook.split(",")[-4:], bag.split(",")[-4:]) == (["12.00", "14.00", "25.00", "25.00"], [""] * 4)
    _, schema, sources = read_tracks(run("out.csv"))
    assert (schema.names, sources["v.mp4"].boxes.keypoints[0, 0].tolist()) == (("tip", "joint"), [12, 14, VISIBLE])


def test_a_detector_without_points_writes_none(run):
    assert "_x" not in run("out.csv", NumberReader()).read_text(encoding="utf-8")
    assert "keypoints" not in run("out.json", NumberReader()).read_text(encoding="utf-8")


def test_coco_has_the_points_but_for_those_under_a_mask(run, project):
    protect(project, "v", mask=(20, 20, 28, 28))
    written = json.loads(run("out.json").read_text(encoding="utf-8"))
    assert [each.get("keypoints") for each in written["categories"]] == [["tip", "joint"], None]
    assert [each.get("keypoints") for each in written["annotations"][:2]] == [[12, 14, 2, 0, 0, 0], None]


def test_a_stream_has_the_points():
    with served() as live, stream(None, Predictor(Pointer(), None, track=False), [live.address]) as frames:
        hook, bag = next(frames).to_json()["boxes"]
    assert (hook["tip_x"], hook["joint_y"], bag["tip_x"]) == (12, 25, None)


def test_detections_name_convert_and_draw_their_points():
    picture = np.zeros((120, 160, 3), np.uint8)
    found = Detections.on(picture.view, FOUND, Pointer.classes, Pointer.keypoints.names)
    assert [box.points for box in found] == [{"tip": Keypoint(12, 14), "joint": Keypoint(25, 25, visible=False)}, {}]
    assert list(pickle.loads(pickle.dumps(found))) == list(found)
    assert found.to_pandas()["tip_y"].tolist() == pytest.approx([14, np.nan], nan_ok=True)
    assert list(found[:0].to_pandas()) == list(found.to_pandas())
    theirs = found.to_supervision_keypoints()
    assert (theirs.xy[0].tolist(), theirs.class_id.tolist()) == ([[12, 14], [25, 25]], [0, 1])
    drawn = np.asarray(found.shifted(40, 40).plot()).any(axis=2)
    assert (drawn[54, 52], drawn[65, 65], drawn[65, 62]) == (True, False, True)  # a dot and a ring


def test_a_script_writes_and_reads_points(project):
    points = {"tip": (12, 14), "joint": (np.nan, np.nan, False)}
    project.labels.write("v", {0: [("hook", BOX, points), ("bag", OTHER_BOX)]})
    project.labels.write("v", {1: project.labels.boxes()[0].boxes})
    assert points_of(project, "v") == {frame: [{"tip": (12, 14, VISIBLE), "joint": HIDDEN}] for frame in (0, 1)}
    assert project.labels.to_pandas()["tip_x"].dropna().tolist() == [12, 12]
    for wrong, message in (((np.nan, 1), "Only a hidden point"), ((1,), "points as")):
        with pytest.raises(LabelError, match=message):
            project.labels.write("v", {2: [("hook", BOX, {"tip": wrong})]})


@pytest.mark.parametrize("out", ["out.csv", "out.json", "out.xml", "results.json"])
def test_evaluate_scores_the_points_of_a_file_by_name(project, run, out):
    project.labels.write("v", {3: [("hook", BOX, {"joint": (25, 28), "Tip": (15, 18)}), ("bag", OTHER_BOX)]})
    file = run(out)
    if out == "results.json":  # a bare list goes by the order of the project's export
        records = json.loads(file.read_text(encoding="utf-8"))["annotations"]
        file.write_text(json.dumps([each | {"keypoints": [25, 25, 0.3, 12, 14, 0.9]} for each in records]))
    result = project.evaluate(predictions=file)
    scores = json.loads(json.dumps(result.to_json()))["keypoints"]
    assert {name: each["median_error"] for name, each in scores["per_point"].items()} == {"joint": 3, "Tip": 5}
    assert (scores["median_error"], scores["within_20_px"]) == (4, 1)
    assert "4.0 px" in result.report.read_text(encoding="utf-8")
    assert "keypoints" not in project.evaluate(predictions=run("boxes.csv", NumberReader())).to_json()


def test_a_models_points_are_scored_by_name_after_its_class_is_renamed(trained, monkeypatch, capsys):
    held_out = next(each for each in trained.labels.boxes() if each.split == "test" and len(each.boxes))
    name, (x, y, *_) = held_out.boxes[0].name, held_out.boxes[0].xyxy
    boxes = [(name, held_out.boxes[0].xyxy, {"joint": (x + 1, y + 1), "tip": (x + 9, y + 9)})]
    trained.labels.write(held_out.video, {held_out.frame: boxes}, overwrite=True)
    card = trained.model().card.model_copy(update={"keypoints": {name: ["tip"]}})
    found = Boxes.of(boxes[0][1], card.classes.index(name), 0.9, keypoints=[[(x + 9, y + 7, VISIBLE)]])
    monkeypatch.setattr(ModelCard, "read", lambda folder: card)
    monkeypatch.setattr(
        "trocar.workflows.inference.loading._without_torch", lambda *_: lambda pictures, _: [found] * len(pictures)
    )
    trained.classes.rename(name, "renamed")
    result = trained.evaluate()
    assert {key: each.median_error for key, each in result.keypoints.per_point.items()} == {
        "joint": None,
        "tip": pytest.approx(2, abs=0.01),
    }
    print_evaluation(result)
    assert "2.0 px" in capsys.readouterr().out
