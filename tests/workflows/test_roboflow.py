"""Roboflow deals the pictures of one video out to every split, and adds altered copies under other hashes."""

import shutil

import pytest
from clips import number_of, numbered_picture, write_clip, write_sequence
from label_formats import BOX_FORMATS
from PIL import Image
from project.projects import boxes_of, coco, contents, videos_of, voc, write

from trocar import Project
from trocar.core.errors import LabelError, ProjectError
from trocar.project.store import Store
from trocar.project.videos import list_videos, open_source

PICTURES = [
    ("train", "Case-1_mp4-12"),
    ("train", "Case-1_mp4-12"),
    ("train", "Case-1_mp4-12"),
    ("valid", "Case-1_mp4-12"),
    ("test", "Case-1_mp4-13"),
    ("train", "c2_mp4-12"),
    ("valid", "c2_mp4-3"),
]
"""Picture n, counted from 1, shows n and has a box whose left edge is n."""


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path / "project")


def exported(root, layout="yolo"):
    listed = {}
    for n, (split, original) in enumerate(PICTURES, 1):
        stem = f"{original}_jpg.rf.{n:x}{'a' * 30}7"
        folder = root / split / ("images" if layout == "yolo" else "")
        folder.mkdir(parents=True, exist_ok=True)
        Image.fromarray(numbered_picture(n)).save(folder / f"{stem}.jpg")
        box = ("hook", [n, 16, n + 24, 48])
        if layout == "yolo":
            write(root / split / "labels" / f"{stem}.txt", f"0 {(n + 12) / 96} 0.5 0.25 0.5")
            write(root / "data.yaml", "train: ../train/images\nnc: 1\nnames: ['hook']\n")
        elif layout == "voc":
            voc(folder / f"{stem}.xml", box)
        else:
            listed.setdefault(split, {})[f"{stem}.jpg"] = [box]
            coco(folder / "_annotations.coco.json", listed[split])
    return root


def left_edges(project):
    """By the number that each boxed picture shows."""
    with Store(project.folder).reading() as db:
        sources = {video.name: open_source(db, video) for video in list_videos(db)}
    return {
        number_of(source.picture(frame)): boxes["hook"][0][0]
        for name, source in sources.items()
        for frame, boxes in boxes_of(project, name).items()
    }


@pytest.mark.parametrize("added", [False, True])
@pytest.mark.parametrize("layout", ["yolo", "voc", "coco"])
def test_each_copy_keeps_its_own_boxes_and_each_video_is_one_operation(project, tmp_path, layout, added):
    data = exported(tmp_path / "set", layout)
    if added:
        project.add(data)
    project.import_labels(data)
    assert left_edges(project) == {n: n for n in range(1, 8)}
    assert {name: operation for name, (operation, _) in videos_of(project).items()} == {
        **{f"{split}/Case-1.rf": "Case-1.rf" for split in ("train", "valid", "test")},
        **{f"{split}/c2.rf": "c2.rf" for split in ("train", "valid")},
    }
    before = contents(project)
    assert project.import_labels(data).number is None
    assert contents(project) == before


@pytest.mark.parametrize("label_format", [*BOX_FORMATS, "tags"])
def test_exported_labels_find_their_copies_again(project, tmp_path, label_format):
    project.import_labels(exported(tmp_path / "set"))
    result = project.import_labels(project.export_labels(tmp_path / "out", label_format).folder)
    assert (result.boxed_frames + result.tagged_frames, result.new_videos) == (len(PICTURES), [])
    assert left_edges(project) == {n: n for n in range(1, 8)}


def test_roboflows_own_split_cannot_be_held_out(project, tmp_path):
    data = exported(tmp_path / "set")
    project.add(data / "train")
    with pytest.raises(ProjectError, match="belongs to the training operation"):
        project.add(data / "valid", test=True)


@pytest.mark.parametrize("first", [True, False])
def test_the_source_shares_the_operation_but_gets_no_boxes(project, tmp_path, first):
    sources = [write_clip(tmp_path / "Case 1.mp4", 20), *write_sequence(tmp_path / "stills", "c2", [3, 12])]
    if first:
        project.add(*sources)
    project.import_labels(exported(tmp_path / "set"))
    project.add(*sources)
    project.hold_out("Case 1")
    assert boxes_of(project, "Case 1") == boxes_of(project, "c2") == {}
    assert len(set(videos_of(project).values())) == 2
    assert all((split == "test") == ("Case" in name) for name, (_, split) in videos_of(project).items())


def test_labels_without_their_pictures_do_not_go_to_the_source(project, tmp_path):
    project.add(write_clip(tmp_path / "c2.mp4", 20))
    data = exported(tmp_path / "set")
    shutil.rmtree(data / "valid" / "images")
    with pytest.raises(LabelError, match="Nothing was imported"):
        project.import_labels(data / "valid")


def test_masks_beside_the_pictures_are_left_out(project, tmp_path):
    data = exported(tmp_path / "set", "coco")
    for picture in list(data.glob("*/*.jpg")):
        Image.new("L", (96, 64)).save(picture.with_name(f"{picture.stem}_mask.png"))
    assert sum(video.frames for video in project.add(data).videos) == len(PICTURES)


def test_a_block_of_pictures_without_times_cannot_be_held_out(project, tmp_path):
    exported(tmp_path / "set")
    project.import_labels(tmp_path / "set")
    with pytest.raises(ProjectError, match="have no times"):
        project.hold_out_block(next(name for name in videos_of(project) if name.startswith("train/")), 0)
