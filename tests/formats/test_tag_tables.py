from datetime import time, timedelta
from zipfile import ZipFile

import pytest
from openpyxl import Workbook

from trocar.core.errors import LabelError
from trocar.core.labels import resolve
from trocar.formats import workbooks
from trocar.formats.reading import read_labels

HEADER = "video,tool,start,end\n"
CLEAN = HEADER + "v1,Hook,1,2.5\nv1,Grasper,3,4\n"
EXPECTED = {"v1": {"Hook": "??111000??", "Grasper": "??000011??"}}


@pytest.fixture
def strips(placed):
    """Each class's tags along five seconds at two frames a second."""

    def draw(labels):
        drawn = {}
        for video in placed(labels, 10, fps=2).videos:
            tags = dict(zip(video.frames.tolist(), video.tags.tolist(), strict=True))
            drawn[video.video] = {
                name: "".join("01?"[tags[n][label]] if n in tags else "?" for n in range(10))
                for label, name in enumerate(labels.classes)
            }
        return drawn

    return draw


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (HEADER, "no rows"),
        (HEADER + "v1,Hook,3,1", "line 2: the row ends at 1, before it starts at 3"),
        (HEADER + "v1,Hook,1,", "line 2: end is ''"),
        (HEADER + "v1,Hook,-1,2", "line 2: start is '-1'"),
        (HEADER + "v1,Hook,1:75,200", "line 2: start is '1:75'"),
        (HEADER + "v1,Hook,1 2,200", "line 2: start is '1 2'"),
        (HEADER + "v1,Hook,0:00:01:12,200", "line 2: start is '0:00:01:12'"),
        (HEADER + "v1,Hook,9:15 AM,9:20 AM", "time since the video began"),
        (HEADER + "v1,Hook,1,5,2,5", "line 2: the row is 6 wide"),
        (HEADER + 'v1,Hook,"1,234",2000', "decimals or thousands"),
        (CLEAN + ",Hook,1,2", "line 4: video is blank"),
        (CLEAN + "v1,,1,2", "line 4: tool is blank"),
        (CLEAN + "v1,Hook,9:15:00,9:20:00", "line 4: the row starts after 33300 s, but v1 has only 5"),
        ("video,tool,start,end,present\nv1,Hook,1,2,0", "has a column for presence"),
        ("video,tool,start\nv1,Hook,1", "needs a column of start and one of end"),
        ("video,tool,start frame,end (s)\nv1,Hook,1,2", "both times or both frames"),
        ('video,tool,start,end,note\nv1,Hook,1,2,"oh\nv1,Hook,3,4,\n', "line 2: a quotation mark"),
        ("frame,Hook\n0,1\n1.000,1", "line 3: the frame is '1.000'"),
        ("video,Hook\nv1,1\nv1,0", "line 3: v1 already has a row"),
    ],
)
def test_faults_are_named(read, strips, text, message):
    with pytest.raises(LabelError, match=message):
        strips(read("log.csv", text))


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace(",", ";").replace("2.5", "2,5").replace("\n", "\r\n"),
        CLEAN.replace("2.5", '"2,5"'),
        "sep=,\nVideo log, ward 3\n\n" + CLEAN.replace("\n", "\n,,,\n"),
        CLEAN + CLEAN,
        CLEAN.replace("2.5", "2.50E+00").replace("3", "３") + "v1,ｈｏｏｋ.,1,2\n",
        "Instrument\tStart time\tEnd_Time\tVideo name\nHook\t0:01\t00:00:02.5\tv1.mp4\nGrasper\t3 s\t0m4s\tV1\n",
        "file,tool,start (ms),end (ms)\nD:\\or\\v1.MP4,Hook,1000,2500\nD:\\or\\v1.MP4,Grasper,3000,4000\n",
        "video,tool,start_frame,end_frame\nv1,Hook,2,4\nv1,Grasper,6,7\n",
        'video,tool,from,to,note\nv1,Hook,1,2.5,"two\nlines"\nv1,Grasper,3,4,\nv1,hook,1.5,2,again\n',
        "video,start,end,Hook,Grasper\nv1,1,2.5,1,0\nv1,2.5,3,no,no\nv1,3,4,0,1\n",
        "video,time,Hook,Grasper\nv1,1,1,0\nv1,1.5,1,0\nv1,2.2,1,0\nv1,2.5,0,0\nv1,3,0,1\nv1,3.5,0,1\n",
    ],
)
def test_every_spelling_reads_like_the_clean_file(read, strips, text):
    assert strips(read("log.csv", text)) == EXPECTED


def test_a_tool_without_a_row_is_absent_only_if_it_was_looked_for(read, strips):
    text = CLEAN + "v2,Hook,0,1\n"
    assert strips(read("log.csv", text))["v2"] == {"Hook": "11????????", "Grasper": "??????????"}
    assert strips(read("log.csv", text, classes=["Grasper"]))["v2"]["Grasper"] == "00????????"
    assert "count as absent" in read("log.csv", text).notes[0]


def test_times_follow_the_videos_own_clock(read, placed):
    [video] = placed(read("v1.csv", "tool,start,end\nHook,0.5,1.1"), 5, times=[0, 0.04, 0.5, 1, 1.2]).videos
    assert (video.video, video.frames.tolist()) == ("v1", [2, 3])


def test_the_clock_of_stills_is_stated(read, placed):
    labels = placed(read("log.csv", CLEAN), [0, 25, 75], kind="images")
    assert labels.videos[0].tags.tolist() == [[1, 0], [0, 1]]
    assert "its number over 25 fps" in labels.notes[-1]


def test_namesakes_in_a_table_stay_apart(read, strips):
    assert [*strips(read("log.csv", HEADER + "a/v.mp4,Hook,1,2\nb/v.mp4,Hook,3,4"))] == ["a_v", "b_v"]


def test_a_row_without_a_time_tags_its_whole_video(read, strips):
    assert strips(read("log.csv", "video,instrument,clip\nv1,1,\n")) == {
        "v1": {"instrument": "1" * 10, "clip": "?" * 10}
    }


def test_missing_videos_are_counted(read):
    labels = resolve(read("log.csv", CLEAN + "v2,Hook,0,1"), lambda _: None)
    assert (labels.videos, labels.timed) == ([], [])
    assert "skipped 2 videos that the project does not have, such as v1" in labels.notes[-1]


@pytest.fixture
def workbook(tmp_path):
    book = Workbook()
    book.active.append(["About this log"])
    sheet = book.create_sheet("Log")
    for row in (
        ["Tools by video"],
        [],
        ["Video", "Tool", "Start", "End", "Note"],
        ["v1", "Hook", time(0, 0, 1), timedelta(seconds=2.5)],
        ["v1", "Grasper", time(0, 3), 4.0],
    ):
        sheet.append(row)
    sheet["C5"].number_format = "h:mm"  # what Excel makes of a typed 0:03
    book.save(tmp_path / "log.xlsx")
    return tmp_path / "log.xlsx"


def test_a_workbook_reads_like_the_clean_file(workbook, write, strips):
    write("~$log.xlsx", "a lock file")
    assert [strips(labels) for labels in read_labels([workbook.parent])] == [EXPECTED]


def test_a_workbook_is_limited_by_its_unpacked_size(workbook, monkeypatch):
    monkeypatch.setattr(workbooks, "LARGEST_UNPACKED", workbook.stat().st_size)
    with pytest.raises(LabelError, match="the limit"):
        read_labels([workbook])


@pytest.mark.parametrize(
    "tools",
    ["['needle driver', 'nan', 'needle driver', 'hook/spatula']", "[needle driver , nan, hook/spatula, nan ]"],
)
def test_surgtoolloc(read, strips, tools):
    labels = read("labels.csv", f',clip_name,tools_present\n0,clip_0,"{tools}"\n1,clip_1,"[nan,hook/spatula]"\n2,c,\n')
    assert strips(labels) == {
        "clip_0": {"hook/spatula": "1" * 10, "needle driver": "1" * 10},
        "clip_1": {"hook/spatula": "1" * 10, "needle driver": "0" * 10},
    }
    assert "line 4: skipped" in labels.notes[0]


def test_a_workbook_with_an_entity_is_refused(workbook):
    with ZipFile(workbook) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    sheet = "xl/worksheets/sheet2.xml"
    members[sheet] = members[sheet].replace(b"<worksheet", b'<!DOCTYPE worksheet [<!ENTITY e "1">]><worksheet', 1)
    with ZipFile(workbook, "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    with pytest.raises(LabelError, match="not a readable workbook"):
        read_labels([workbook])


@pytest.mark.parametrize(
    "text",
    [
        HEADER + ",,s,s\nv1,Hook,1,2.5\nv1,Grasper,3,4\n",
        HEADER + "(name),(name),[ms],[ms]\nv1,Hook,1000,2500\nv1,Grasper,3000,4000\n",
        CLEAN + "Total,,4,6.5\n",
        CLEAN + "\n,Sum:,4,6.5\nMean,,2,3.25\n",
    ],
)
def test_a_row_of_units_or_totals_is_no_stretch(read, strips, text):
    assert strips(read("log.csv", text)) == EXPECTED


def test_a_row_of_units_or_totals_is_no_frame(read, strips):
    labels = read("v1.csv", "Frame,Hook\n#,0/1\n0,1\n1,1\n2,0\nTotal,2\n")
    assert strips(labels) == {"v1": {"Hook": "110???????"}}
    assert "line 6: skipped, as a row of totals" in labels.notes[-1]


def test_a_last_column_may_have_no_heading(read, strips):
    assert strips(read("v1.csv", "Frame,Hook,\n0,1,a\n1,0,b\n")) == {"v1": {"Hook": "10????????"}}


def test_a_point_among_decimal_commas_may_mark_thousands(read):
    with pytest.raises(LabelError, match=r"line 2: end is '1\.200'"):
        read("log.csv", "video;tool;start;end\nv1;Hook;0,5;1.200\n")
