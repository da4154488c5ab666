"""Which surgery a label belongs to, and whether anyone looked at a frame, in other tools' exports."""

import json
import subprocess
import sys

import cv2
import numpy as np
import pytest
from clips import SIZE, write_clip, write_sequence
from PIL import Image
from project.projects import BOX, boxes_of, coco, contents, presence, tags_of, videos_of, voc, write

from trocar import Project, TrocarError
from trocar.media.video import VideoFile

ROW = f"0 {20 / 96} {20 / 64} {20 / 96} {20 / 64}\n"
"""`BOX` in YOLO's terms."""


def scene(seed):
    def draw(n, size):
        noise = np.random.default_rng([seed, n]).integers(30, 220, (4, 6, 1), np.uint8).repeat(3, 2) // (1, 3, 3)
        return cv2.resize(noise.astype(np.uint8), size, interpolation=cv2.INTER_CUBIC)

    return draw


@pytest.fixture
def empty(tmp_path):
    return Project(tmp_path / "project")


@pytest.fixture
def project(empty, tmp_path):
    """The held-out video `case1`, the video `case2`, and `op9`, whose pictures are `frame_0.png` and so on."""
    empty.add(write_clip(tmp_path / "films" / "case1.mp4", 12, draw=scene(1)), test=True)
    write_sequence(tmp_path / "op9" / "frames", "frame", range(12))
    empty.add(write_clip(tmp_path / "films" / "case2.mp4", 12, draw=scene(2)), tmp_path / "op9")
    return empty


def save_frames(folder, seed=1, name="frame_{:06d}.PNG".format, frames=range(12)):
    folder.mkdir(parents=True, exist_ok=True)
    for n in frames:
        Image.fromarray(scene(seed)(n, SIZE)).save(folder / name(n))


def as_coco(root):
    pictures = {f"frame_{n:06d}.PNG": [("hook", BOX)] * (n in (0, 6)) for n in range(12)}
    coco(root / "annotations" / "instances_default.json", pictures)
    return root / "images" / "default"


def as_yolo(root):
    write(root / "obj.names", "hook")
    for n in range(12):
        write(root / "obj_train_data" / f"frame_{n:06d}.txt", ROW * (n in (0, 6)))
    return root / "obj_train_data"


def as_ultralytics(root):
    write(root / "data.yaml", "names: [hook]\npath: .\ntrain: train.txt")
    for n in range(12):
        write(root / "labels" / "train" / f"frame_{n:06d}.txt", ROW * (n in (0, 6)))
    return root / "images" / "train"


def as_voc(root):
    for n in range(12):
        voc(root / "Annotations" / f"frame_{n:06d}.xml", *[("hook", BOX)] * (n in (0, 6)))
    return root / "JPEGImages"


def as_labelme(root):
    for n in range(12):
        shapes = [{"label": "hook", "points": [BOX[:2], BOX[2:]], "shape_type": "rectangle"}] * (n in (0, 6))
        write(root / f"frame_{n:06d}.json", json.dumps({"shapes": shapes, "imagePath": f"frame_{n:06d}.PNG"}))
    return root


def as_cvat(root, source=""):
    boxes = "".join(f'<box frame="{n}" outside="{n % 2}" xtl="10" ytl="10" xbr="30" ybr="30"/>' for n in (0, 1, 6, 7))
    meta = f"<meta><job><size>12</size><mode>interpolation</mode><source>{source}</source></job></meta>"
    write(root / "annotations.xml", f'<annotations>{meta}<track id="4" label="hook">{boxes}</track></annotations>')
    return root / "images"


def as_mot(root):
    write(root / "gt" / "labels.txt", "hook")
    write(root / "seqinfo.ini", "[Sequence]\nseqLength=12")
    write(root / "gt" / "gt.txt", "1,4,11,11,20,20,1,1,1\n7,4,11,11,20,20,1,1,1\n")
    return root / "img1"


EXPORTS = pytest.mark.parametrize("export", [as_coco, as_yolo, as_ultralytics, as_voc, as_labelme, as_cvat, as_mot])
BOXED = {0: {"hook": [BOX]}, 6: {"hook": [BOX]}}


@EXPORTS
def test_labels_that_name_no_video_wait_for_the_users_word(project, tmp_path, export):
    export(tmp_path / "op9" / "week 3" / "task_12")
    before = contents(project)
    with pytest.raises(TrocarError, match="--video NAME"):
        project.import_labels(tmp_path / "op9" / "week 3")
    with pytest.raises(TrocarError, match="No video is called case7"):
        project.import_labels(tmp_path / "op9" / "week 3", video="case7")
    assert contents(project) == before
    assert project.import_labels(tmp_path / "op9" / "week 3", video="case1").videos == ["case1"]
    assert boxes_of(project, "case1") == BOXED


@EXPORTS
@pytest.mark.parametrize("folder", ["case1", "task_case1-2024_03_01_10_15_22-yolo 1.1"])
def test_a_folder_tells_the_video(project, tmp_path, export, folder):
    export(tmp_path / folder)
    assert project.import_labels(tmp_path / folder).videos == ["case1"]
    assert boxes_of(project, "case1") == BOXED
    assert project.import_labels(tmp_path / folder, empty=True).boxed_frames == 12


@EXPORTS
def test_pictures_tell_the_video_and_unopened_frames_are_empty_only_on_request(project, tmp_path, export):
    save_frames(export(tmp_path / "task_12"))
    with pytest.raises(TrocarError, match="are not those frames of case2"):
        project.import_labels(tmp_path / "task_12", video="case2")
    result = project.import_labels(tmp_path / "task_12")
    assert (result.videos, result.new_videos, boxes_of(project, "case1")) == (["case1"], [], BOXED)
    assert any("left 10 pictures" in note and "--empty" in note for note in result.notes)
    project.import_labels(tmp_path / "task_12", empty=True)
    assert boxes_of(project, "case1") == {n: {"hook": []} for n in range(12)} | BOXED


@EXPORTS
def test_pictures_of_another_surgery_are_a_video_of_their_own(project, tmp_path, export):
    save_frames(export(tmp_path / "task_12"), seed=3)
    [name] = project.import_labels(tmp_path / "task_12").new_videos
    assert boxes_of(project, name) == BOXED


def test_pictures_stand_in_for_the_video_of_a_cvat_task(empty, tmp_path):
    save_frames(as_cvat(tmp_path / "export", source="case5.mp4"))
    assert empty.import_labels(tmp_path / "export").new_videos == ["case5"]
    assert boxes_of(empty, "case5") == BOXED


def test_a_cvat_project_may_have_one_name_in_several_subsets(empty, tmp_path):
    subsets, tasks, images = ("Train", "Validation", "Test"), "", ""
    for n, subset in enumerate(subsets):
        save_frames(tmp_path / "export" / "images" / subset, n, "img{}.jpg".format, [0])
        tasks += f"<task><id>{n}</id><size>1</size><subset>{subset}</subset></task>"
        box = f'<box label="hook" xtl="{n}" ytl="10" xbr="30" ybr="30"/>'
        images += f'<image name="img0.jpg" subset="{subset}" task_id="{n}">{box}</image>'
    meta = f"<meta><project><tasks>{tasks}</tasks></project></meta>"
    empty.import_labels(write(tmp_path / "export" / "annotations.xml", f"<annotations>{meta}{images}</annotations>"))
    assert [boxes_of(empty, subset)[0]["hook"][0][0] for subset in subsets] == [0, 1, 2]


def test_the_subsets_of_a_cvat_project_in_yolo_are_told_apart_by_their_names(empty, tmp_path):
    for n, subset in enumerate(("Test", "Train")):
        save_frames(tmp_path / "export" / f"obj_{subset}_data", n, "img{}.jpg".format, [0])
        write(tmp_path / "export" / f"obj_{subset}_data" / "img0.txt", ROW)
    assert sorted(empty.import_labels(tmp_path / "export", classes=["hook"]).videos) == ["Test/export", "Train/export"]


@pytest.mark.parametrize(
    ("name", "operation"),
    [
        (lambda n: f"{n}c41e9b2-00600{n}", "batch"),
        (lambda n: f"7305184{n}-frame_00600{n}", "batch"),
        (lambda n: f"2024-03-0{n}_10-1{n}-22", "batch"),
        (lambda n: f"vlcsnap-2024-03-01-10h1{n}m22s12{n}", "batch"),
        (lambda n: f"Screenshot 2024-03-01 at 10.1{n}.22", "batch"),
        (lambda n: f"{n}f2504e0-4f89-41d3-9a0c-0305e82c330{n}", "batch"),
        (lambda n: f"{n}d41d8cd98f00b204e9800998ecf8427e", "batch"),
        (lambda n: "abcd"[n] * 5, "batch"),
        (lambda n: f"{['98e5bf', '659468', 'NLUS5V'][n - 1]}-frame_00000{n}", "batch"),
        (lambda n: f"frame_{[10, 30, 20][n - 1]}", "batch"),
        (lambda n: f"{n}c41e9b2-00600{n}_jpg.rf.{'a' * 31}{n}", "batch"),
        (lambda n: f"vlcsnap-2024-03-01-10h1{n}m22s12{n}_png.rf.{'a' * 31}{n}", "batch"),
        (lambda n: f"{n}c41e9b2-case7_00600{n}_jpg.rf.{'a' * 31}{n}", "case7"),
        (lambda n: f"case7_20240301_10_1{n}_22_Pro", "case7"),
        (lambda n: f"00_1{n}_22", "batch"),
        (lambda n: f"frame_1{n}.480", "batch"),
        (lambda n: f"t=1{n}.5s", "batch"),
        (lambda n: f"case7_10-1{n}-22", "case7"),
        (lambda n: f"case7_1{n}.52s", "case7"),
    ],
)
def test_loose_pictures_are_one_operation(empty, tmp_path, name, operation):
    root = tmp_path / "batch"
    for n, split in enumerate(("train", "train", "val"), 1):
        save_frames(root / "images" / split, n, lambda n: f"{name(n)}.jpg", [n])
        write(root / "labels" / split / f"{name(n)}.txt", ROW)
    assert empty.import_labels(root, classes=["hook"]).boxes == 3
    assert set(videos_of(empty).values()) == {(operation, "train")}


@pytest.mark.parametrize(
    ("names", "operations"),
    [
        ("xk2p9q_0001 m3v8zr_0002 qq71ab_0003 v02_0001 v02_0002", {"batch", "v02"}),
        ("3f2a_0100 b7c1_0125 ab12_0150", {"batch"}),
        ("a8Fk2LqZ Zp3mQw9x kLmnOp7R", {"batch"}),
        ("4711_0100 0815_0125 9034_0150", {"batch"}),
        ("case1_0100 case2_0125 case3_0150", {"case1", "case2", "case3"}),
        ("op_1.001 op_1.002 op_2.001 op_2.002", {"op_1", "op_2"}),
    ],
)
def test_short_random_names_are_told_from_one_picture_a_case_by_their_neighbours(empty, tmp_path, names, operations):
    for seed, name in enumerate(names.split()):
        save_frames(tmp_path / "batch", seed, f"{name}.jpg".format, [0])
    assert {video.operation for video in empty.add(tmp_path / "batch").videos} == operations


@pytest.mark.parametrize("held_out", [[1, 2], [4, 5]])
def test_splits_whose_nameless_frames_do_not_take_turns_stay_apart(empty, tmp_path, held_out):
    save_frames(tmp_path / "batch" / "train", 1, frames=[1, 2, 3])
    save_frames(tmp_path / "batch" / "test", 2, frames=held_out)
    assert {video.operation for video in empty.add(tmp_path / "batch").videos} == {"train", "test"}


@pytest.mark.parametrize("name", ["out_{:04d}.png", "scene{:05d}.png", "DSC{:05d}.JPG", "ezgif-frame-{:03d}.jpg"])
def test_a_prefix_that_a_tool_gives_to_any_videos_frames_names_none(empty, tmp_path, name):
    save_frames(tmp_path / "op9" / "frames", 1, name.format, range(2))
    [video] = empty.add(tmp_path / "op9").videos
    boxes = {name.format(n): [("hook", BOX)] for n in range(2)}
    with pytest.raises(TrocarError, match="--video NAME"):
        empty.import_labels(coco(tmp_path / "op10" / "labels.json", boxes))
    assert empty.import_labels(coco(tmp_path / "boxes" / "op9" / "labels.json", boxes)).videos == [video.name]


def test_cvats_frames_stay_unknown_after_a_conversion_to_another_layout(project, tmp_path):
    for n in (0, 3, 6):
        write(tmp_path / "case1" / "labels" / f"frame_{n:06d}.txt", ROW * (n != 3))
    project.import_labels(tmp_path / "case1", classes=["hook"])
    assert sorted(boxes_of(project, "case1")) == [0, 6]


def test_uploads_of_bare_frames_find_their_videos_by_content(project, tmp_path):
    for seed in (1, 2):
        save_frames(tmp_path / "export", seed, f"{seed}c41e9b2-{{:06d}}.png".format, [5])
        voc(tmp_path / "export" / f"{seed}c41e9b2-000005.xml", ("hook", BOX))
    assert project.import_labels(tmp_path / "export").videos == ["case1", "case2"]


def test_a_clock_time_is_no_frame_number(project, tmp_path):
    with pytest.raises(TrocarError, match="gives no frame of case1"):
        project.import_labels(voc(tmp_path / "2024-03-01_10-15-05.xml", ("hook", BOX)), video="case1")


def test_labels_of_several_videos_do_not_go_to_one(project, tmp_path):
    file = coco(tmp_path / "a.json", {"case1_1.png": [("hook", BOX)], "case2_2.png": [("hook", BOX)]})
    with pytest.raises(TrocarError, match="these name case1 and case2"):
        project.import_labels(file, video="case1")


def test_hd_pictures_that_another_tool_took_as_bt601_find_their_video(empty, tmp_path):
    clip = write_clip(tmp_path / "hd.mp4", 2, size=(1280, 720), draw=scene(1))
    empty.add(clip)
    file = voc(tmp_path / "export" / "hd_000001.xml", ("hook", BOX))
    Image.fromarray(other := scene(1)(1, (1280, 720))).save(file.with_suffix(".bmp"))
    assert np.abs(VideoFile.scan(clip).picture(1).astype(int) - other).mean() > 3
    assert empty.import_labels(file).videos == ["hd"]


@pytest.mark.parametrize("first", ["", "_flip"])
def test_altered_copies_share_their_originals_operation(empty, tmp_path, first):
    for seed, (video, tail) in enumerate((v, t) for v in ("v08", "v09") for t in ("", "_flip", "_rot90")):
        save_frames(tmp_path / (tail or "plain"), seed, f"{video}_{{:06d}}{tail}.jpg".format, [1, 2])
    empty.add(*sorted(tmp_path.glob(f"{first or 'plain'}/*.jpg")), *tmp_path.glob("*/*.jpg"))
    assert {name[:3] == operation for name, (operation, _) in videos_of(empty).items()} == {True}


def test_label_studios_timeline_and_boxes_reach_a_video_whose_upload_lost_its_punctuation(empty, tmp_path):
    empty.add(write_clip(tmp_path / "films" / "Case 2 (left).mp4", 50))
    box = {"x": 10, "y": 40, "width": 20, "height": 20}
    keys = [box | {"frame": n, "time": n / 25, "enabled": n == 1} for n in (1, 11)]
    results = [
        {"type": "videorectangle", "value": {"labels": ["Hook"], "sequence": keys}},
        {"type": "timelinelabels", "value": {"timelinelabels": ["Hook"], "ranges": [{"start": 1, "end": 30}]}},
        {"type": "timelinelabels", "value": {"timelinelabels": ["Bag"], "ranges": [{"start": 6, "end": 6}]}},
    ]
    task = {"data": {"video": "/data/upload/1/3fa9c2d1-Case_2_left.mp4"}, "annotations": [{"result": results}]}
    assert empty.import_labels(write(tmp_path / "export.json", json.dumps([task]))).boxes == 11
    assert tags_of(empty, "Case 2 (left)", "Hook") == dict.fromkeys(range(30), 1)
    assert tags_of(empty, "Case 2 (left)", "Bag") == dict.fromkeys(range(30), 0) | {5: 1}
    assert "Bag" not in boxes_of(empty, "Case 2 (left)")[5]

    del results[0], results[1]
    result = empty.import_labels(write(tmp_path / "export.json", json.dumps([task])), fps=20)
    assert any("does not say at what rate" in note for note in result.notes)
    assert tags_of(empty, "Case 2 (left)", "Hook") == dict.fromkeys(range(38), 1)


def test_label_studios_stretches_on_the_sound_track_are_tags_and_a_track_may_come_twice(project, tmp_path):
    keys = {"sequence": [{"x": 10, "y": 40, "width": 20, "height": 20, "frame": 1, "time": 0.04, "enabled": False}]}
    results = [
        {"id": "a", "type": "labels", "value": {"labels": ["Bag"], "start": 0.07, "end": 0.19, "channel": 0}},
        {"id": "b", "type": "videorectangle", "value": keys},
        {"id": "b", "type": "labels", "value": keys | {"labels": ["Hook", "Bloody"]}},
    ]
    task = {"data": {"video": "case1.mp4"}, "annotations": [{"result": results}]}
    result = project.import_labels(write(tmp_path / "export.json", json.dumps([task])))
    assert (result.boxes, tags_of(project, "case1", "Bag")) == (1, {2: 1, 3: 1, 4: 1})
    assert any("the labels Hook, Bloody" in note for note in result.notes)

    results.append({"id": "c", "type": "rectangle", "value": keys})
    with pytest.raises(TrocarError, match="a region has no label"):
        project.import_labels(write(tmp_path / "export.json", json.dumps([task])))
    with pytest.raises(TrocarError, match="JSON-MIN"):
        project.import_labels(
            write(tmp_path / "export.json", '[{"video": "a.mp4", "annotator": 1, "annotation_id": 1}]')
        )


@pytest.mark.parametrize("first", [0, 1])
def test_tags_at_25_fps_reach_pictures_that_are_numbered_by_the_second(empty, tmp_path, first):
    write_sequence(tmp_path / "stills", "video01", range(first, first + 4))
    empty.add(tmp_path / "stills")
    file = presence(tmp_path / "video01-tool.csv", hook={0: 0, 25: 1, 50: 1, 75: 0})
    with pytest.raises(TrocarError, match="with --fps 1"):
        empty.import_labels(file)
    empty.add(tmp_path / "stills", fps=1)
    empty.import_labels(file)
    assert tags_of(empty, "video01", "hook") == dict(enumerate([0, 1, 1, 0], first))
    empty.import_labels(presence(tmp_path / "video01-tool.csv", bag={n: n // 50 for n in range(60)}), fps=25)
    assert tags_of(empty, "video01", "bag") == dict(enumerate([0, 0, 1], first))


def test_the_summary_names_the_videos(project, tmp_path):
    as_coco(tmp_path / "task_12")
    line = [sys.executable, "-m", "trocar", "-p", project.folder, "import", tmp_path / "task_12", "--video", "case2"]
    printed = subprocess.run([*line, "--empty"], capture_output=True, text=True, check=True).stdout
    assert printed.startswith("Videos: case2\nBoxes: 2 on 12 frames")
