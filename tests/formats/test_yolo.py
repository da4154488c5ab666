import pytest

from trocar.core.arrays import Size
from trocar.core.boxes import Boxes
from trocar.core.errors import LabelError
from trocar.core.timed import in_pixels
from trocar.formats.reading import read_labels

ROW = "1 0.5 0.5 0.2 0.4\n"
BOX = Boxes.of([40, 15, 60, 35], 1)
NAMES = "names: [grasper, hook]"


def pixels(picture):
    return in_pixels(picture.boxes, Size(100, 50))


@pytest.fixture
def read_set(write, picture, tmp_path):
    def read_folder(rows, settings=NAMES):
        write("data.yaml", settings)
        picture("images/train/v1_5.jpg")
        write("labels/train/v1_5.txt", rows)
        [labels] = read_labels([tmp_path])
        return labels

    return read_folder


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        ("", Boxes.of()),
        (ROW, BOX),
        ("\ufeff\r\n1.0\t0,5 0,5  2e-1 .4\r\n", BOX),
        (ROW * 2, BOX),
        (ROW + "0 0.1 0.2 0.5 0.2 0.3 0.8", Boxes.join([BOX, Boxes.of([10, 10, 50, 40])])),
        ("0 0.92 0.5 0.2 0.4", Boxes.of([82, 15, 102, 35])),
        (ROW.strip() + " 4", Boxes.of([40, 15, 60, 35], 1, tracks=4)),
    ],
    ids=["empty", "box", "as saved elsewhere", "repeated", "box and polygon", "overhang", "track"],
)
def test_rows(read_set, rows, expected):
    [picture] = read_set(rows).pictures
    assert (picture.target, pixels(picture)) == ("v1_5.jpg", expected)


def test_keypoints_are_not_a_polygon(read_set):
    assert (
        pixels(read_set(ROW.strip() + " 0 0 1 1", NAMES + "\nkpt_shape: [2, 2]").pictures[0]).xyxy.tolist()
        == BOX.xyxy.tolist()
    )


def test_a_box_outside_is_reported_by_line(read_set):
    assert "v1_5.txt, line 2: the box lies outside" in read_set(ROW + "0 1.5 0.5 0.2 0.2").notes[0]


def test_names_keep_their_order_and_stay_text(read_set):
    assert read_set(ROW, "nc: 3\nnames:\n  1: no\n  0: hook\n  2: 5").classes == ("hook", "no", "5")


@pytest.mark.parametrize(
    ("rows", "settings", "message"),
    [
        (ROW, "", "nothing names them"),
        (ROW, NAMES + "\nnc: 3", "as many as nc"),
        (ROW, "names: {0: a, 2: b}", "without gaps"),
        (ROW, "names: [grasper, '']", "line 1: the name of class 1 is blank"),
        (ROW, "names: [a", "not readable YAML"),
        ("2 0.5 0.5 0.2 0.4", NAMES, "line 1: class 2 has no name"),
        ("1 50 25 20 20", NAMES, "in pixels"),
        (ROW.strip() + " 0.9", NAMES, "like a detection"),
        (ROW + "1 0.5", NAMES, "line 2: the row has 2 values"),
        ("hook 0.5 0.5 0.2 0.4", NAMES, "the class is 'hook'"),
    ],
)
def test_faults_are_named(read_set, rows, settings, message):
    with pytest.raises(LabelError, match=message):
        read_set(rows, settings)


@pytest.mark.parametrize(
    ("images", "labels", "names", "text", "given"),
    [
        ("images/val", "labels/val", "data.yaml", NAMES, "data.yaml"),
        ("valid/images", "valid/labels", "data.yaml", "val: ../valid/images\n" + NAMES, "data.yaml"),
        ("valid/images", "valid/labels", "data.yaml", NAMES, "valid"),
        ("all", "all", "all/classes.txt", "grasper\nhook\n", "."),
        ("obj_train_data", "obj_train_data", "obj.names", "grasper\nhook\n", "."),
    ],
    ids=["Ultralytics", "Roboflow", "one split", "labelImg", "Darknet"],
)
def test_layouts(write, picture, tmp_path, images, labels, names, text, given):
    labelled, _ = picture(f"{images}/a.b_1.PNG"), picture(f"{images}/a.b_2.PNG")
    write(f"{labels}/a.b_1.txt", ROW)
    write(names, text)
    [found] = read_labels([tmp_path / given])
    assert (found.classes, [(p.media, pixels(p)) for p in found.pictures]) == (("grasper", "hook"), [(labelled, BOX)])
    assert "1 picture without a label file" in found.notes[0]


def test_empty_files_from_label_studio_are_not_empty_pictures(write, read_set):
    write("classes.txt", "hook")
    write("notes.json", {})
    assert read_set("", settings="").pictures == []


@pytest.mark.parametrize("names", ["['', hook, ' ']", "\n  0:\n  1: hook\n  2:", "\n- \n- hook", "[null, hook, ~]"])
def test_a_blank_name_that_no_row_uses_keeps_its_place(read_set, names):
    labels = read_set(ROW, f"names: {names}")
    assert (labels.classes, labels.pictures[0].boxes.labels.tolist()) == (("hook",), [0])


def test_a_tracked_detection_is_no_triangle(read_set):
    with pytest.raises(LabelError, match="score and track"):
        read_set("1 0.5 0.5 0.2 0.4 0.87 1")
