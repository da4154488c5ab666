"""Keypoints in every format that has them."""

import json
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory

import numpy as np
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from knowing import boxed
from project.projects import named_points

from trocar.core.arrays import Size
from trocar.core.boxes import Boxes
from trocar.core.errors import LabelError
from trocar.core.keypoints import HIDDEN, NO_POINT, VISIBLE, KeypointSchema
from trocar.core.timed import in_pixels
from trocar.formats.cvat_writing import write_video
from trocar.formats.exported import ExportedPicture
from trocar.formats.reading import read_labels
from trocar.formats.writing import WRITERS

SIZE = Size(100, 50)
CLASSES = ["hook", "bag", "grasper"]
SCHEMA = KeypointSchema((("tip",), (), ('left "jaw"', "tip", "right <jaw>")))

point = st.just(NO_POINT) | st.tuples(st.integers(1, 100), st.integers(1, 50), st.sampled_from([HIDDEN, VISIBLE]))
box = st.tuples(st.integers(0, 2), st.tuples(point, point, point))


def points_in(labels):
    boxes = (in_pixels(each.boxes, SIZE) if each.in_fractions else each.boxes for each in labels.pictures)
    return [named_points(each, labels.keypoints) for each in boxes]


@pytest.mark.parametrize("name", ["coco", "yolo-pose", "cvat", "cvat-video"])
@settings(derandomize=True, max_examples=15, deadline=None, database=None, phases=[Phase.generate])
@given(frames=st.lists(st.lists(box, min_size=1, max_size=3), min_size=1, max_size=3))
def test_points_come_back_on_their_own_boxes_even_where_those_overlap(name, frames):
    written = []
    for rows in frames:
        labels, points = map(np.array, zip(*rows, strict=True))
        points = np.where(SCHEMA.mask[labels, :, None], points, NO_POINT)
        corners = [[10 + n, 10, 40, 40] for n in range(len(rows))]
        written.append(Boxes.of(corners, labels, tracks=range(len(rows)), keypoints=points))
    with TemporaryDirectory() as scratch:
        if name == "cvat-video":
            by_frame = dict(enumerate(written))
            write_video(Path(scratch, "v.xml"), CLASSES, "v.mp4", SIZE, 9, by_frame, by_model=False, keypoints=SCHEMA)
        else:
            pictures = [
                ExportedPicture(n + 1, "train", PurePosixPath(f"v_{n}.jpg"), SIZE, boxed(each, 3), "v", n, "v")
                for n, each in enumerate(written)
            ]
            WRITERS[name].write(Path(scratch), CLASSES, pictures, SCHEMA)
        [labels] = read_labels([Path(scratch)])
    assert list(labels.classes) == CLASSES
    for ours, picture, theirs in zip(written, labels.pictures, points_in(labels), strict=True):
        assert [theirs[row] for row in picture.boxes.xyxy[:, 0].argsort()] == named_points(ours, SCHEMA)


def test_cvat_gets_a_label_for_each_point_and_skeleton(tmp_path):
    WRITERS["cvat"].write(tmp_path, CLASSES, [], SCHEMA)
    labels = {each["name"]: each for each in json.loads((tmp_path / "cvat-labels.json").read_text())}
    assert (labels["tip"]["type"], labels["grasper skeleton"]["type"]) == ("points", "skeleton")
    assert tuple(each["name"] for each in labels["grasper skeleton"]["sublabels"]) == SCHEMA.by_class[2]
    assert 'data-label-name="right &lt;jaw&gt;"' in labels["grasper skeleton"]["svg"]


class TestYolo:
    @pytest.fixture
    def pose(self, write):
        def read(settings, numbers):
            write("labels/v_1.txt", f"0 0.3 0.5 0.4 0.4 {numbers}\n")
            return read_labels([write("data.yaml", f"names: [hook]\n{settings}")])[0]

        return read

    @pytest.mark.parametrize(
        ("settings", "numbers", "expected"),
        [
            ("kpt_shape: [2, 3]", "0.2 0.4 2.000000 0.1 0.2 0", {"point_1": (20, 20, VISIBLE)}),
            ("kpt_shape: [3, 2]", "0 0 0.2 0.4 -1 -1", {"point_2": (20, 20, VISIBLE)}),
            ("kpt_shape: [2, 3]\nkpt_names: {0: [tip]}", "0.2 0.4 1 0 0 0", {"tip": (20, 20, HIDDEN)}),
            ("kpt_shape: [1, 3]\nkpt_names: [tip]", "0.2 0.4 2", {"tip": (20, 20, VISIBLE)}),
            ("kpt_shape: [1, 3]", "", {}),
        ],
    )
    def test_rows(self, pose, settings, numbers, expected):
        assert points_in(pose(settings, numbers)) == [[expected]]

    def test_unnamed_points_swap_as_the_file_says(self, pose):
        assert pose("kpt_shape: [3, 2]\nflip_idx: [2, 1, 0]", "").keypoints.mirror.tolist() == [2, 1, 0]

    @pytest.mark.parametrize(("numbers", "message"), [("0.2 0.4", "line 1: .* asks for 1×3"), ("20 20 2", "in pixels")])
    def test_faults_are_named(self, pose, numbers, message):
        with pytest.raises(LabelError, match=message):
            pose("kpt_shape: [1, 3]", numbers)


class TestCvat:
    BOXES = (
        '<box label="hook" xtl="10" ytl="10" xbr="40" ybr="40"/><box label="hook" xtl="30" ytl="10" xbr="70" ybr="40"/>'
    )
    SKELETON = """<skeleton label="grasper"><points label="1" outside="0" occluded="1" points="20,20"/>
        <points label="2" outside="1" occluded="0" points="90,45"/><points label="3" points="28,30"/></skeleton>"""
    POINTS = {"point_1": (20, 20, HIDDEN), "point_3": (28, 30, VISIBLE)}  # noqa: RUF012

    @pytest.fixture
    def image(self, read):
        meta = "<meta><task><labels><label><name>tip</name><type>any</type></label></labels></task></meta>"
        return lambda body: read(
            "a.xml", f'<annotations>{meta * ("tip" in body)}<image name="v_1.png">{body}</image></annotations>'
        )

    def test_a_point_goes_to_the_box_that_it_is_on_or_just_beside(self, image):
        labels = image(self.BOXES + '<points label="tip" points="8,20"/><points label="tip" points="60,20"/>')
        assert labels.classes == ("hook",)
        assert points_in(labels) == [[{"tip": (8, 20, VISIBLE)}, {"tip": (60, 20, VISIBLE)}]]

    @pytest.mark.parametrize("place", ["35,20", "95,45"], ids=["on both", "on neither"])
    def test_a_point_is_never_given_to_a_box_by_guessing(self, image, place):
        labels = image(self.BOXES + f'<points label="tip" points="{place}"/>')
        assert points_in(labels) == [[{}, {}]]
        assert any("skipped 1 shape of points" in note for note in labels.notes)

    def test_points_alone_do_not_make_a_picture_empty(self, image):
        assert image('<points label="tip" points="8,20"/><tag label="no instruments"/>').pictures == []

    def test_a_skeleton_joins_its_box_or_in_a_file_without_boxes_gets_one(self, image):
        assert points_in(image(self.BOXES + self.SKELETON)) == [[self.POINTS, {}]]
        alone = image(self.SKELETON)
        assert (alone.classes, points_in(alone)) == (("grasper",), [[self.POINTS]])
        assert alone.pictures[0].boxes.xyxy.tolist() == [[15, 15, 33, 35]]


def test_labelme_points_go_to_the_box_of_their_group(read):
    shapes = [
        {"label": "hook", "shape_type": "rectangle", "points": [[10, 10], [40, 40]], "group_id": 1},
        {"label": "hook", "shape_type": "rectangle", "points": [[12, 10], [40, 40]], "group_id": 2},
        {"label": "tip", "shape_type": "point", "points": [[20, 21]], "group_id": 2},
    ]
    labels = read("v_1.json", {"imagePath": "v_1.png", "shapes": shapes})
    assert (labels.classes, points_in(labels)) == (("hook",), [[{}, {"tip": (20, 21, VISIBLE)}]])


def test_label_studio_points_go_to_their_parent(read):
    def result(kind, label, **more):
        value = {"x": 20, "y": 40, "width": 30, "height": 30, kind: [label]}
        return {"type": kind, "value": value, "original_width": 100, "original_height": 50} | more

    results = [result("rectanglelabels", "hook", id=n) for n in "ab"] + [result("keypointlabels", "tip", parentID="b")]
    labels = read("a.json", [{"data": {"image": "v_1.png"}, "annotations": [{"result": results}]}])
    assert (labels.classes, points_in(labels)) == (("hook",), [[{}, {"tip": (20, 20, VISIBLE)}]])
