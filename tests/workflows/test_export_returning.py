"""An export means the same later, and in another project."""

import json
from dataclasses import replace

import numpy as np
import pytest
from clips import write_clip
from label_formats import BOX_FORMATS
from streams import NumberReader

from trocar import Project
from trocar.core.arrays import Size
from trocar.core.boxes import Boxes
from trocar.core.progress import silent
from trocar.formats.coco import CocoPicture, write_coco
from trocar.project.frames import boxed_by_split
from trocar.project.naming import picture_name
from trocar.project.store import Store
from trocar.workflows.inference.detect import Predictor, detect

CLASSES = ["hok", "hook", "clip"]
BOXES = Boxes.of([[10, 20, 40, 50], [50, 5, 90, 30]], [1, 2])


def box(project, *frames):
    pictures = [CocoPicture(picture_name(video, frame), Size(96, 64), BOXES) for video, frame in frames]
    write_coco(project.folder / "boxes.json", CLASSES, pictures, "")
    project.import_labels(project.folder / "boxes.json")


def sides(project):
    with Store(project.folder).reading() as db:
        boxed = boxed_by_split(db)
    return {(each.video.operation, each.frame, each.time, split) for split, group in boxed.items() for each in group}


@pytest.fixture(scope="module")
def videos(tmp_path_factory):
    folder, names = tmp_path_factory.mktemp("videos"), ("a1", "a2", "b", "video")
    return [write_clip(folder / f"{name}.mp4", range(999 * n, 999 * n + 20), 5) for n, name in enumerate(names)]


@pytest.fixture
def project(tmp_path, videos):
    """Case A has two videos, the second half of b is held out, and so is all of Case C."""
    project = Project(tmp_path / "project")
    project.add(*videos[:2], operation="Case A")
    project.add(videos[2])
    project.add(videos[3], operation="Case C", test=True)
    project.hold_out_block("b", 2)
    box(project, ("a1", 1), ("a2", 3), ("b", 0), ("b", 15), ("video", 2), ("video", 6), ("video", 10))
    return project


@pytest.mark.parametrize("name", BOX_FORMATS)
def test_operations_split_and_clock_come_back_with_the_pictures(project, tmp_path, name):
    fresh = Project(tmp_path / "fresh")
    fresh.import_labels(project.export_labels(tmp_path / "out", name).folder)
    assert sides(fresh) == sides(project)


@pytest.mark.parametrize("name", ["coco", "yolo", "tags"])
def test_they_come_back_to_videos_that_were_added_first(project, tmp_path, videos, name):
    fresh = Project(tmp_path / "fresh")
    fresh.add(*videos)
    notes = fresh.import_labels(project.export_labels(tmp_path / "out", name).folder).notes
    assert "held out, as in the export: Case C" in notes[-1]
    assert [(v.operation, v.split) for v in fresh.status().videos] == [
        (v.operation, v.split) for v in project.status().videos
    ]


def test_an_old_export_does_not_take_back_a_later_change_of_split(project, tmp_path):
    folder = project.export_labels(tmp_path / "out").folder
    project.hold_out("Case C", undo=True)
    project.hold_out("Case A")
    before = sides(project)
    assert "the export held out Case C" in " ".join(project.import_labels(folder).notes)
    assert sides(project) == before


def test_a_yolo_export_with_nothing_held_out_warns(project, tmp_path, caplog):
    project.export_labels(tmp_path / "first", "yolo")
    assert "val" not in caplog.text
    project.hold_out("Case C", "b", undo=True)
    project.export_labels(tmp_path / "second", "yolo")
    assert "`val` in data.yaml is the training set" in caplog.text


def results_of(export):
    """The truth, as the results of a perfect detector."""
    truth = json.loads((export / "annotations.json").read_text())["annotations"]
    (export.parent / "found.json").write_text(json.dumps([each | {"score": 0.9} for each in truth]))
    return export.parent / "found.json"


@pytest.mark.parametrize(
    "change",
    [
        lambda project: box(project, ("a1", 0)),
        lambda project: project.videos.remove("a1"),
        lambda project: project.classes.merge("hok", into="hook"),
        lambda project: project.add(write_clip(project.folder / "case9" / "video.mp4", range(30_000, 30_020))),
    ],
    ids=["another boxed frame", "a removed video", "a merged class", "a namesake"],
)
def test_predictions_on_an_export_score_the_same_after_a_change(project, tmp_path, change):
    found = results_of(project.export_labels(tmp_path / "out").folder)
    change(project)
    assert project.evaluate(predictions=found).scores.map50 == pytest.approx(1)
    assert project.evaluate(
        predictions=results_of(project.export_labels(tmp_path / "new").folder)
    ).scores.map50 == pytest.approx(1)


def detected(project, source, out, track=False):
    detector = NumberReader()
    detector.classes, detector.detect = (
        ["hook", "clip"],
        lambda pictures, _: [replace(BOXES, labels=BOXES.labels - 1)] * len(pictures),
    )
    return detect(Store(project.folder), Predictor(detector, None, track), [source], out, 25, "", silent).out


def test_detections_have_the_ids_of_the_export(project, tmp_path, videos):
    def boxes(file):
        return {
            (each["image_id"], each["category_id"], *each["bbox"])
            for each in json.loads(file.read_text())["annotations"]
        }

    export = project.export_labels(tmp_path / "out").folder
    assert boxes(detected(project, export / "images", tmp_path / "a.json")) == boxes(export / "annotations.json")
    assert len(boxes(detected(project, videos[3], tmp_path / "b.json")) & boxes(export / "annotations.json")) == 6


def test_trackeval_scores_a_mot_export_against_detect(project, tmp_path):
    trackeval = pytest.importorskip("trackeval")
    sequence = project.export_labels(tmp_path / "out", "mot").folder / "test" / "video"
    assert "frameRate=5\n" in (sequence / "seqinfo.ini").read_text()
    found = detected(project, sequence / "img1", tmp_path / "trackers" / "ours" / "data" / "video.txt", track=True)
    for file in (sequence / "gt" / "gt.txt", found):
        assert sorted(np.loadtxt(file, delimiter=",")[:, 0]) == [3, 3, 7, 7, 11, 11]
    folders = {"GT_FOLDER": str(sequence.parent), "TRACKERS_FOLDER": str(tmp_path / "trackers")}
    dataset = trackeval.datasets.MotChallenge2DBox({**folders, "SKIP_SPLIT_FOL": True, "SEQ_INFO": {"video": None}})
    data = dataset.get_preprocessed_seq_data(dataset.get_raw_seq_data("ours", "video"), "pedestrian")
    scores = trackeval.metrics.CLEAR().eval_sequence(data)
    assert (scores["CLR_TP"], scores["CLR_FP"], scores["CLR_FN"]) == (6, 0, 0)
