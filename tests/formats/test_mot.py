import pytest

from trocar.core.arrays import Size
from trocar.core.boxes import Boxes
from trocar.core.errors import LabelError
from trocar.core.frames import FrameId

GT = "clip/gt/gt.txt"


@pytest.fixture(autouse=True)
def _one_class(write):
    write("clip/gt/labels.txt", "hook\n")


def rows(*frames):
    return "".join(f"{frame},1,11,11,10,10,1,1,1\n" for frame in frames)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no rows"),
        (rows(1, 0), "line 2: the frame is '0'"),
        (rows(1) + "2,1,11,11,10,1", "line 2: the row is 6 wide"),
        ("one,1,11,11,10,10,1,1,1\n" + rows(2), "line 1: the frame is 'one'"),
        ("1,1,11,inf,10,10,1,1,1", "line 1: top is 'inf'"),
        ("1,1,11,11,-10,10,1,1,1", "line 1: the box has a negative size"),
        ("1,1,11,11,10,10,0.9,-1,-1,-1", "line 1: the flag is 0.9, like a tracker's score"),
        ("1,1,11,11,10,10,1,2,1", "line 1: class 2 has no name"),
        ("1,1,11,11,10,10,1,0,1", "line 1: the class is '0'"),
        ("1,1,0.1,0.2,0.5,0.5,1,1,1", "fractions"),
    ],
)
def test_faults_are_named(read, text, message):
    with pytest.raises(LabelError, match=message):
        read(GT, text)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("1,7,1,1,100,50,1,1,1", Boxes.of([0, 0, 100, 50], tracks=7)),
        ("1 7 1.5 1 100 50 1 1 1", Boxes.of([0.5, 0, 100.5, 50], tracks=7)),
        ("1;7;1,5;1;100,0;50,0;1;1;1,0", Boxes.of([0.5, 0, 100.5, 50], tracks=7)),
        ("1\t7\t1,5\t1,0\t100,0\t50,0\t1\t1\t1,0", Boxes.of([0.5, 0, 100.5, 50], tracks=7)),
        ("1 7 1,5 1 100 50 1 1 1", Boxes.of([0.5, 0, 100.5, 50], tracks=7)),
        ('1,7,"1,5",1,100,50,1,1,1', Boxes.of([0.5, 0, 100.5, 50], tracks=7)),
        ("Case 3, 2024\n\nframe,id,x,y,w,h\n1,7,1,1,100,50,1,1,1", Boxes.of([0, 0, 100, 50], tracks=7)),
        ("1,7,1,1,100,50,0,1,1", Boxes.of([0, 0, 100, 50], tracks=7, ignore=True)),
        ("1,-1,-9,1,100,50", Boxes.of([-10, 0, 90, 50])),
        ("1,7,1,1,100,50,1,-1,-1,-1", Boxes.of([0, 0, 100, 50], tracks=7)),
    ],
)
def test_frames_and_pixels_count_from_one(read, text, expected):
    [picture] = read(GT, text).pictures
    assert (picture.target, picture.boxes) == (FrameId("clip", 0), expected)


def test_classes_come_from_labels_txt(write, read):
    write("clip/gt/labels.txt", "Specimen bag\nhook\nspecimen_bag\nclipper\n")
    labels = read(GT, "1,1,5,5,9,9,1,3,1\n1,2,5,5,9,9,1,2,1\n")
    assert (labels.classes, labels.declares_classes) == (("Specimen bag", "hook", "clipper"), True)
    assert labels.pictures[0].boxes.labels.tolist() == [0, 1]
    with pytest.raises(LabelError, match="a row of 10 values has no class"):
        read(GT, "1,1,5,5,9,9,1,1,-1,-1")
    with pytest.raises(LabelError, match=r"labels\.txt"):
        read("other/gt/gt.txt", rows(1))


@pytest.mark.parametrize(
    ("frames", "length", "boxes_by_index", "rule"),
    [
        ((5, 2, 4), "", {1: 1, 2: 0, 3: 1, 4: 1}, "took 1 picture without"),
        ((2, 3, 4), 5, {0: 0, 1: 1, 2: 1, 3: 1, 4: 0}, "took 2 pictures without"),
        ((1, 26, 51), "", {0: 1, 25: 1, 50: 1}, "left 48 pictures"),
        ((2, 3, 4), 1000, {1: 1, 2: 1, 3: 1}, "left 997 pictures"),
    ],
)
def test_frames_without_rows_are_empty_only_among_dense_labels(write, read, frames, length, boxes_by_index, rule):
    write("clip/seqinfo.ini", f"[Sequence]\nseqLength={length}")
    labels = read(GT, rows(*frames))
    assert {picture.target.frame: len(picture.boxes) for picture in labels.pictures} == boxes_by_index
    assert rule in labels.notes[0]


def test_no_rule_is_stated_where_every_frame_has_rows(read):
    assert read(GT, rows(2, 3, 4)).notes == []


def test_seqinfo_gives_name_size_and_length(write, read):
    write("clip/seqinfo.ini", "[Sequence]\nname=case 3\nseqLength=1\nimWidth=64\nimHeight=48")
    [picture] = read(GT, rows(1)).pictures
    assert (picture.target, picture.size) == (FrameId("case 3", 0), Size(64, 48))
    with pytest.raises(LabelError, match="line 2: case 3 has no frame 2"):
        read(GT, rows(1, 2))


@pytest.mark.parametrize("videos", [["clip/clip.avi", "clip/overlay.mp4"], ["clip/case3.MP4"], ["clip.mp4", "b.mp4"]])
def test_the_video_beside_it(write, read, videos):
    video, *_ = [write(name) for name in videos]
    [picture] = read(GT, rows(3)).pictures
    assert (picture.target, picture.media) == (FrameId(video.stem, 2), video)


def test_two_unnamed_videos_are_ambiguous(write, read):
    write("clip/left.mp4")
    write("clip/right.mp4")
    with pytest.raises(LabelError, match="2 videos"):
        read(GT, rows(1))


def test_a_file_named_after_its_video(write, read):
    write("labels.txt", "hook")
    write("other.mp4")
    [picture] = read("case3.txt", rows(1)).pictures
    assert (picture.target, picture.media) == (FrameId("case3", 0), None)


@pytest.mark.parametrize(
    ("names", "second"),
    [
        (["000001.jpg", "000002.jpg", "000003.jpg"], "000002.jpg"),
        (["000002.jpg", "000003.jpg"], "000002.jpg"),
        (["0.jpg", "1.jpg", "2.jpg"], "1.jpg"),
        (["frame_5.PNG", "frame_10.PNG", "frame_100.PNG"], "frame_10.PNG"),
    ],
)
def test_pictures_are_named(write, read, names, second):
    files = {name: write(f"clip/img1/{name}") for name in names}
    [picture] = read(GT, rows(2)).pictures
    assert (picture.target, picture.media) == (second, files[second])
    with pytest.raises(LabelError, match="has no frame 4"):
        read(GT, rows(4))


@pytest.mark.parametrize(
    "text",
    [
        "1;4;11,5;11;10;10;1;1;1,0",
        '1,4,"11,5",11,10,10,1,1,1',
        "Ground truth 2024\n\nframe,id,left,top,width,height,flag,class,visibility\n1,4,11.5,11,10,10,1,1,1",
    ],
)
def test_decimal_commas_and_a_title_make_no_difference(read, text):
    assert read(GT, text).pictures[0].boxes == Boxes.of([10.5, 10, 20.5, 20], tracks=4)


def test_the_files_beside_the_rows_are_found_in_any_letter_case(write, read):
    write("other/gt/Labels.TXT", "bag")
    write("other/SEQINFO.INI", "[Sequence]\nname=case4  # checked")
    labels = read("other/gt/gt.txt", rows(1))
    assert (labels.classes, labels.pictures[0].target) == (("bag",), FrameId("case4", 0))
