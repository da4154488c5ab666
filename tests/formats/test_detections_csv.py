import csv

import pytest

from trocar.core.arrays import Size
from trocar.core.boxes import NO_TRACK, Boxes
from trocar.core.errors import MediaError
from trocar.formats.detections_csv import FrameDetections, write_csv

HEADER = "\ufeffsource,frame,time,class,score,x1,y1,x2,y2,track\r\n"


def frame(boxes, source="a.mp4"):
    return FrameDetections(source, 26, 1.04, Size(100, 50), boxes)


@pytest.mark.parametrize(
    ("frames", "body"),
    [
        ([], ""),
        ([frame(Boxes.of())], ""),
        (
            [frame(Boxes.of([[-1, 2.5, 30, 40], [0, 0, 1 / 3, 1]], [1, 0], [0.9, 0.00125], tracks=[0, NO_TRACK]))],
            "a.mp4,26,1.040,pinça,0.900000,-1.00,2.50,30.00,40.00,0\r\n"
            "a.mp4,26,1.040,hook,0.001250,0.00,0.00,0.33,1.00,\r\n",
        ),
    ],
)
def test_rows(tmp_path, frames, body):
    write_csv(tmp_path / "a.csv", ["hook", "pinça"], iter(frames))
    assert (tmp_path / "a.csv").read_bytes().decode() == HEADER + body


@pytest.mark.parametrize(
    ("text", "cell"),
    [('a, "b"\nc', 'a, "b"\nc'), ("=1+1", "'=1+1"), ("-a", "'-a"), ("+a", "'+a"), ("\t@a", "'\t@a"), ("a-b", "a-b")],
)
def test_text_stays_text(tmp_path, text, cell):
    write_csv(tmp_path / "a.csv", [text], [frame(Boxes.of([0, 0, 9, 9]), text)])
    with (tmp_path / "a.csv").open(encoding="utf-8-sig", newline="") as file:
        [row] = csv.DictReader(file)
    assert (row["source"], row["class"]) == (cell, cell)


def test_a_run_that_fails_leaves_the_earlier_file(tmp_path):
    def frames():
        yield frame(Boxes.of([0, 0, 9, 9]))
        raise MediaError("a.mp4 is damaged")

    write_csv(path := tmp_path / "a.csv", ["hook"], [])
    earlier = path.read_bytes()
    with pytest.raises(MediaError):
        write_csv(path, ["hook"], frames())
    assert [file.read_bytes() for file in tmp_path.rglob("*.csv")] == [earlier]
