"""What holds after imports, merges and people's edits, and after taking any of them back."""

import numpy as np
import pytest
from clips import write_clip, write_sequence
from project.projects import (
    BOX,
    OTHER_BOX,
    boxes_of,
    coco,
    confirm,
    draft,
    drafted,
    draw,
    presence,
    tag,
    tags_of,
    videos_of,
    voc,
)

from trocar import Boxes, Project
from trocar.core.tags import TagInterval
from trocar.project.labels import VideoLabels, merge_classes, write_boxes, write_tags, write_verdict
from trocar.project.people import begin_edit
from trocar.project.queue import QueuedFrame, read_draft, read_entries, replace_queue, write_draft
from trocar.project.revisions import take_back
from trocar.project.splits import set_excluded, stretches
from trocar.project.store import Store
from trocar.project.videos import list_videos


@pytest.fixture
def project(tmp_path):
    project = Project(tmp_path / "project")
    project.add(write_clip(tmp_path / "v.mp4", 20))
    return project


@pytest.fixture
def box(project, tmp_path):
    """Import boxes of one class."""

    def import_boxes(name, frames, **options):
        pictures = {f"v_{frame}.png": [(name, box)] for frame, box in frames.items()}
        return project.import_labels(coco(tmp_path / "boxes.json", pictures, [name]), **options).number

    return import_boxes


def edit(project, change, assisted=False):
    with Store(project.folder).writing() as db:
        change(db, revision := begin_edit(db, "tester", assisted), list_videos(db)[0])
    return revision


def undo(project, revision):
    with Store(project.folder).writing() as db:
        take_back(db, revision)


def accept(frame):
    return lambda db, revision, video: write_boxes(db, revision, video.id, {frame: (Boxes.of(BOX), np.ones(1, bool))})


def leave(frame, state):
    return lambda db, revision, video: write_draft(db, revision, video, frame, Boxes.of(BOX), state)


def queued(project, split="train"):
    with Store(project.folder).reading() as db:
        return {entry.frame.frame: entry.state for entry in read_entries(db, split)}


def test_a_cumulative_import_stands_without_the_one_before_it(project, box, tmp_path):
    first = box("hook", {1: BOX, 2: BOX})
    second = project.import_labels(presence(tmp_path / "v-tool.csv", hook={5: 1, 6: 0})).number
    box("hook", {1: BOX, 2: BOX, 3: BOX})
    project.import_labels(presence(tmp_path / "v-tool.csv", hook={5: 1}))
    project.imports.undo(first)
    project.imports.undo(second)
    assert (list(boxes_of(project, "v")), tags_of(project, "v", "hook")) == ([1, 2, 3], {5: 1})


@pytest.mark.parametrize(("undone", "left"), [(1, [OTHER_BOX]), (2, [BOX])])
def test_either_import_can_be_undone_after_their_classes_were_merged(project, box, undone, left):
    box("hok", {1: BOX})
    box("hook", {1: OTHER_BOX})
    project.classes.merge("hok", into="hook")
    project.imports.undo(undone)
    assert boxes_of(project, "v") == {1: {"hook": left}}
    project.imports.undo(3 - undone)
    assert project.status().classes == []


def test_undoing_after_a_merge_brings_back_what_the_import_replaced(project, box):
    box("a", {1: BOX})
    box("b", {1: OTHER_BOX})
    box("b", {1: [1, 1, 9, 9]})
    project.classes.merge("a", into="b")
    project.imports.undo(3)
    assert boxes_of(project, "v") == {1: {"b": [BOX, OTHER_BOX]}}


def test_a_persons_boxes_return_when_the_import_that_overwrote_them_goes(project, box):
    box("hook", {0: BOX})
    draw(project, "v", 1, "hook", [1, 1, 9, 9])
    overwriting = box("hook", {1: BOX}, overwrite=True)
    box("hook", {1: OTHER_BOX})
    assert boxes_of(project, "v")[1] == {"hook": [OTHER_BOX]}
    project.imports.undo(overwriting)
    assert boxes_of(project, "v")[1] == {"hook": [[1, 1, 9, 9]]}


def test_classes_and_videos_go_with_the_last_import_that_needs_them(project, tmp_path):
    write_sequence(tmp_path / "set", "a", [1, 2])
    for frame in (1, 2):
        project.import_labels(voc(tmp_path / "set" / f"a_00000{frame}.xml", ("bag", BOX)))
    project.imports.undo(1)
    assert boxes_of(project, "a") == {2: {"bag": [BOX]}}
    project.imports.undo(2)
    assert (list(videos_of(project)), project.status().classes) == (["v"], [])


def test_boxes_that_never_name_a_class_leave_its_labels_alone(project, box, tmp_path):
    box("bag", {2: OTHER_BOX})
    project.import_labels(presence(tmp_path / "v-tool.csv", grasper={1: 1}, hook={1: 1, 2: 0}))
    files = [voc(tmp_path / "set" / f"v_{frame}.xml", ("grasper", BOX)) for frame in (1, 2)]
    assert "classes that these files never name on 2 frames" in project.import_labels(*files).notes[-1]
    assert boxes_of(project, "v") == {
        1: {"grasper": [BOX], "bag": []},
        2: {"grasper": [BOX], "bag": [OTHER_BOX], "hook": []},
    }
    tag(project, "v", range(2, 3), "hook", present=True)
    assert "hook" not in boxes_of(project, "v")[2]

    project.import_labels(*files, classes=["grasper", "bag"])
    assert boxes_of(project, "v") == {frame: {"grasper": [BOX], "bag": []} for frame in (1, 2)}


def test_a_class_that_the_tags_show_and_the_boxes_never_name_stays_unknown_between_tags(project, box, tmp_path):
    box("hook", {0: BOX})
    project.import_labels(voc(tmp_path / "v_1.xml", ("grasper", BOX)))
    tags = project.import_labels(presence(tmp_path / "v-tool.csv", hook={5: 1, 10: 1})).number
    assert boxes_of(project, "v")[1] == {"grasper": [BOX]}
    project.imports.undo(tags)
    assert boxes_of(project, "v")[1] == {"grasper": [BOX], "hook": []}


def test_a_video_gets_its_name_back_when_the_import_of_its_namesake_is_undone(project, tmp_path):
    write_sequence(tmp_path / "set", "v", [500])
    project.import_labels(voc(tmp_path / "set" / "v_000500.xml", ("bag", BOX)))
    assert "v" not in videos_of(project)
    project.imports.undo(1)
    assert videos_of(project) == {"v": ("v", "train")}


def test_an_assumed_absence_goes_with_the_import_that_brought_the_class(project, box, tmp_path):
    box("bag", {0: BOX})
    project.import_labels(voc(tmp_path / "v_1.xml", ("grasper", BOX)))
    box("bag", {2: BOX})
    project.imports.undo(1)
    assert boxes_of(project, "v") == {1: {"grasper": [BOX]}, 2: {"bag": [BOX]}}


def test_a_draft_keeps_its_class_when_another_takes_the_name(project, box):
    box("hook", {0: BOX})
    draft(project, "v", 1, "hook")
    project.classes.rename("hook", "L-hook")
    with Store(project.folder).writing() as db:
        merge_classes(db, ["hook"])
    assert drafted(project, "v", 1) == ["L-hook"]


def test_peoples_work_survives_changes_of_split_and_exclusions(project, box):
    box("hook", {0: BOX})
    with Store(project.folder).writing() as db:
        replace_queue(db, "train", [QueuedFrame("v", 4, 0)])
    for frame, state in enumerate(("begun", "passed", "skipped"), 1):
        edit(project, leave(frame, state))
    confirm(project, "v", 5, "hook")
    before = queued(project)
    assert before == {4: "waiting", 1: "begun", 2: "passed"}

    project.hold_out("v")
    assert (queued(project), queued(project, "test")) == ({}, {1: "begun", 2: "passed"})
    project.hold_out("v", undo=True)
    exclusion = edit(project, lambda db, revision, video: set_excluded(db, video, range(9), True, revision))
    assert queued(project) == {}
    undo(project, exclusion)
    assert queued(project) == before
    with Store(project.folder).reading() as db:
        [video] = list_videos(db)
        assert (read_draft(db, video, 3).state, list(VideoLabels.read(db, video.id).confirmed)) == ("skipped", [5])
        assert stretches(db, video, "excluded") == []


def test_each_decision_on_a_frame_can_be_taken_back(project, box):
    box("hook", {0: BOX})
    revisions = [edit(project, change) for change in (leave(1, "begun"), accept(1), leave(1, "passed"))]
    for boxed, waiting in (([0], {1: "passed"}), ([0, 1], {}), ([0], {1: "begun"})):
        assert (list(boxes_of(project, "v")), queued(project)) == (boxed, waiting)
        undo(project, revisions.pop())
    assert queued(project) == {}


def test_the_verdict_before_holds_again_when_one_is_taken_back(project, box):
    box("hook", {0: BOX})
    confirm(project, "v", 1, "hook")
    rejection = edit(project, lambda db, revision, v: write_verdict(db, revision, v.id, 1, Boxes.of(BOX), False))
    for confirmed, rejected in (([], [1]), ([1], [])):
        with Store(project.folder).reading() as db:
            labels = VideoLabels.read(db, 1)
        assert (list(labels.confirmed), list(labels.rejected)) == (confirmed, rejected)
        undo(project, rejection)


def test_having_watched_overrules_no_tag(project, tmp_path):
    project.import_labels(presence(tmp_path / "v-tool.csv", hook={0: 1}))
    tag(project, "v", range(1, 2), "hook", present=True)
    edit(project, lambda db, revision, v: write_tags(db, revision, v.id, [TagInterval(0, False, range(4))], True))
    assert tags_of(project, "v", "hook") == {0: 1, 1: 1, 2: 0, 3: 0}
    project.import_labels(presence(tmp_path / "v-tool.csv", hook={2: 1}))
    assert tags_of(project, "v", "hook") == {0: 1, 1: 1, 2: 1, 3: 0}


@pytest.mark.parametrize("block", [False, True])
def test_boxes_made_from_proposals_are_never_held_out_truth(project, box, block):
    box("hook", {0: BOX})
    edit(project, accept(1), assisted=True)
    edit(project, leave(2, "begun"), assisted=True)
    project.hold_out_block("v", 0, None) if block else project.hold_out("v")
    assert (list(boxes_of(project, "v")), queued(project, "test")) == ([0], {1: "waiting", 2: "begun"})
    assert drafted(project, "v", 2) == []
    project.hold_out("v", undo=True)
    assert (list(boxes_of(project, "v")), queued(project), drafted(project, "v", 2)) == ([0, 1], {2: "begun"}, ["hook"])
