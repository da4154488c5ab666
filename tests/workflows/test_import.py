import numpy as np
import pytest
from clips import numbered_picture, write_clip, write_sequence
from PIL import Image
from project.projects import (
    BOX,
    OTHER_BOX,
    boxes_of,
    coco,
    confirm,
    contents,
    draft,
    drafted,
    draw,
    presence,
    tag,
    tags_of,
    videos_of,
    voc,
    write,
)

from trocar import Project
from trocar.core.errors import LabelError, ProjectError


@pytest.fixture
def empty(tmp_path):
    return Project(tmp_path / "project")


@pytest.fixture
def project(empty, tmp_path):
    empty.add(write_clip(tmp_path / "films" / "v.mp4", 76))
    return empty


@pytest.fixture
def hook(tmp_path):
    """A file that boxes a hook on some frames of `v`."""

    def hook_file(name, frames):
        return coco(tmp_path / f"{name}.json", {f"v_{frame}.png": [("hook", box)] for frame, box in frames.items()})

    return hook_file


def test_labels_attach_by_number_and_not_by_position(empty, tmp_path):
    write_sequence(tmp_path / "stills", "v", [2, 10, 100])
    empty.add(tmp_path / "stills")
    empty.import_labels(coco(tmp_path / "v.json", {"v_100.png": [("hook", BOX)], "v_2.png": [("hook", OTHER_BOX)]}))
    assert boxes_of(empty, "v") == {2: {"hook": [OTHER_BOX]}, 100: {"hook": [BOX]}}


def test_formats_with_other_bases_land_on_the_same_frames(empty, tmp_path):
    write_clip(tmp_path / "clip" / "clip.mp4", 5)
    write(tmp_path / "clip" / "gt" / "gt.txt", "1,1,11,11,20,20,1,1,1\n5,1,11,11,20,20,1,1,1\n")
    assert empty.import_labels(tmp_path / "clip", classes=["hook"]).new_videos == ["clip"]
    empty.import_labels(voc(tmp_path / "clip_0.xml", ("hook", BOX)), voc(tmp_path / "clip_4.xml", ("hook", BOX)))
    boxes = "".join(f'<box frame="{n}" xtl="10" ytl="10" xbr="30" ybr="30"/>' for n in (0, 4))
    cvat = write(tmp_path / "clip.xml", f'<annotations><track id="1" label="hook">{boxes}</track></annotations>')
    assert empty.import_labels(cvat).boxed_frames == 2
    assert [frame for frame, boxes in boxes_of(empty, "clip").items() if boxes == {"hook": [BOX]}] == [0, 4]


def test_namesakes_are_told_by_folder_and_never_guessed(empty, tmp_path):
    empty.add(*(write_clip(tmp_path / f"case{n}" / "video.mp4", 30 + n) for n in (1, 2)))
    with pytest.raises(LabelError, match="could be in case1/video or case2/video"):
        empty.import_labels(voc(tmp_path / "labels" / "video_25.xml", ("hook", BOX)))
    both = {"case1/video_25.png": [("hook", BOX)], "case2/video_25.png": [("hook", OTHER_BOX)]}
    empty.import_labels(coco(tmp_path / "both.json", both))
    assert boxes_of(empty, "case1/video") == {25: {"hook": [BOX]}}
    assert boxes_of(empty, "case2/video") == {25: {"hook": [OTHER_BOX]}}

    before = contents(empty)
    assert empty.import_labels(empty.export_labels(tmp_path / "out").folder).boxed_frames == 2
    assert contents(empty) == before


def test_a_frame_that_the_folders_video_lacks_does_not_go_to_a_longer_namesake(empty, tmp_path):
    empty.add(*(write_clip(tmp_path / f"case{n}" / "video.mp4", 10 * n) for n in (1, 2)))
    with pytest.raises(LabelError, match="skipped 1 picture"):
        empty.import_labels(voc(tmp_path / "labels" / "case1" / "video_15.xml", ("hook", BOX)))


def test_bare_numbers_in_one_videos_folder_do_not_go_to_another(project, tmp_path):
    write_sequence(tmp_path / "op9", "frame", [5])
    project.add(tmp_path / "op9")
    project.import_labels(voc(tmp_path / "labels" / "v" / "frame_5.xml", ("hook", BOX)))
    assert (list(boxes_of(project, "v")), boxes_of(project, "op9")) == ([5], {})
    project.import_labels(voc(tmp_path / "labels" / "op9" / "frame_5.xml", ("hook", BOX)))
    assert list(boxes_of(project, "op9")) == [5]


@pytest.fixture
def uploaded(tmp_path):
    """Frames of `v` as Label Studio exports them."""
    for prefix, frame in (("3fa9c2d1", 5), ("73051846", 9)):
        write_sequence(tmp_path / "export", f"{prefix}-v", [frame])
        voc(tmp_path / "export" / f"{prefix}-v_{frame:06d}.xml", ("hook", BOX))
    return tmp_path / "export"


def test_uploaded_pictures_find_their_way_back(project, uploaded):
    assert project.import_labels(uploaded).new_videos == []
    assert list(boxes_of(project, "v")) == [5, 9]


def test_uploaded_pictures_of_one_video_are_one_operation(empty, uploaded):
    assert empty.import_labels(uploaded).boxes == 2
    assert len(set(videos_of(empty).values())) == 1


def test_yolo_folders_that_list_their_classes_in_other_orders_merge_by_name(project, tmp_path):
    for frame, names in enumerate(["hook\ngrasper\nbag", "grasper\nhook"]):
        write(tmp_path / f"set{frame}" / "classes.txt", names)
        project.import_labels(write(tmp_path / f"set{frame}" / f"v_{frame}.txt", f"{frame} 0.5 0.5 0.5 0.5"))
    assert project.status().classes == ["hook", "grasper", "bag"]
    assert [boxes["hook"] for boxes in boxes_of(project, "v").values()] == [[[24, 16, 72, 48]]] * 2


def test_swapped_label_files_of_a_short_and_a_long_video_are_reported(empty, tmp_path):
    empty.add(write_clip(tmp_path / "short.mp4", 51), write_clip(tmp_path / "long.mp4", 101))
    for name, frames in (("short", 101), ("long", 51)):
        presence(tmp_path / "tags" / f"{name}-tool.txt", hook=dict.fromkeys(range(0, frames, 25), 1))
    notes = " ".join(empty.import_labels(tmp_path / "tags").notes)
    assert "skipped 2 rows for frames that short does not have" in notes
    assert "long goes on to frame 100" in notes


def test_a_data_set_brings_its_labelled_pictures_but_not_their_neighbours(empty, tmp_path):
    write_sequence(tmp_path / "set", "a", [1, 2])
    write_sequence(tmp_path / "set", "unlabelled", [3, 4])
    assert empty.import_labels(voc(tmp_path / "set" / "a_000001.xml", ("hook", BOX))).new_videos == ["a"]
    assert list(videos_of(empty)) == ["a"]


@pytest.mark.parametrize(("shown", "videos"), [(5, 1), (0x5555, 2)])
def test_labels_go_to_a_namesake_only_if_their_picture_looks_like_its_frame(project, tmp_path, shown, videos):
    file = voc(tmp_path / "set" / "v_5.xml", ("hook", BOX))
    Image.fromarray(numbered_picture(shown)).save(file.with_suffix(".png"))
    project.import_labels(file)
    assert [bool(boxes_of(project, name)) for name in videos_of(project)] == [False] * (videos - 1) + [True]


def test_classes_merge_by_name_whatever_their_ids_order_and_spelling(project, tmp_path):
    project.import_labels(coco(tmp_path / "1.json", {"v_1.png": [("hook", BOX)]}, ["hook", "SpecimenBag"], ids=[3, 7]))
    second = coco(tmp_path / "2.json", {"v_2.png": [("Hook", BOX)]}, ["specimen_bag", "Hook"], ids=[1, 2])
    assert project.import_labels(second).new_classes == []
    assert project.status().classes == ["hook", "SpecimenBag"]
    assert boxes_of(project, "v") == {frame: {"hook": [BOX], "SpecimenBag": []} for frame in (1, 2)}


def test_unlabelled_is_not_empty_and_a_later_class_is_unknown_on_earlier_frames(project, tmp_path):
    result = project.import_labels(coco(tmp_path / "1.json", {"v_0.png": [("hook", BOX)], "v_1.png": []}))
    assert (result.boxed_frames, result.boxes) == (2, 1)
    project.import_labels(coco(tmp_path / "2.json", {"v_3.png": [("bag", BOX)]}, ["bag"]))
    project.import_labels(voc(tmp_path / "v_4.xml", ("bag", BOX)))
    assert boxes_of(project, "v") == {
        0: {"hook": [BOX]},
        1: {"hook": []},
        3: {"bag": [BOX]},
        4: {"hook": [], "bag": [BOX]},  # VOC declares no classes, so it covers them all
    }


def test_overhang_is_clipped_and_a_box_outside_is_reported(project, tmp_path):
    boxes = [("hook", BOX), ("hook", [80, 40, 98, 64]), ("hook", [200, 10, 220, 20])]
    result = project.import_labels(coco(tmp_path / "edge.json", {"v_0.png": boxes}))
    assert (result.boxes, result.clipped_boxes) == (2, 1)
    assert any("edge.json" in note and "skipped 1 box" in note for note in result.notes)
    assert boxes_of(project, "v") == {0: {"hook": [BOX, [80, 40, 96, 64]]}}


def test_a_declared_size_is_compared_with_the_upright_picture(empty, tmp_path):
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.fromarray(numbered_picture(1, (60, 40))).save(tmp_path / "v_1.jpg", exif=exif)
    pictures = {"v_1.jpg": [("hook", BOX)]}
    with pytest.raises(LabelError, match="picture of 60×40, but v frame 1 is 40×60"):
        empty.import_labels(coco(tmp_path / "v.json", pictures, size=(60, 40)))
    assert empty.import_labels(coco(tmp_path / "v.json", pictures, size=(40, 60))).boxes == 1


def test_size_mismatches_refuse_the_whole_import_and_show_on_a_sheet(project, tmp_path, hook):
    before, sheet = contents(project), tmp_path / "sheet.jpg"
    wrong = coco(tmp_path / "wrong.json", {f"v_{n}.png": [("hook", BOX)] for n in (1, 2, 3)}, size=(854, 480))
    with pytest.raises(LabelError, match=r"wrong\.json.* 2 more do not fit .*\n.*sheet\.jpg shows them"):
        project.import_labels(hook("right", {9: BOX}), wrong, sheet=sheet)
    assert contents(project) == before
    assert Image.open(sheet).size == (4 * 480, 300)


def test_a_sheet_shows_the_labels_on_their_frames(project, tmp_path, hook):
    with pytest.raises(LabelError, match=r"ends in \.jpg"):
        project.import_labels(hook("a", {1: BOX}), sheet=tmp_path / "sheet.pdf")
    tags = presence(tmp_path / "v-tool.csv", hook={0: 1})
    project.import_labels(hook("a", {3: OTHER_BOX}), tags, sheet=tmp_path / "sheet.jpg", dry_run=True)
    boxed, tagged = np.hsplit(np.asarray(Image.open(tmp_path / "sheet.jpg"), int), 2)
    assert boxed[30, 150].mean() > 128 > tagged[30, 150].mean()  # the cell that tells frame 3 from frame 0
    right_side = np.s_[160, 325:333]
    assert np.abs(boxed[right_side] - tagged[right_side]).max() > 50


def test_keys_without_pictures_are_reported(project, tmp_path, hook):
    result = project.import_labels(
        hook("longer", {70: BOX, 80: BOX, 90: BOX}), voc(tmp_path / "w_1.xml", ("hook", BOX))
    )
    assert result.boxed_frames == 1
    assert any("skipped 2 pictures" in note and "v_80.png" in note for note in result.notes)
    assert any("w_1.xml: skipped 1 picture" in note for note in result.notes)
    with pytest.raises(LabelError, match=r"w_1\.xml.*\nNothing was imported"):
        project.import_labels(tmp_path / "w_1.xml")


def test_tags_join_on_frame_numbers_and_an_untagged_tail_is_reported(project, tmp_path):
    result = project.import_labels(presence(tmp_path / "v-tool.csv", hook={0: 1, 25: 1, 50: 0}))
    assert tags_of(project, "v", "hook") == {0: 1, 25: 1, 50: 0}
    assert any("end at frame 50, and v goes on to frame 75" in note for note in result.notes)
    assert not project.import_labels(presence(tmp_path / "v-tool.csv", hook={0: 1, 25: 1, 50: 0, 75: 0})).notes


def test_tags_on_another_clock_than_the_pictures_are_refused(empty, tmp_path):
    write_sequence(tmp_path / "one-a-second", "v", [0, 1, 2])
    empty.add(tmp_path / "one-a-second")
    with pytest.raises(LabelError, match="only 1 of these 3 frames, so the two count frames differently"):
        empty.import_labels(presence(tmp_path / "v-tool.csv", hook={0: 1, 25: 1, 50: 0}))


def test_files_of_one_import_may_add_to_each_other(project, tmp_path, hook):
    both = coco(tmp_path / "both.json", {"v_1.png": [("bag", OTHER_BOX), ("hook", BOX)]}, ["bag", "hook"])
    tags = [presence(tmp_path / str(n) / "v-tool.csv", hook={n: 1, n + 1: 1}) for n in (0, 1)]
    result = project.import_labels(hook("a", {1: BOX}), both, *tags)
    assert (result.boxed_frames, result.boxes, result.tagged_frames) == (1, 2, 3)
    assert boxes_of(project, "v") == {1: {"hook": [BOX], "bag": [OTHER_BOX]}}


def test_files_of_one_import_may_not_contradict_each_other(project, tmp_path, hook):
    before = contents(project)
    with pytest.raises(LabelError, match=r"a\.json.* and .*b\.json.* give v frame 1 different boxes"):
        project.import_labels(hook("a", {1: BOX}), hook("b", {1: OTHER_BOX}))
    with pytest.raises(LabelError, match="give v frame 7 different tags"):
        project.import_labels(*(presence(tmp_path / str(n) / "v-tool.csv", hook={6: 1, 7: n}) for n in (0, 1)))
    assert contents(project) == before


def test_a_dry_run_and_a_repeat_report_the_same_and_store_nothing(project, tmp_path, hook):
    files = hook("a", {1: BOX, 2: [80, 40, 99, 60]}), presence(tmp_path / "v-tool.csv", bag={0: 1, 75: 0})
    before, rehearsed = contents(project), project.import_labels(*files, dry_run=True)
    assert contents(project) == before
    real = project.import_labels(*files)
    assert vars(rehearsed) == vars(real) | {"number": None}
    after, repeated = contents(project), project.import_labels(*files)
    assert vars(repeated) == vars(rehearsed) | {"new_classes": []}
    assert contents(project) == after


def test_a_dry_run_makes_no_project(empty, tmp_path):
    write_sequence(tmp_path / "set", "a", [1])
    result = empty.import_labels(voc(tmp_path / "set" / "a_000001.xml", ("hook", BOX)), dry_run=True)
    assert (result.new_videos, result.boxes) == (["a"], 1)
    assert not empty.folder.exists()


def test_a_refused_first_import_makes_no_project(empty, tmp_path):
    write_sequence(tmp_path / "set", "a", [1])
    with pytest.raises(LabelError, match="is for a picture of"):
        empty.import_labels(coco(tmp_path / "set" / "a.json", {"a_000001.png": [("hook", BOX)]}, size=(50, 50)))
    assert not empty.folder.exists()


def test_a_first_import_keeps_the_pictures_inside_the_project_by_relative_path(empty, tmp_path):
    write_sequence(empty.folder / "set", "a", [1])
    empty.import_labels(voc(empty.folder / "set" / "a_000001.xml", ("hook", BOX)))
    moved = Project(empty.folder.rename(tmp_path / "moved"))
    assert (moved.videos.problems(), boxes_of(moved, "a")) == ({}, {1: {"hook": [BOX]}})


def test_a_persons_boxes_give_way_only_on_request(project, tmp_path, hook):
    project.import_labels(hook("first", {1: BOX, 2: BOX, 3: BOX}))
    draw(project, "v", 1, "hook", [1, 1, 9, 9])
    draw(project, "v", 2, "hook")
    pictures = {f"v_{n}.png": [("hook", OTHER_BOX), ("bag", BOX)] for n in (1, 2, 3)}
    second = coco(tmp_path / "second.json", pictures, ["hook", "bag"])
    result = project.import_labels(second)
    assert (result.kept_frames, result.replaced_frames) == (2, 1)
    assert "such as v frame 1. `--overwrite`" in result.notes[-1]
    assert [boxes["hook"] for boxes in boxes_of(project, "v").values()] == [[[1, 1, 9, 9]], [], [OTHER_BOX]]
    assert [boxes["bag"] for boxes in boxes_of(project, "v").values()] == [[BOX]] * 3

    kept, result = boxes_of(project, "v"), project.import_labels(second, overwrite=True)
    assert [boxes["hook"] for boxes in boxes_of(project, "v").values()] == [[OTHER_BOX]] * 3
    project.imports.undo(result.number)
    assert boxes_of(project, "v") == kept


def test_a_persons_tags_give_way_only_on_request(project, tmp_path, hook):
    project.import_labels(presence(tmp_path / "v-tool.csv", hook={0: 0}))
    tag(project, "v", range(1, 4, 2), "hook", present=False)
    files = presence(tmp_path / "v-tool.csv", hook=dict.fromkeys(range(3), 1)), hook("a", {3: BOX})
    assert project.import_labels(*files).kept_frames == 2
    assert (tags_of(project, "v", "hook"), boxes_of(project, "v")) == ({0: 1, 1: 0, 2: 1, 3: 0}, {})
    project.import_labels(*files, overwrite=True)
    assert (tags_of(project, "v", "hook")[1], boxes_of(project, "v")) == (1, {3: {"hook": [BOX]}})


def test_a_persons_draft_and_verdict_give_way_only_on_request(project, tmp_path, hook):
    project.import_labels(hook("first", {0: BOX}))
    draft(project, "v", 1, "hook")
    confirm(project, "v", 2, "hook")
    file = coco(tmp_path / "empty.json", {"v_1.png": [], "v_2.png": []})
    assert project.import_labels(file).kept_frames == 2
    assert (drafted(project, "v", 1), list(boxes_of(project, "v"))) == (["hook"], [0])
    project.import_labels(file, overwrite=True)
    assert list(boxes_of(project, "v")) == [0, 1, 2]


def test_any_import_can_be_undone_with_what_only_it_brought(project, tmp_path, hook):
    project.import_labels(hook("first", {1: BOX}))
    write_sequence(tmp_path / "set", "a", [1])
    files = voc(tmp_path / "set" / "a_000001.xml", ("bag", BOX)), presence(tmp_path / "v-tool.csv", bag={0: 1})
    project.import_labels(*files, hook("second", {1: OTHER_BOX}))
    project.import_labels(hook("third", {2: BOX}))
    history = [
        (each.number, len(each.files), each.boxed_frames, each.tagged_videos) for each in project.imports.history()
    ]
    assert history == [(1, 1, 1, 0), (2, 3, 2, 1), (3, 1, 1, 0)]

    project.imports.undo(2)
    assert boxes_of(project, "v") == {1: {"hook": [BOX]}, 2: {"hook": [BOX]}}
    assert (list(videos_of(project)), project.status().classes) == (["v"], ["hook"])
    project.imports.undo(1)
    assert boxes_of(project, "v") == {2: {"hook": [BOX]}}
    with pytest.raises(ProjectError, match="no import 2"):
        project.imports.undo(2)
