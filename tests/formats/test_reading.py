import os

import pytest

from trocar.core.errors import LabelError
from trocar.formats.files import LARGEST_FILE
from trocar.formats.reading import FORMATS, read_labels

TAGS = "Frame\tHook\n0\t1\n"
LABELS = {
    "Pascal VOC": "<annotation><filename>a.jpg</filename></annotation>",
    "COCO": '{"images": [], "categories": [], "annotations": []}',
    "MOT ground truth": "1,1,11,11,10,10,1,1,1\n",
    "Table of tags": TAGS,
}
OTHER_FILES = {
    "a.jpg": b"\xff\xd8\xff",
    "Thumbs.db": bytes(range(256)),
    "class_list.txt": "1 Grasper\n2 Hook",
    "ImageSets/Main/train.txt": "v01_000025\nv01_000050\n",
    "notes.txt": "The frame rate is 25.\n0 1\n",
    "video01-phase.txt": "Frame\tPhase\n0\t0\n1\t1\n",
    "det/det.txt": "1,-1,11,11,10,10,0.9,-1,-1,-1\n",
    "verb/VID01.txt": "0,1,0,0,0,0,0\n",
    "detections.csv": "source,frame,time,class,score,x1,y1,x2,y2,track\na.mp4,0,0.000,hook,0.9,1,1,9,9,\n",
    "settings.json": '{"annotations": {}, "categories": {}}',
    "data.yaml": "names: [hook]",
    "layout.xml": "<layout><annotation/></layout>",
}


def test_no_paths_give_no_labels():
    assert read_labels([]) == []


@pytest.mark.parametrize(("name", "text"), LABELS.items())
def test_the_content_tells_the_format(write, read, name, text):
    write("labels.txt", "hook")
    assert read("export.dat", text).format == name


@pytest.mark.parametrize("name", OTHER_FILES)
def test_other_files_are_refused_alone_and_passed_over_beside_labels(write, tmp_path, name):
    other = write(name, OTHER_FILES[name])
    with pytest.raises(LabelError, match="is not a label file"):
        read_labels([other])
    with pytest.raises(LabelError, match="holds no label files"):
        read_labels([tmp_path])
    tags = write("deep/er/v1-tool.txt", TAGS)
    assert [labels.path for labels in read_labels([tmp_path])] == [tags]


def test_an_export_that_is_still_packed_is_named(write, tmp_path):
    for path in (write("task_12.zip", "PK\3\4"), tmp_path):
        with pytest.raises(LabelError, match=r"task_12\.zip is an archive"):
            read_labels([path])


def test_hidden_files_and_readmes_are_passed_over_and_nothing_is_read_twice(write, tmp_path):
    for name in ("._v1-tool.txt", ".trash/v2-tool.txt", "README.txt"):
        write(name, TAGS)
    tags = write("v1-tool.txt", TAGS)
    assert [labels.path for labels in read_labels([tmp_path, tags])] == [tags]


def test_linked_folders_are_followed_once(write, tmp_path):
    write("elsewhere/v1-tool.txt", TAGS)
    (tmp_path / "set").mkdir()
    try:
        (tmp_path / "set/tags").symlink_to(tmp_path / "elsewhere", target_is_directory=True)
        (tmp_path / "set/loop").symlink_to(tmp_path / "set", target_is_directory=True)
    except OSError:
        pytest.skip("this system does not let the user make links")
    assert len(read_labels([tmp_path / "set"])) == 1


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.xml", ""),
        ("a.xml", bytes(64)),
        ("a.xml", "<annot"),
        ("a.xml", "<annotation><object>"),
        ("a.json", '{"info": {'),
        ("gt.txt", "1,1,"),
        ("v2-tool.txt", ""),
        ("v2.txt", "Frame\tHook\n0\t?\n25\t1\n"),
        ("v2.txt", TAGS.encode("utf-16")),
    ],
)
def test_a_damaged_file_among_good_ones_is_an_error(write, tmp_path, name, content):
    write("v1-tool.txt", TAGS)
    write("labels.txt", "hook")
    write(name, content)
    with pytest.raises(LabelError, match=name):
        read_labels([tmp_path])


def test_an_empty_file_is_named(read):
    with pytest.raises(LabelError, match=r"log\.csv is empty"):
        read("log.csv", "")


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(LabelError, match=r"Cannot read .*gone\.xml"):
        read_labels([tmp_path / "gone.xml"])


def test_a_format_overrides_recognition_and_narrows_a_folder(write, read, tmp_path):
    rows = "1,1,11,11,10,10\n"
    with pytest.raises(LabelError, match="--format"):
        read("case3.txt", rows)
    assert read("case3.txt", rows, format="MOT", classes=["hook"]).classes == ("hook",)
    write("a.xml", LABELS["Pascal VOC"])
    tags = write("v1-tool.txt", TAGS)
    assert [labels.path for labels in read_labels([tmp_path], "tags")] == [tags]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"format": "kitti"}, "no format called kitti"),
        ({"format": "coco"}, "no files that look like COCO"),
        ({"classes": ["hook", " "]}, "has no name"),
    ],
)
def test_faulty_options_are_named(write, tmp_path, options, message):
    write("v1-tool.txt", TAGS)
    with pytest.raises(LabelError, match=message):
        read_labels([tmp_path], **options)


@pytest.mark.parametrize("name", FORMATS)
@pytest.mark.parametrize("content", [b"", b"\xff\x00\xfe", b"[1]", b"<a/>x", b'{"annotations": 3}'])
def test_any_format_refuses_what_is_not_its_own(read, name, content):
    with pytest.raises(LabelError):
        read("a.dat", content, format=name)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        pytest.param("a.json", "[" * 200_000, "nested too deeply", id="deep JSON"),
        pytest.param("a.xml", "<annotations>" + "<a>" * 100, "nested more than 100 deep", id="deep XML"),
        pytest.param("labels/data.yaml", "names: " + "[" * 400, "not readable YAML", id="deep YAML"),
        pytest.param("labels/data.yaml", "names: [a]\n#" + "-" * 10**6, "the limit for such a file is 1 MB", id="long"),
        ("a.xml", '<!DOCTYPE annotations [<!ENTITY e "hook">]><annotations>&e;</annotations>', "not readable XML"),
        ("a.xlsx", "not a workbook", "not a readable workbook"),
    ],
)
def test_limits(write, tmp_path, name, content, message):
    write("labels/a.txt", "0 .5 .5 .1 .1")
    write(name, content)
    with pytest.raises(LabelError, match=message):
        read_labels([tmp_path], classes=["hook"])


def test_a_huge_file_is_refused_unread(write):
    path = write("a.json")
    os.truncate(path, LARGEST_FILE + 1)
    with pytest.raises(LabelError, match="the limit for such a file is 1,000 MB"):
        read_labels([path])


def test_a_models_labels_are_passed_over_even_when_named(write):
    by_model, true = write("model-labelled/v1-tool.txt", TAGS), write("train/v1-tool.txt", TAGS)
    assert [labels.path for labels in read_labels([by_model.parent, true])] == [true]
    with pytest.raises(LabelError, match="a model labelled it"):
        read_labels([by_model])
