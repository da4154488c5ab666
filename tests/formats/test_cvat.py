import pytest

from trocar.core.boxes import Boxes
from trocar.core.errors import LabelError

LABELS = (
    "<labels><label><name>clipper</name></label><label><name>hook</name></label>"
    "<label><name>smoke</name><type>tag</type></label></labels>"
)
CORNERS = 'xtl="10" ytl="20" xbr="50" ybr="30"'
BOX = f'<box label="hook" {CORNERS}/>'


def cvat(body, meta=f"<task>{LABELS}</task>"):
    return f"<annotations><version>1.1</version><meta>{meta}</meta>\n{body}</annotations>"


def image(body, name="a_1.jpg", extra=""):
    return f'<image id="0" name="{name}" width="100" height="50" {extra}>{body}</image>'


def track(frames, outside=(), extra=""):
    boxes = "".join(f'<box frame="{n}" outside="{int(n in outside)}" occluded="1" {CORNERS}/>' for n in frames)
    return f'<track id="4" label="hook" {extra}>{boxes}</track>'


def task(source, number=1, body=""):
    return f"<task><id>{number}</id><size>10</size><source>{source}</source>{body}</task>"


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("", []),
        ('<tag label="smoke"/>', []),
        ('<tag label="No_instruments"/>', [Boxes.of()]),
        (BOX, [Boxes.of([10, 20, 50, 30], 1)]),
        (BOX.replace("/>", ' rotation="90"/>'), [Boxes.of([25, 5, 35, 45], 1)]),
        ('<polygon label="hook" points="10,20;50.5,25;30,30"/>', [Boxes.of([10, 20, 50.5, 30], 1)]),
        ('<mask label="hook" left="10" top="20" width="4" height="2" rle="0, 8"/>', [Boxes.of([10, 20, 14, 22], 1)]),
        ('<ellipse label="hook" cx="30" cy="25" rx="20" ry="5" rotation="90"/>', [Boxes.of([25, 5, 35, 45], 1)]),
    ],
    ids=["never opened", "other tag", "confirmed empty", "box", "turned", "polygon", "mask", "ellipse"],
)
def test_images(read, body, expected):
    labels = read("a.xml", cvat(image(body)))
    assert (labels.classes, [picture.boxes for picture in labels.pictures]) == (("clipper", "hook"), expected)
    assert any("without boxes unlabelled" in note for note in labels.notes) == (not expected)


@pytest.mark.parametrize(
    ("meta", "body", "targets"),
    [
        (task("v1.mp4"), track([0, 4]), [("v1", 0), ("v1", 4)]),
        (task("v1.mp4"), track([3, 4, 5, 8, 12], outside=[5, 12]), [("v1", 3), ("v1", 4), ("v1", 8)]),
        (
            task("v1.mp4", body="<start_frame>10</start_frame><frame_filter>step=5</frame_filter>"),
            track([10, 15]),
            [("v1", 10), ("v1", 15)],
        ),
        (task("v1.mp4"), image(BOX, "frame_000007"), [("v1", 7)]),
        (
            f"<project><tasks>{task('v2.mp4', 10)}{task('v1.mp4', 9)}{task('v3.mp4', 11, '<subset>b</subset>')}"
            "</tasks></project>",
            track([3], extra='task_id="9"') + track([13], extra='task_id="10"') + track([3], extra='task_id="11"'),
            [("v1", 3), ("v2", 3), ("v3", 3)],
        ),
        ("<job/>", track([2]), [("case", 2)]),
    ],
    ids=["from 0", "gaps and ends", "start and step", "frames as images", "project", "job"],
)
def test_video_frames(read, meta, body, targets):
    assert [picture.target for picture in read("case/annotations.xml", cvat(body, meta)).pictures] == targets


def test_two_tasks_on_videos_of_one_name_are_refused(read):
    meta = f"<project><tasks>{task('video.mp4', 1)}{task('video.mp4', 2)}</tasks></project>"
    with pytest.raises(LabelError, match="2 tasks on a video called video"):
        read("a.xml", cvat(track([3], extra='task_id="1"') + track([14], extra='task_id="2"'), meta))


def test_a_track_keeps_its_id_size_and_video(write, read):
    video = write("v1.mp4")
    meta = task("v1.mp4", body="<original_size><width>100</width><height>50</height></original_size>")
    [picture] = read("a.xml", cvat(track([0]), meta)).pictures
    assert (picture.boxes, picture.size, picture.media) == (Boxes.of([10, 20, 50, 30], tracks=4), (100, 50), video)


@pytest.mark.parametrize(
    ("body", "message"),
    [
        (image(BOX.replace('"10"', '"nan"')), "line 2: xtl is 'nan'"),
        (image(BOX.replace('"10"', '"60"')), "negative size"),
        (image(BOX.replace("hook", "")), "no instrument as its label"),
        (image(BOX) * 2, "labelled twice"),
        (track([-1]), "the frame is '-1'"),
    ],
)
def test_faults_are_named(read, body, message):
    with pytest.raises(LabelError, match=message):
        read("a.xml", cvat(body))
