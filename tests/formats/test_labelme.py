import pytest

from trocar.core.boxes import Boxes
from trocar.core.errors import LabelError
from trocar.formats.reading import read_labels

XYXY = [40, 50, 100, 90]


def shape(kind="rectangle", points=((40, 50), (100, 90)), **more):
    return {"label": "hook", "points": points, "group_id": None, "shape_type": kind, "flags": {}} | more


def annotation(*shapes, **more):
    facts = {"imagePath": "v_25.jpg", "imageData": None, "imageHeight": 120, "imageWidth": 160}
    return {"version": "5.5.0", "flags": {}, "shapes": shapes} | facts | more


@pytest.mark.parametrize(
    ("shapes", "expected"),
    [
        ([shape()], Boxes.of(XYXY)),
        ([shape(points=[(100, 50), (40, 90)])], Boxes.of(XYXY)),
        ([shape(points=[(40, 50), (100, 50), (100, 90), (40, 90)], score=None, difficult=False)], Boxes.of(XYXY)),
        ([shape("rotation", [(40, 60), (90, 50), (100, 80), (50, 90)], direction=6.1)], Boxes.of(XYXY)),
        ([shape(None, [(40, 60), (100, 50), (50, 90)])], Boxes.of(XYXY)),
        ([shape("circle", [(50, 50), (53, 54)])], Boxes.of([45, 45, 55, 55])),
        ([shape("mask", [(40, 50), (99, 89)])], Boxes.of(XYXY)),
        ([shape(group_id=4, difficult=True)], Boxes.of(XYXY, ignore=True, tracks=4)),
        (
            [shape("polygon", [(40, 50), (45, 55)], group_id=1), shape("polygon", [(95, 85), (100, 90)], group_id=1)],
            Boxes.of(XYXY, tracks=1),
        ),
        ([shape(group_id=1), shape(group_id=1), shape("point", [(1, 1)])], Boxes.of([XYXY] * 2)),
    ],
    ids=["box", "drawn backwards", "four corners", "turned", "polygon", "circle", "mask", "track", "parts", "group"],
)
def test_shapes(read, shapes, expected):
    [picture] = read("v_25.json", annotation(*shapes)).pictures
    assert (picture.target, picture.boxes, picture.size) == ("v_25.jpg", expected, (160, 120))


@pytest.mark.parametrize(
    ("more", "pictures"),
    [({}, 0), ({"flags": None}, 0), ({"checked": True}, 1), ({"flags": {"No instruments": True}}, 1)],
)
def test_a_file_without_shapes_is_empty_only_if_it_says_so(read, more, pictures):
    assert len(read("v_25.json", annotation(**more)).pictures) == pictures


def test_shapes_without_an_area_are_noted_and_make_no_empty_picture(read):
    labels = read("v_25.json", annotation(shape("line"), checked=True))
    assert (labels.pictures, labels.classes) == ([], ())
    assert "skipped 1 shape of type line" in labels.notes[0]


def test_flags_are_noted(read):
    assert "skipped the flags of 1 picture" in read("v_25.json", annotation(shape(), flags={"smoke": True})).notes[0]


def test_the_picture_is_found_by_a_windows_path(write, picture, tmp_path):
    file = picture("shots/v_25.jpg")
    write("json/v_25.json", annotation(shape(), imagePath="..\\shots\\v_25.jpg"))
    [labels] = read_labels([tmp_path / "json"])
    assert labels.pictures[0].media.resolve() == file


def test_a_fault_is_named_by_its_place(read):
    with pytest.raises(LabelError, match=r"v_25\.json, shapes\[0\]\.points"):
        read("v_25.json", annotation(shape(points=[])))
