import pytest

from trocar.core.boxes import Boxes
from trocar.core.errors import LabelError

T45, T50, TRACK20 = "instrument/VID01.txt", "labels/VID01.json", "VID01/VID01.json"
BOX, NO_BOX = (0.1, 0.2, 0.5, 0.6), (-1, -1, -1, -1)
PIXELS = [10, 10, 60, 40]


def action(instrument, box=BOX, verb=0):
    return [0, instrument, 1.0, *box, verb, 0, 1.0, *NO_BOX, 0]


def t50(annotations):
    return {"fps": 1, "categories": {"instrument": {"0": "grasper", "1": "hook"}}, "annotations": annotations}


def track20(box=BOX, instrument=6, width=100):
    tool = {"instrument": instrument, "tool_bbox": box, "intraoperative_track": 3}
    return {"video": {"width": width, "height": 50}, "annotations": {"1": [], "26": [tool]}}


@pytest.mark.parametrize(
    ("rows", "boxes"),
    [
        ([], Boxes.of()),
        ([action(-1, NO_BOX)], Boxes.of()),
        ([action(1)], Boxes.of(PIXELS, 1)),
        ([action(1), action(1, verb=2)], Boxes.of(PIXELS, 1)),
    ],
    ids=["empty", "no instrument", "one", "one instrument in two actions"],
)
def test_t50_boxes(read, placed, rows, boxes):
    labels = placed(read(T50, t50({"0": rows, "1": [action(0)]})))
    assert (labels.classes, labels.pictures[0].boxes) == (("grasper", "hook"), boxes)


@pytest.mark.parametrize(
    ("annotations", "tags"),
    [
        ({"0": [], "1": [action(1, NO_BOX)]}, [[0, 0], [0, 1]]),
        ({"0": [action(0), action(1, NO_BOX)]}, [[1, 1]]),
    ],
)
def test_t50_instruments_without_boxes_are_tags(read, placed, annotations, tags):
    labels = placed(read(T50, t50(annotations)))
    assert (labels.pictures, labels.videos[0].tags.tolist()) == ([], tags)


@pytest.mark.parametrize(
    ("video", "frames"),
    [
        ({"frames": 76}, [0, 25, 50]),
        ({"frames": 91, "fps": 30}, [0, 30, 60]),
        ({"frames": 30}, [0, 25]),
        ({"frames": 3, "kind": "images"}, [0, 1, 2]),
        ({"frames": [0, 25, 50], "kind": "images"}, [0, 25, 50]),
        ({"frames": 76, "kind": "images"}, [0, 25, 50]),
    ],
    ids=["video", "other rate", "short video", "a still a second", "stills with frame numbers", "every frame"],
)
def test_ids_count_seconds(read, placed, video, frames):
    labels = placed(read(T45, "".join(f"{n},1,0,0,0,0,1\n" for n in range(3))), **video)
    assert labels.videos[0].frames.tolist() == frames
    assert labels.videos[0].tags[0].tolist() == [1, 0, 0, 0, 0, 1]
    assert any("skipped 1 picture" in note for note in labels.notes) == (len(frames) == 2)


def test_ids_are_the_numbers_of_the_pictures_that_came_along(read, placed, picture):
    first = picture("videos/VID01/000000.png")
    labels = read(T50, t50({"2": [action(0)]}))
    assert (labels.has_media, labels.timed[0].media) == (True, first)
    assert placed(labels, 76, kind="images").pictures[0].target == ("VID01", 2)


def test_t45_names_come_from_its_dictionary(write, read):
    write("dict/instrument.txt", "1:hook\n0:grasper\n")
    assert read(T45, "0,1,0").classes == ("grasper", "hook")


@pytest.mark.parametrize(("folder", "kind", "frames"), [("Frames", "images", [1, 26]), (None, "video", [0, 25])])
def test_track20(read, placed, picture, folder, kind, frames):
    if folder:
        picture(f"VID01/{folder}/000001.png")
    labels = placed(read(TRACK20, track20()), kind=kind)
    assert [each.target.frame for each in labels.pictures] == frames
    assert [each.boxes for each in labels.pictures] == [Boxes.of(), Boxes.of(PIXELS, 6, tracks=3)]
    assert ("id 1 is taken as frame 0" in labels.notes[0]) == (kind == "video")


@pytest.mark.parametrize("name", ["VID31.json", "VID30/vid30.json"])
def test_track20_reports_labels_that_may_be_another_videos(read, placed, name):
    notes = " ".join(placed(read(name, track20(width=854)), 20).notes)
    assert all(text in notes for text in ("VID30 and VID31", "pictures of 854×50", "skipped 1 picture"))


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        (T45, "0,1,0,0,0,0,0\n1,1,0", "line 2: the row is not an id and a 0 or 1"),
        (T45, "0,1,0,0,0,0,2", "line 1: the row is not an id and a 0 or 1"),
        (T50, t50({"0": [action(5)]}), "instrument 5 has no name"),
        (T50, t50({"0": [[0, 1]]}), r"annotations\.0\[0\]"),
        (TRACK20, track20(box=(10, 10, 50, 30)), "annotations.26: the box seems to be in pixels"),
        (TRACK20, track20(instrument=7), "instrument"),
    ],
)
def test_faults_are_named(read, name, content, message):
    with pytest.raises(LabelError, match=message):
        read(name, content)
