import pytest

from trocar.core.arrays import Size
from trocar.core.boxes import Boxes
from trocar.core.errors import LabelError
from trocar.core.keypoints import NO_POINT, VISIBLE, KeypointSchema
from trocar.formats.detections_csv import FrameDetections, write_csv
from trocar.formats.tracks_csv import read_tracks

HEADER, ROW = "source,frame,time,class,score,x1,y1,x2,y2,track\n", "a.mp4,3,0.12,hook,0.9,10,20,30,40,7\n"


def read(tmp_path, text, encoding="utf-8"):
    (tmp_path / "t.csv").write_bytes(text.encode(encoding))
    return read_tracks(tmp_path / "t.csv")


def test_no_rows(tmp_path):
    assert read(tmp_path, HEADER) == ((), KeypointSchema(), {})


def test_what_detect_writes_comes_back(tmp_path):
    boxes = Boxes.of([[1, 2, 3, 4.5], [5, 6, 7, 8]], [0, 1], tracks=[4, 9])
    write_csv(tmp_path / "t.csv", ["=a, b", "é"], [FrameDetections("-x/v.mp4", 12, 0.48, Size(9, 9), boxes)])
    classes, _, sources = read_tracks(tmp_path / "t.csv")
    assert (classes, list(sources)) == (("=a, b", "é"), ["-x/v.mp4"])
    assert (sources["-x/v.mp4"].frames.tolist(), sources["-x/v.mp4"].boxes) == ([12, 12], boxes)


@pytest.mark.parametrize(
    "text",
    [
        (HEADER + ROW).replace(",", ";").replace("\n", "\r\n"),
        (HEADER + ROW).replace(",", "\t").replace("\n", "\r"),
        "\ufeff" + HEADER + "\n,,,,,,,,,\n\ufeff" + HEADER + ROW,
        "sep=;\nTracks of March\n\n" + (HEADER + ROW).replace(",", ";").replace(";10;", ";10,00;"),
        "," + HEADER.upper() + "0," + ROW.replace(",7", ",7.0"),
    ],
)
def test_a_table_reads_the_same_after_a_spreadsheet_or_pandas_saved_it(tmp_path, text):
    classes, _, sources = read(tmp_path, text)
    assert (classes, sources["a.mp4"].boxes) == (("hook",), Boxes.of([10, 20, 30, 40], tracks=7))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "needs one column"),
        ("video,class,start,end\n", "each of source, frame"),
        (HEADER + ROW.replace(",7", ","), "line 2: the box has no track"),
        (HEADER + ROW.replace("hook", ""), "no class"),
        (HEADER + ROW[:20], "wide"),
        (HEADER + ROW.replace("30", "nan"), "x2 is 'nan'"),
        (HEADER + ROW.replace("30", "5"), "negative size"),
        (HEADER.replace("\n", ",tip_x,tip_y\n") + ROW.replace("\n", ",5,\n"), "tip_y is ''"),
        (HEADER + ROW + ROW, "track 7 has two boxes on frame 3"),
    ],
)
def test_a_bad_table_is_refused_with_its_cause(tmp_path, text, message):
    with pytest.raises(LabelError, match=message):
        read(tmp_path, text)


@pytest.mark.parametrize("empty", ["", "NA"])
def test_a_pair_of_columns_is_a_point(tmp_path, empty):
    header = HEADER.replace("\n", ",LeftTip_x,LeftTip_y,joint X,joint Y,lone_x\n")
    _, schema, sources = read(tmp_path, header + ROW.replace("\n", f",11,22.5,{empty},{empty},text\n"))
    assert (schema.names, schema.tips.tolist()) == (("LeftTip", "joint"), [True, False])
    assert sources["a.mp4"].boxes == Boxes.of([10, 20, 30, 40], tracks=7, keypoints=[[(11, 22.5, VISIBLE), NO_POINT]])


def test_another_encoding_is_named(tmp_path):
    with pytest.raises(LabelError, match="UTF-8"):
        read(tmp_path, HEADER + ROW, "utf-16")
