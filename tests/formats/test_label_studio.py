import json

import pytest

from trocar.core.boxes import Boxes
from trocar.core.errors import LabelError

RECTANGLE = {"x": 10, "y": 20, "width": 30, "height": 10}


def shape(kind="rectanglelabels", **value):
    return {"type": kind, "original_width": 100, "original_height": 50, "value": {kind: ["hook"], **value}}


def task(*results, url="/data/upload/1/0a1b2c3d-v1_000025.jpg", **flags):
    return {"data": {"media": url}, "annotations": [{"result": results, **flags}], "predictions": [{"result": [1]}]}


def video(*keys, rate=24):
    sequence = [
        {**RECTANGLE, "frame": frame, "time": rate and frame / rate, "enabled": enabled, "x": x}
        for frame, enabled, x in keys
    ]
    return [task({"type": "videorectangle", "value": {"labels": ["hook"], "sequence": sequence}}, url="v1.mp4")]


@pytest.mark.parametrize(
    ("results", "expected"),
    [
        ([], Boxes.of()),
        ([shape(**RECTANGLE)], Boxes.of([10, 10, 40, 15])),
        ([shape(**RECTANGLE, rotation=90)], Boxes.of([5, 10, 10, 40])),
        ([shape("polygonlabels", points=[[10, 20], [50, 40], [20, 80]])], Boxes.of([10, 10, 50, 40])),
        ([shape("rectangle", **RECTANGLE), shape("labels", **RECTANGLE), shape("choices")], Boxes.of([10, 10, 40, 15])),
    ],
    ids=["empty", "percent", "turned about its corner", "polygon", "labels apart"],
)
def test_pictures(read, results, expected):
    [picture] = read("a.json", [task(*results)]).pictures
    assert (picture.target, picture.boxes) == ("v1_000025.jpg", expected)


@pytest.mark.parametrize(
    "unlabelled",
    [{**task(), "annotations": []}, task(was_cancelled=True), task(shape("choices")), task(shape("brushlabels"))],
)
def test_tasks_without_submitted_boxes_are_not_empty(read, unlabelled):
    labels = read("a.json", [unlabelled])
    assert labels.pictures == []
    assert "1 task without submitted boxes" in labels.notes[0]


@pytest.mark.parametrize(("first_is_truth", "boxes"), [(False, 0), (True, 1)])
def test_annotations_are_alternatives(read, first_is_truth, boxes):
    both = task(shape(**RECTANGLE), ground_truth=first_is_truth)
    both["annotations"].append({"result": []})
    assert len(read("a.json", [both]).pictures[0].boxes) == boxes


@pytest.mark.parametrize(
    ("url", "target"),
    [("/data/local-files/?d=case%202/a_1.png", "case 2/a_1.png"), ("s3://bucket/or/a_1.JPG?key=b.png", "or/a_1.JPG")],
)
def test_the_url_names_the_picture(read, url, target):
    assert read("a.json", [task(url=url)]).pictures[0].target == target


def test_a_video_submitted_without_regions_has_no_instruments(read, placed):
    labels = placed(read("a.json", [task(url="v2.mp4"), *video((1, False, 10))]), 3)
    assert [(each.video, each.tags.tolist()) for each in labels.videos] == [("v2", [[0]] * 3)]


def test_two_uploads_of_videos_of_one_name_are_refused(read):
    tasks = [{"data": {"video": f"/data/upload/1/{n * 8}-video.mp4"}, "annotations": [{"result": []}]} for n in "ab"]
    with pytest.raises(LabelError, match="2 tasks on a video called video"):
        read("a.json", json.dumps(tasks))


def test_frames_go_through_time(read, placed):
    labels = placed(read("a.json", video((121, False, 10))), 300, fps=30)
    assert [picture.target for picture in labels.pictures] == [("v1", 150)]
    assert "counts 24 frames a second and v1 has 30" in labels.notes[-1]


@pytest.mark.parametrize(
    ("keys", "lefts"),
    [
        ([(1, True, 10), (3, False, 30)], {0: 10, 1: 20, 2: 30}),
        ([(5, True, 50), (2, False, 10)], {1: 10, 4: 50, 5: 50}),
        ([(9, True, 10)], {}),
    ],
    ids=["interpolated", "a gap, then to the end", "after the end"],
)
def test_tracks(read, placed, keys, lefts):
    pictures = placed(read("a.json", video(*keys, rate=25)), 6).pictures
    assert {each.target.frame: each.boxes for each in pictures} == {
        frame: Boxes.of([left, 10, left + 30, 15], tracks=1) for frame, left in lefts.items()
    }


@pytest.mark.parametrize(
    ("tasks", "message"),
    [
        ([task(url="a.pdf")], "task 1: its data names no picture"),
        ([task(shape(x=1))], "task 1, y: Field required"),
        ([task(shape(**RECTANGLE, rectanglelabels=[]))], "has no label"),
        ([task({**shape(**RECTANGLE), "image_rotation": 90})], "turned in the editor"),
        (video((1, True, 10), rate=None), "nothing gives the rate"),
    ],
)
def test_faults_are_named(read, tasks, message):
    with pytest.raises(LabelError, match=message):
        read("a.json", tasks)
