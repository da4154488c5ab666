import json
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

from trocar.core.arrays import Size
from trocar.core.boxes import NO_TRACK, Boxes
from trocar.core.errors import LabelError
from trocar.formats.coco import CocoPicture, write_coco
from trocar.formats.coco_ids import image_id
from trocar.formats.coco_results import read_predictions
from trocar.formats.reading import read_labels

CLASSES = ("grasper", "pinça/hook")
SIZE = Size(100, 50)
XYXY = [10, 20, 40, 60]


def box(**changes):
    return {"image_id": 1, "category_id": 1, "bbox": [10, 20, 30, 40], **changes}


def result(image_id=1, **changes):
    return box(image_id=image_id, score=0.5, **changes)


def coco(*annotations, names=("a.jpg",), **changes):
    return {
        "images": [{"id": n, "file_name": name, "width": 100, "height": 50} for n, name in enumerate(names, 1)],
        "categories": [{"id": n, "name": name} for n, name in enumerate(CLASSES, 1)],
        "annotations": annotations,
        **changes,
    }


class TestLabels:
    @pytest.mark.parametrize(
        ("annotations", "expected"),
        [
            ([], Boxes.of()),
            ([box(id=0)], Boxes.of(XYXY)),
            ([box(iscrowd=1, category_id=2, track_id=0)], Boxes.of(XYXY, 1, ignore=True, tracks=0)),
            ([box(ignore=1, object_id=3)], Boxes.of(XYXY, ignore=True, tracks=3)),
            ([box(iscrowd=1, segmentation={"counts": []})], Boxes.of(XYXY, ignore=True)),
            ([box(iscrowd=1, segmentation={"counts": []}, attributes={"occluded": False})], Boxes.of(XYXY)),
            ([box(score=1.0)], Boxes.of(XYXY)),
            ([box(score=0.7), box()], Boxes.of([XYXY, XYXY])),
        ],
    )
    def test_boxes(self, read, annotations, expected):
        labels = read("a.json", coco(*annotations))
        [picture] = labels.pictures
        assert (labels.classes, labels.declares_classes) == (CLASSES, True)
        assert (picture.target, picture.boxes, picture.size, picture.media) == ("a.jpg", expected, SIZE, None)
        assert any("as empty" in note for note in labels.notes) == (not annotations)

    @pytest.mark.parametrize(
        ("categories", "classes"),
        [
            ([(0, "hook", "hook"), (1, "bag", "bag")], ("hook", "bag")),
            ([(7, "hook", None), (1, "bag", None)], ("hook", "bag")),
            ([(0, "tools", "none"), (2, "hook", "tools"), (1, "bag", "tools")], ("hook", "bag")),
            ([(1, "bag", "none"), (2, "hook", "bag")], ("bag", "hook")),
            ([(0, "bag", ""), (2, "hook", ""), (1, "BAG", "")], ("bag", "hook")),
        ],
        ids=["from 0", "sparse", "unused parent", "used parent", "two spellings"],
    )
    def test_classes(self, read, categories, classes):
        records = [dict(zip(("id", "name", "supercategory"), category, strict=True)) for category in categories]
        labels = read("a.json", coco(box(), categories=records))
        assert labels.classes == classes
        assert labels.pictures[0].boxes.labels.tolist() == [classes.index("bag")]

    @pytest.mark.parametrize("folder", ["annotations", ".", "images", "train", "images/train", "annotations/data"])
    def test_pictures_are_found(self, write, read, folder):
        file = write(f"{folder}/case1/a.jpg")
        [picture] = read("annotations/instances_train.json", coco(names=["case1\\a.jpg"])).pictures
        assert (picture.target, picture.media) == ("case1/a.jpg", file)

    @pytest.mark.parametrize(
        ("content", "message"),
        [
            ("", "not readable JSON"),
            (json.dumps(coco(box()))[:-9], "not readable JSON.*line 1"),
            pytest.param("[" * 100_000, "not readable JSON", id="bottomless"),
            ({"images": [], "categories": []}, "annotations: Field required"),
            (coco(box(), box(bbox=[1, float("nan"), 5, 5])), r"annotations\[1\]\.bbox\[1\]: .*finite"),
            (coco(box(bbox=[9, 9, -5, 5])), r"annotations\[0\]\.bbox\[2\]"),
            (coco(box(bbox=[0.1, 0.2, 0.9, 0.5])), "fractions"),
            (coco(box(image_id=9)), "unknown image_id 9"),
            (coco(box(category_id=0)), "unknown category_id 0"),
            (coco(images=[{"id": 1, "file_name": name} for name in "ab"]), "2 images have the id 1"),
            (coco(names=["a.jpg", "a.jpg"]), "labelled twice"),
            ([result()], "trocar evaluate --predictions"),
            (coco(result()), "trocar evaluate --predictions"),
        ],
    )
    def test_faults_are_named(self, read, content, message):
        with pytest.raises(LabelError, match=message):
            read("a.json", content)


class TestPredictions:
    NAMES = ("images/x/a.b.jpg", None, "images/x/000700.jpg", "images/x/c.jpg", "images/y/c.jpg")

    @pytest.mark.parametrize(
        ("results", "counts"),
        [
            ([], [0, 0, 0, 0, 0]),
            ([result("a.b"), result(700)], [1, 0, 1, 0, 0]),
            ([result("a.b.png"), result("D:\\test\\y\\c.jpg")], [1, 0, 0, 0, 1]),
            ([result(1, file_name="000700.jpg")], [0, 0, 1, 0, 0]),
            ([result("a.b"), result("not scored")], [1, 0, 0, 0, 0]),
        ],
    )
    def test_a_results_list(self, write, results, counts):
        found = read_predictions(write("r.json", results), self.NAMES, CLASSES)
        assert found == [Boxes.of([XYXY] * count, scores=0.5) for count in counts]

    def test_a_results_list_with_an_exports_ids(self, write, caplog):
        results = [result(image_id("v", 25)), result(image_id("not scored", 25))]
        found = read_predictions(write("r.json", results), ["v_000000.jpg", "v_000025.jpg"], CLASSES)
        assert found == [Boxes.of(), Boxes.of(XYXY, scores=0.5)]
        assert "no box on 1 held-out picture, such as v_000000.jpg" in caplog.text

    def test_a_whole_file_goes_by_names(self, write, caplog):
        categories = [{"id": 1, "name": "Pinça/Hook"}, {"id": 2, "name": "swab"}]
        content = coco(result(1), result(3), result(3, category_id=2), names=["z.jpg", "b.jpg", "a.jpg"])
        found = read_predictions(write("r.json", content | {"categories": categories}), ["a.jpg", "b.jpg"], CLASSES)
        assert found == [Boxes.of(XYXY, 1, 0.5), Boxes.of()]
        assert "swab" in caplog.text

    @pytest.mark.parametrize(
        ("content", "message"),
        [
            ("", "not readable JSON"),
            ([result(0)], "unknown image_id 0"),
            ([result(1), result(2)], "unknown image_id 1"),
            ([result("a.b"), result("d"), result("e")], "unknown image_id 'd'"),
            ([result("a.b", category_id=0)], "unknown category_id 0"),
            ([result("c")], "c could be images/x/c.jpg or images/y/c.jpg"),
            ([result("p/a.b.jpg"), result("q/a.b.jpg")], "both p/a.b.jpg and q/a.b.jpg"),
            ([box()], "without a score"),
            (coco(box()), "without a score"),
            (coco(names=["a.b.jpg"]), "lacks 3 of the pictures"),
            (coco(categories=[{"id": 1, "name": "person"}]), "none of the classes"),
        ],
    )
    def test_faults_are_named(self, write, content, message):
        with pytest.raises(LabelError, match=message):
            read_predictions(write("r.json", content), self.NAMES, CLASSES)


@st.composite
def boxes(draw):
    def column(values):
        return draw(st.lists(values, min_size=count, max_size=count))

    count = draw(st.integers(0, 4))
    starts = np.reshape(column(st.tuples(*[st.integers(-80, 800)] * 2)), (-1, 2))
    sides = np.reshape(column(st.tuples(*[st.integers(100, 800)] * 2)), (-1, 2))
    return Boxes.of(
        np.hstack([starts, starts + sides]) / 8,
        column(st.integers(0, 1)),
        column(st.floats(0, 1)),
        column(st.booleans()),
        column(st.integers(NO_TRACK, 3)),
    )


class TestWriting:
    @settings(
        derandomize=True, max_examples=30, deadline=None, suppress_health_check=[HealthCheck.function_scoped_fixture]
    )
    @given(st.lists(boxes(), max_size=3))
    def test_round_trips(self, tmp_path, frames):
        path, names = tmp_path / "a.json", [f"case{n}_000001.jpg" for n in range(len(frames))]
        pictures = [CocoPicture(names[n], SIZE, frame, id=image_id(f"case{n}", 1)) for n, frame in enumerate(frames)]
        path.unlink(missing_ok=True)
        write_coco(path, CLASSES, iter(pictures), "labels")
        [labels] = read_labels([path])
        assert labels.classes == CLASSES
        assert [(p.target, p.size, p.boxes) for p in labels.pictures] == [
            (p.file_name, SIZE, replace(p.boxes, scores=np.ones(len(p.boxes)))) for p in pictures
        ]

        write_coco(path, CLASSES, pictures, "detections", scores=True)
        assert read_predictions(path, names, CLASSES) == frames
        path.write_text(json.dumps(json.loads(path.read_text())["annotations"]))
        assert read_predictions(path, names, CLASSES) == frames

    def test_pycocotools_scores_the_truth_against_itself_as_perfect(self, tmp_path):
        pictures = [
            CocoPicture("a.jpg", SIZE, Boxes.of([XYXY, [0, 0, 9, 9]], [0, 1]), {"frame": np.int64(25), "id": 0}),
            CocoPicture("empty.jpg", SIZE, Boxes.of()),
        ]
        write_coco(tmp_path / "a.json", CLASSES, pictures, "labels")
        truth = COCO(tmp_path / "a.json")
        assert truth.imgs[1] == {"id": 1, "file_name": "a.jpg", "width": 100, "height": 50, "frame": 25}
        assert (list(truth.imgs), truth.anns[1]) == ([1, 2], box(id=1, area=1200, iscrowd=0))

        scoring = COCOeval(truth, truth.loadRes([item | {"score": 1} for item in truth.anns.values()]), "bbox")
        scoring.evaluate()
        scoring.accumulate()
        scoring.summarize()
        assert scoring.stats[0] == pytest.approx(1)

    def test_a_file_in_the_way_is_named(self, write):
        with pytest.raises(LabelError, match=r"Cannot write .*taken"):
            write_coco(write("taken") / "a.json", CLASSES, [], "labels")


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        ({"attributes": {"rotation": 60.0}}, Boxes.of([55.67, 22.859, 104.33, 97.141])),
        ({"rotation": 90}, Boxes.of([75, 20, 85, 100])),
        ({"attributes": {"rotation": 0, "track_id": 4, "keyframe": True}}, Boxes.of([40, 55, 120, 65], tracks=4)),
        ({"instance_id": "4", "attributes": []}, Boxes.of([40, 55, 120, 65], tracks=4)),
        ({"attributes": {"track": "", "ignored": True}}, Boxes.of([40, 55, 120, 65], ignore=True)),
    ],
)
def test_what_other_tools_add_to_a_box_counts(read, changes, expected):
    assert read("a.json", coco(box(bbox=[40, 55, 80, 10], **changes))).pictures[0].boxes == expected


@pytest.mark.parametrize(
    ("step", "changes", "empty", "pictures"),
    [
        (25, {}, None, 8),
        (25, {}, False, 1),
        (25, {"info": {"contributor": "Label Studio"}}, None, 1),
        (1, {}, None, 1),
        (1, {}, True, 8),
        (1, {"info": {"description": "Labels exported by Trocar"}}, None, 8),
    ],
)
def test_a_list_of_every_frame_does_not_say_that_they_are_empty(read, step, changes, empty, pictures):
    content = coco(box(), names=[f"v_{n * step}.jpg" for n in range(8)], **changes)
    assert len(read("a.json", content, empty=empty).pictures) == pictures
