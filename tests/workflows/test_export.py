import csv
import json
import sys

import pytest
from clips import SIZE, number_of, numbered_picture, write_clip
from label_formats import BOX_FORMATS
from pycocotools.coco import COCO

from trocar import Detection, Project
from trocar.core.boxes import Boxes
from trocar.core.errors import TrocarError
from trocar.core.keypoints import NO_KEYPOINTS
from trocar.core.progress import silent
from trocar.media.names import frame_of
from trocar.media.stills import read_picture
from trocar.media.writing import VideoWriter
from trocar.project.frames import boxed_by_split
from trocar.project.labels import class_names, write_verdict
from trocar.project.masks import add_mask, read_masks, remove_mask
from trocar.project.naming import file_stem
from trocar.project.people import begin_edit
from trocar.project.store import Store
from trocar.workflows.export.labels import export_labels, export_queue

CLASSES = ["=hook", "../../clip"]
BOX = [10, 20, 40.5, 50]
TRUTH = {("a", 0): [], ("a", 3): [("=hook", BOX)], ("b", 2): [("../../clip", BOX)]}


class EvenHooks:
    """Finds a hook on the pictures with an even number."""

    classes, keypoints, threshold = ["other", *CLASSES], NO_KEYPOINTS, 0.3

    def detect(self, pictures, min_score=None):
        return [Boxes.of([] if number_of(picture) % 2 else BOX, 1, 0.75) for picture in pictures]


def import_boxes(project, frames, classes=CLASSES, ignore=False):
    left, top, right, bottom = BOX
    box = {"bbox": [left, top, right - left, bottom - top], "iscrowd": int(ignore)}
    dataset = {
        "categories": [{"id": name, "name": name} for name in classes],
        "images": [{"id": n, "file_name": f"{video}_{frame}.jpg"} for n, (video, frame) in enumerate(frames)],
        "annotations": [
            {"image_id": n, "category_id": name, **box} for n, boxes in enumerate(frames.values()) for name, _ in boxes
        ],
    }
    path = project.folder.parent / "boxes.json"
    path.write_text(json.dumps(dataset))
    project.import_labels(path)


def stored(project):
    with Store(project.folder).reading() as db:
        classes, boxed = class_names(db), boxed_by_split(db)
    return {
        (each.video.name, each.frame): [
            (classes[label], xyxy)
            for label, xyxy in zip(each.known.boxes.labels, each.known.boxes.xyxy.tolist(), strict=True)
        ]
        for group in boxed.values()
        for each in group
    }


@pytest.fixture(scope="module")
def clips(tmp_path_factory):
    folder = tmp_path_factory.mktemp("clips")
    return write_clip(folder / "a.mp4", 25, fps=5), write_clip(folder / "b.mp4", range(1000, 1010), fps=5)


@pytest.fixture
def empty(tmp_path, clips):
    project = Project(tmp_path / "project")
    project.add(clips[0])
    project.add(clips[1], test=True)
    return project


@pytest.fixture
def project(empty):
    import_boxes(empty, TRUTH)
    return empty


@pytest.fixture
def export(empty, tmp_path):
    return lambda *options: export_labels(Store(empty.folder), tmp_path / "deep/out", silent, *options)


@pytest.mark.parametrize("name", [*BOX_FORMATS, "tags", "kitti"])
def test_nothing_to_export_is_an_error_that_writes_no_file(export, tmp_path, name):
    with pytest.raises(TrocarError, match=r"No frame has|cannot be written as kitti"):
        export(name)
    assert list(tmp_path.glob("deep/out/*")) == []


def test_a_pose_needs_points(project, export):
    with pytest.raises(TrocarError, match="No class has points"):
        export("yolo-pose")


@pytest.mark.parametrize(("name", "warns"), [("yolo", True), ("voc", True), ("coco", False)])
def test_tracks_are_not_dropped_in_silence(project, export, caplog, name, warns):
    project.labels.write("a", {1: [Detection("=hook", 1, tuple(BOX), track=4)]})
    export(name)
    assert ("has no tracks" in caplog.text) == warns


@pytest.mark.parametrize("name", BOX_FORMATS)
def test_labels_come_back_to_a_fresh_project_and_to_their_own(project, export, tmp_path, name):
    exported = export(name, EvenHooks())
    assert (exported.pictures, exported.model_labelled, exported.left_out) == (5, 2, 0)
    for picture in exported.folder.rglob("*.jpg"):
        video, frame = frame_of(picture.name)
        assert number_of(read_picture(picture, "RGB")) == frame + 1000 * (video == "b")
        part = "test" if video == "b" else "train" if (video, frame) in TRUTH else "model-labelled"
        assert name == "coco" or part in picture.relative_to(exported.folder).parts
    assert [path.name for path in (tmp_path / "deep").iterdir()] == ["out"]

    fresh = Project(tmp_path / "fresh")
    assert any("model labelled" in note for note in fresh.import_labels(exported.folder).notes)
    assert stored(fresh) == TRUTH
    assert project.import_labels(exported.folder).replaced_frames == 0
    assert stored(project) == TRUTH


@pytest.mark.parametrize(("name", "left_out"), [("coco", 0), ("yolo", 2), ("voc", 1), ("cvat", 1), ("mot", 1)])
def test_unknown_classes_and_ignore_regions_never_become_background(project, export, name, left_out):
    import_boxes(project, {("a", 7): []}, classes=CLASSES[:1])
    import_boxes(project, {("a", 8): [("=hook", BOX)]}, ignore=True)
    exported = export(name)
    assert (exported.pictures, exported.left_out) == (5 - left_out, left_out)
    assert len(list(exported.folder.rglob("*.jpg"))) == exported.pictures
    assert project.import_labels(exported.folder).replaced_frames == 0


def test_a_format_that_can_hold_no_frame_says_so(project, export):
    import_boxes(project, {("a", 7): []}, classes=["bag"])
    with pytest.raises(TrocarError, match="--format coco"):
        export("yolo")


def test_coco_lists_true_frames_first_and_marks_the_models(project, export):
    coco = COCO(export("coco", EvenHooks()).folder / "annotations.json")
    assert [(image["file_name"], image["split"], image.get("origin")) for image in coco.imgs.values()] == [
        ("images/a_000000.jpg", "train", None),
        ("images/a_000003.jpg", "train", None),
        ("images/b_000002.jpg", "test", None),
        ("images/a_000010.jpg", "train", "model-labelled"),
        ("images/a_000020.jpg", "train", "model-labelled"),
    ]
    assert [box.get("score") for box in coco.anns.values()] == [None, None, 0.75, 0.75]


@pytest.mark.parametrize(("tags", "written", "left_out"), [(",", 2, 0), ("0,", 1, 0), ("1,1", 1, 1)])
def test_tags_outrank_the_model(project, export, tmp_path, tags, written, left_out):
    (tmp_path / "a.csv").write_text(f"frame,{','.join(CLASSES)}\n1,1,1\n10,{tags}\n")
    project.import_labels(tmp_path / "a.csv")
    exported = export("yolo", EvenHooks())
    assert (exported.model_labelled, exported.left_out) == (written, left_out)


@pytest.mark.parametrize("detector", [None, EvenHooks()])
def test_boxes_judged_right_are_exported_and_those_judged_wrong_never(project, export, detector):
    right = [50, 5, 70, 25]
    with Store(project.folder).writing() as db:
        revision, video = begin_edit(db, "tester"), project.status().videos[0].id
        write_verdict(db, revision, video, 7, Boxes.of(right, 1), right=True)
        write_verdict(db, revision, video, 10, Boxes.of(BOX, 0), right=False)
    coco = COCO(export("coco", detector).folder / "annotations.json")
    found = {
        (coco.imgs[each["image_id"]]["file_name"][7:], each["iscrowd"], *each["bbox"]) for each in coco.anns.values()
    }
    assert ("a_000007.jpg", 0, 50, 5, 20, 20) in found
    assert (("a_000007.jpg", 1, 0, 0, *SIZE) in found) == (detector is None)  # the rest of the frame is unknown
    assert not any(name == "a_000010.jpg" for name, *_ in found)


def test_tags_keep_unknown_blank_and_formulas_text(project, export, tmp_path, clips):
    (tmp_path / "log.csv").write_text("video,tool,start,end\na,=hook,1,1.4\n")
    project.import_labels(tmp_path / "log.csv")
    folder = export("tags", EvenHooks()).folder

    def table(part):
        return list(csv.reader((folder / part / "tags.csv").read_text("utf-8-sig").splitlines()))

    assert table("train")[0] == ["video", "operation", "frame", "'=hook", "../../clip"]
    assert [row[2:] for row in table("train")[1:]] == [["0", "0", "0"], ["3", "1", "0"], ["5", "1", ""], ["6", "1", ""]]
    assert table("test")[1:] == [["b", "b", "2", "0", "1"]]
    assert [row[2:] for row in table("model-labelled")[1:]] == [["10", "1", ""], ["20", "1", ""]]

    fresh = Project(tmp_path / "fresh")
    fresh.add(*clips)
    imported = fresh.import_labels(folder)
    assert (imported.tagged_frames, imported.new_classes) == (5, CLASSES)


def test_namesakes_stay_apart(tmp_path):
    project = Project(tmp_path / "project")
    project.add(*(write_clip(tmp_path / f"case{n}/video.mp4", range(100 * n, 100 * n + 4)) for n in (1, 2)))
    import_boxes(project, {("case1_video", 2): [], ("case2_video", 2): [("=hook", BOX)]})
    folder = export_labels(Store(project.folder), tmp_path / "out", silent, "yolo").folder
    fresh = Project(tmp_path / "fresh")
    fresh.import_labels(folder)
    assert stored(fresh) == {("case1_video", 2): [], ("case2_video", 2): [("=hook", BOX)]}
    assert project.import_labels(folder).replaced_frames == 0


@pytest.mark.parametrize("label_format", [*BOX_FORMATS, "tags"])
def test_exporting_what_was_imported_again_gives_the_same_files(empty, tmp_path, label_format):
    def export(name):
        folder = empty.export_labels(tmp_path / name, label_format).folder
        return {file.relative_to(folder): file.read_bytes() for file in folder.rglob("*") if file.is_file()}

    import_boxes(empty, TRUTH)
    first = export("first")
    empty.import_labels(tmp_path / "first")
    assert export("second") == first


def test_a_video_of_ours_is_not_replaced_once_it_has_been_added(empty, tmp_path):
    with VideoWriter(overlay := tmp_path / "overlay.mp4", SIZE, 25) as writer:
        writer.write(numbered_picture(7))
    empty.add(overlay)
    import_boxes(empty, TRUTH)
    for precious in (overlay, empty.folder / "trocar.sqlite", tmp_path / "boxes.json"):
        with pytest.raises(TrocarError, match="already there"):
            empty.describe(precious)


@pytest.mark.skipif(sys.platform != "linux", reason="other systems have no such names")
def test_a_name_in_another_encoding_does_not_stop_the_other_videos(empty, tmp_path):
    write_clip(tmp_path / "in/bad.mp4", [7]).rename(tmp_path / "in/h\udce9patique.mp4")
    write_clip(tmp_path / "in/good.mp4", [8])
    added = empty.add(tmp_path / "in")
    assert ([video.name for video in added.videos], "Rename it" in str(*added.failures)) == (["good"], True)


def test_a_folder_in_use_is_left_alone(project, export):
    export()
    with pytest.raises(TrocarError, match="is not empty"):
        export("voc")


def test_queued_frames_go_out_and_their_labels_come_back(empty, tmp_path):
    store, folder = Store(empty.folder), tmp_path / "queue"
    with pytest.raises(TrocarError, match="queue is empty"):
        export_queue(store, folder, silent)
    queued = empty.select(frames=2, strategy="uniform") + empty.select(frames=1, strategy="uniform", test=True)
    assert export_queue(store, folder, silent).pictures == 3
    for picture in list(folder.iterdir()):
        picture.with_suffix(".txt").write_text("0 0.5 0.5 1 1")
    (folder / "classes.txt").write_text("hook")
    empty.import_labels(folder)
    assert stored(empty) == {(each.video, each.frame): [("hook", [0, 0, *SIZE])] for each in queued}


@pytest.mark.parametrize("mask_stays", [True, False])
def test_boxes_on_masked_pictures_come_back_to_their_held_out_video(tmp_path, mask_stays):
    project, folder = Project(tmp_path / "project"), tmp_path / "queue"
    project.add(write_clip(tmp_path / "case1/video.mp4", 4))
    [video] = project.add(write_clip(tmp_path / "case2/video.mp4", range(0xFF0F, 0xFF13)), test=True).videos
    with Store(project.folder).writing() as db:
        add_mask(db, video, (0, 50.5, 96, 64), shared=False)
    queued = project.select(frames=2, test=True)
    project.export_queue(folder)
    with Store(project.folder).writing() as db:
        for mask in [] if mask_stays else read_masks(db, video):
            remove_mask(db, mask.id)
    for picture in list(folder.iterdir()):
        picture.with_suffix(".txt").write_text("0 0.5 0.5 1 1")
    assert project.import_labels(folder, classes=["hook"]).new_videos == []
    assert stored(project).keys() == {(each.video, each.frame) for each in queued}


@pytest.mark.parametrize("name", BOX_FORMATS)
@pytest.mark.parametrize("stem", ["n" * 246, "手" * 82], ids=["letters", "characters"])
def test_a_video_with_the_longest_name_goes_out_and_comes_back(tmp_path, name, stem):
    project = Project(tmp_path / "project")
    project.add(write_clip(tmp_path / f"{stem}.mp4", 4))
    import_boxes(project, {(file_stem(stem), 2): [("=hook", BOX)]})
    imported = project.import_labels(project.export_labels(tmp_path / "out", name).folder)
    assert (imported.boxed_frames, imported.new_videos) == (1, [])
