"""Labels and detections on their way through CVAT, which is played here by its documented rules."""

import json
from typing import get_args
from xml.etree import ElementTree

import pytest
from clips import write_clip
from project.projects import BOX, OTHER_BOX

from trocar import Detection, Project, TrocarError
from trocar.core.choices import LabelFormat
from trocar.workflows.export.labels import LABEL_FORMATS

BUILT_IN = {"occluded", "outside", "keyframe", "track_id", "rotation"}


def through_cvat(file, out, labels):
    """Upload to a task that has these labels, and export. A track goes on from a keyframe until it is outside."""
    root = ElementTree.parse(file).getroot()
    known = {label["name"]: {each["name"] for each in label["attributes"]} - BUILT_IN for label in labels}
    for owner in root.iterfind(".//*[@label]"):
        kept = known[owner.get("label")]
        for shape in list(owner.iter("box")):
            shape[:] = [each for each in shape if each.get("name") in kept]
    meta = root.find("meta")
    meta[:] = [meta.find("task")]
    for track in root.iterfind("track"):
        keys, last = {int(box.get("frame")): box for box in track if box.get("keyframe") == "1"}, None
        for frame in range(int(meta.findtext("task/size"))):
            last = keys.get(frame, last)
            if frame not in keys and last is not None and last.get("outside") == "0":
                ElementTree.SubElement(track, "box", last.attrib, frame=str(frame), keyframe="0")
    ElementTree.ElementTree(root).write(out)
    return out


def rows(project):
    return {frame.frame: list(frame.boxes) for frame in project.labels.boxes()}


@pytest.mark.parametrize(("label_format", "file"), [("cvat", "annotations.xml"), ("cvat-video", "v.xml")])
def test_labels_come_back_with_their_tracks(tmp_path, label_format, file):
    projects = [Project(tmp_path / name) for name in "ab"]
    for project in projects:
        project.add(write_clip(tmp_path / "v.mp4", 10))
    hook, bag = Detection("hook", 1, tuple(BOX), 4), Detection("bag", 1, tuple(OTHER_BOX), 7, ignore=True)
    labels = {1: [hook], 2: [hook, bag], 5: [hook], 9: [bag]}
    projects[0].labels.write("v", labels | {7: []})
    folder = projects[0].export_labels(tmp_path / "out", label_format).folder
    task_labels = json.loads((folder / "cvat-labels.json").read_text())
    projects[1].import_labels(through_cvat(folder / "train" / file, tmp_path / "back.xml", task_labels))
    assert rows(projects[1]) == labels | ({7: []} if label_format == "cvat" else {})


def test_detections_are_labels_only_once_they_have_been_through_cvat(trained, tmp_path):
    trained.add(write_clip(tmp_path / "v.mp4", 3))
    file = trained.detect("v", out=tmp_path / "found.xml", min_score=0).out
    with pytest.raises(TrocarError, match="holds a detector's results"):
        trained.import_labels(file)
    labels = [{"name": name, "attributes": [{"name": "score"}]} for name in trained.status().classes]
    result = trained.import_labels(through_cvat(file, tmp_path / "back.xml", labels))
    assert (result.videos, result.boxed_frames) == (["v"], 3)
    assert any("came from a model" in note for note in result.notes)
    assert {box.score for frame in trained.labels.boxes("v") for box in frame.boxes} == {1}


def test_the_command_line_offers_every_format_that_is_written():
    assert set(get_args(LabelFormat)) == set(LABEL_FORMATS)
