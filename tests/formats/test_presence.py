import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from trocar.core.errors import LabelError
from trocar.core.tags import ABSENT, PRESENT, UNKNOWN

CLEAN = "Frame\tGrasper\tHook\n0\t1\t0\n25\t0\t\n"


@pytest.mark.parametrize("name", ["v03-tool.txt", "v03.csv"])
@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        *(CLEAN.replace("\t", separator) for separator in (",", ";", "|", ", ")),
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("Frame", "FRAME").replace("\n", "\n\n\t\t\n"),
        "Tools per frame, case 3\n\n" + CLEAN,
        CLEAN.replace("\n", "\t\n"),
        '"Frame","Grasper","Hook"\n"25","FALSE",""\n"0.0","Yes","0"',
        "Grasper,Frame,Hook\n1,0,0\n0,25,\n0,25,\n",
        ",Frame,Grasper,Hook\n0,0,1.0,0.0\n1,25,0.0,\n",
        "Frame,Grasper,Hook,Remarks\n0,1,0,smoke\n25,0,,\n",
        "Frame,Grasper,Hook,grasper\n0,0,0,1\n25,0,,\n",
    ],
)
def test_every_spelling_reads_like_the_clean_file(read, name, text):
    labels = read(name, text)
    [video] = labels.videos
    assert (labels.classes, labels.declares_classes, video.video) == (("Grasper", "Hook"), True, "v03")
    assert video.frames.tolist() == [0, 25]
    assert video.tags.tolist() == [[PRESENT, ABSENT], [ABSENT, UNKNOWN]]


def test_a_column_that_is_not_read_is_noted(read):
    labels = read("v03-tool.txt", "Frame,Specimen\xa0bag,Hook,Phase\n0,1,,Preparation\n")
    assert labels.classes == ("Specimen bag", "Hook")
    assert ["column 4, Phase" in note for note in labels.notes] == [True]


def test_columns_aligned_with_spaces(read):
    assert read("a.txt", "Frame  Grasper Hook\n   25  1       0\n").videos[0].tags.tolist() == [[PRESENT, ABSENT]]


@pytest.mark.parametrize(
    ("name", "video"),
    [("video01-tool.txt", "video01"), ("Case_2_Tools.csv", "Case_2"), ("tool_video_01.txt", "tool_video_01")],
)
def test_the_file_names_the_video(read, name, video):
    assert read(name, CLEAN).videos[0].video == video


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no header"),
        ("Frame\tHook\n", "no rows"),
        ("0\t1\t0\n", "no header"),
        (CLEAN + "50\t1", "line 4: the row is 2 wide and the header 3"),
        (CLEAN + "50\t1\t0\t1", "line 4: the row is 4 wide and the header 3"),
        (CLEAN + "50\t2\t0", "line 4: Grasper is '2'"),
        ("Frame,Grasper,Hook\n0,,x\n", "line 2: Hook is 'x'"),
        (CLEAN + "-25\t1\t0", "line 4: the frame is '-25'"),
        (CLEAN + "1.025\t1\t0", "line 4: the frame is '1.025'"),
        (CLEAN + "1e30\t1\t0", "line 4: the frame is '1e30'"),
        (CLEAN + "25\t1\t0", "line 4: frame 25 already has a row"),
        (CLEAN.encode("utf-16"), "not UTF-8"),
        pytest.param(CLEAN + "0" * 200_000, "too long", id="endless line"),
    ],
)
def test_faults_are_named(read, text, message):
    with pytest.raises(LabelError, match=message):
        read("v03-tool.txt", text)


@settings(derandomize=True, max_examples=30, deadline=None, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    rows=st.dictionaries(
        st.integers(0, 10**6), st.tuples(*[st.sampled_from([PRESENT, ABSENT, UNKNOWN])] * 3), min_size=1
    ),
    separator=st.sampled_from("\t,;|"),
)
def test_rows_join_on_their_frame_number(read, rows, separator):
    table = [("Frame", "a", "b", "c"), *((frame, *tags) for frame, tags in rows.items())]
    text = "\n".join(separator.join("" if cell == UNKNOWN else str(cell) for cell in row) for row in table)
    [video] = read("v.txt", text).videos
    assert list(zip(video.frames.tolist(), map(tuple, video.tags.tolist()), strict=True)) == sorted(rows.items())
