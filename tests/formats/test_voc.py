import pytest

from trocar.core.arrays import Size
from trocar.core.boxes import Boxes
from trocar.core.errors import LabelError
from trocar.formats.reading import read_labels

CVATS = "<attributes>{}</attributes>".format(
    "".join(
        f"<attribute><name>{k}</name><value>{v}</value></attribute>" for k, v in (("rotation", 90), ("track_id", 4))
    )
)
ROLABELIMGS = "<robndbox><cx>30</cx><cy>25</cy><w>40</w><h>10</h><angle>1.570796</angle></robndbox>"


def voc(*objects, filename="a.jpg", size=(100, 50)):
    head = f"<filename>{filename}</filename><size><width>{size[0]}</width><height>{size[1]}</height></size>"
    return "\n".join(["<annotation>", head, *objects, "</annotation>"])


def item(corners=(11, 11, 20, 20), name="hook", extra=""):
    box = "".join(f"<{tag}>{x}</{tag}>" for tag, x in zip(("xmin", "ymin", "xmax", "ymax"), corners, strict=False))
    return f"<object><name>{name}</name>{extra}<bndbox>{box}</bndbox></object>"


@pytest.mark.parametrize(
    ("objects", "expected"),
    [
        ([], Boxes.of()),
        ([item((1, 1, 100, 50))], Boxes.of([0, 0, 100, 50])),
        ([item((1.5, 2.25, 9.5, 9))], Boxes.of([0.5, 1.25, 9.5, 9])),
        ([item((0, -3, 120, 50))], Boxes.of([-1, -4, 120, 50])),
        ([item((5, 5, 5, 5))], Boxes.of([4, 4, 5, 5])),
        ([item(extra="<difficult>1</difficult>")], Boxes.of([10, 10, 20, 20], ignore=True)),
        ([item(extra=item((1, 1, 5, 5), "tip").replace("object", "part"))], Boxes.of([10, 10, 20, 20])),
        ([item((11, 21, 50, 30), extra=CVATS)], Boxes.of([25, 5, 35, 45], tracks=4)),
        ([item(extra=ROLABELIMGS)], Boxes.of([25, 5, 35, 45])),
    ],
    ids=["empty", "whole picture", "decimals", "overhang", "one pixel", "difficult", "part", "CVAT", "roLabelImg"],
)
def test_boxes(read, objects, expected):
    [picture] = read("a.xml", voc(*objects)).pictures
    assert (picture.target, picture.boxes, picture.size, picture.media) == ("a.jpg", expected, Size(100, 50), None)


def test_a_size_of_zero_is_no_size(read):
    assert read("a.xml", voc(size=(0, 0))).pictures[0].size is None


def test_the_declared_encoding_holds(read):
    text = '<?xml version="1.0" encoding="{0}"?><!-- <b> -->' + voc(item(name="pinça"))
    for encoding in ("utf-16", "iso-8859-1"):
        assert read("a.xml", text.format(encoding).encode(encoding)).classes == ("pinça",)


def test_a_folder_is_one_set_with_sorted_merged_classes(write, tmp_path):
    write("x/a.xml", voc(item(name="SpecimenBag"), item(name="hook")))
    write("x/b.xml", voc(item(name="specimen_bag"), filename="b.jpg"))
    write("y/a.xml", voc())
    first, second = read_labels([tmp_path])
    assert (first.path, first.classes, first.declares_classes) == (tmp_path / "x", ("hook", "SpecimenBag"), False)
    assert [picture.boxes.labels.tolist() for picture in first.pictures] == [[1, 0], [1]]
    assert len(second.pictures) == 1


@pytest.mark.parametrize(
    ("xml", "filename", "pictures", "target", "noted"),
    [
        ("a.xml", "", [], "a.jpg", False),
        ("a.xml", "C:\\frames\\a.png", [], "a.png", False),
        ("a.png.xml", "a.png", [], "a.png", False),
        ("a.xml", "a.jpg", ["Annotations/a.jpg", "JPEGImages/a.jpg"], "a.jpg", False),
        ("a.xml", "a.jpg", ["JPEGImages/a.jpg"], "a.jpg", False),
        ("a.xml", "a.jpg", ["images/a.PNG"], "a.PNG", False),
        ("a.xml", "old.jpg", [], "a.jpg", True),
        ("a.xml", "old.jpg", ["images/a.jpg", "images/old.jpg"], "a.jpg", True),
        ("0001.xml", "a.jpg", ["images/a.jpg"], "a.jpg", False),
    ],
)
def test_which_picture_is_meant(write, read, xml, filename, pictures, target, noted):
    files = [write(name) for name in pictures]
    labels = read(f"Annotations/{xml}", voc(filename=filename))
    assert (labels.pictures[0].target, labels.pictures[0].media) == (target, files[0] if files else None)
    assert any("own name holds" in note for note in labels.notes) == noted


def test_two_files_for_one_picture_are_refused(write, tmp_path):
    write("a.jpg")
    write("a.xml", voc())
    write("a - Copy.xml", voc(item()))
    with pytest.raises(LabelError, match=r"a\.jpg is labelled twice"):
        read_labels([tmp_path])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "not readable XML"),
        (voc(item())[:-20], "not readable XML.*line 3"),
        (voc(item(), item((1, "nan", 5, 5))), "line 4: ymin is 'nan'"),
        (voc(item(("1,5", 1, 5, 5))), "line 3: xmin is '1,5'"),
        (voc(item((30, 1, 5, 5))), "line 3: the box has a negative size"),
        (voc(item((1, 1, 5))), "line 3: the object has no <bndbox/ymax>"),
        (voc(item(name=" ")), "line 3: the object has no <name>"),
        (voc(item((0.1, 0.2, 0.5, 0.9))), "fractions"),
        ('<!DOCTYPE annotation [<!ENTITY e "hook">]>' + voc(item(name="&e;")), "EntitiesForbidden"),
    ],
)
def test_faults_are_named(read, text, message):
    with pytest.raises(LabelError, match=message):
        read("a.xml", text)
