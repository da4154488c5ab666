import shutil

import clips
import pytest
from project.projects import BOX, coco, confirm, draw, presence, tag
from trainer import QUICK, box, film

import trocar
from trocar.project.effort import Effort
from trocar.project.splits import footage
from trocar.project.store import Store

CLASSES = ("hook", "bag")


def test_following_the_advice_leads_from_nothing_to_a_scored_detector(tmp_path):
    project = trocar.Project(tmp_path / "project")

    def advised():
        return project.status().next.command.removeprefix("trocar ")

    assert advised().startswith("add")
    a, b = film(tmp_path, "a", 0, range(0, 300, 25)), film(tmp_path, "b", 1)
    project.add(tmp_path / "a", tmp_path / "b")
    assert advised() == "hold-out b"
    project.hold_out("b")
    assert advised().startswith("select --frames")
    queue = project.select(frames=10)
    assert advised() == "annotate"
    box(project, {name: a.pop(name) for name in (f"a_{entry.frame:06d}.png" for entry in queue)})
    assert advised() == "train"
    project.train(pool=0, **QUICK)
    assert advised().startswith("select --test")
    box(project, b)
    assert advised() == "evaluate"
    project.evaluate()
    assert advised().startswith("detect")
    moved = project.status().models[0].folder.rename(tmp_path / "moved")
    assert advised() == "train"
    moved.rename(project.status().models[0].folder)
    box(project, a)
    assert advised() == "train"


def test_one_operation_is_advised_a_block_of_time(tmp_path):
    project = trocar.Project(tmp_path)
    project.add(clips.write_clip(tmp_path / "case 1.mp4", 100))
    assert project.status().next.command == "trocar hold-out 'case 1' --from 3"


def test_parts_of_one_operation_are_never_advised_onto_two_sides(tmp_path, caplog):
    project = trocar.Project(tmp_path / "project")

    def add(name, frames, **options):
        project.add(clips.write_clip(tmp_path / f"{name}.mp4", frames), **options)

    add("case1_a", 5)
    add("case1_b", 6)
    assert project.status().next.command == "trocar group"
    add("case2_a", 7)
    add("case2_b", 8)
    assert project.status().next.command == "trocar hold-out case2_a case2_b"
    project.hold_out("case2_a", "case2_b")
    assert not caplog.text

    add("case2_c", 9)
    assert "case2_b is held out and case2_c is not" in caplog.text
    project.hold_out("case2_c", "case1_b")
    assert "case1_b is held out and case1_a is not" in caplog.text
    project.hold_out("case1_a")
    assert project.status().next.command == "trocar hold-out --undo case1_a"


def test_no_more_than_five_operations_are_proposed(tmp_path):
    for number in range(30):
        clips.write_sequence(tmp_path / f"case{number}", "", [number])
    project = trocar.Project(tmp_path / "project")
    project.add(*(tmp_path / f"case{number}" for number in range(30)))
    assert project.status().next.command == "trocar hold-out case25 case26 case27 case28 case29"


@pytest.mark.parametrize(("undone", "advice"), [(2, "train"), (3, "evaluate"), (4, "evaluate")])
def test_undoing_an_import_that_the_model_learned_from_calls_for_training(trained, undone, advice):
    """Import 2 tagged a training operation, 3 a held-out one, and 4 came after the model."""
    trained.import_labels(presence(trained.folder / "b.csv", hook={0: 1}))
    trained.imports.undo(4)
    if undone < 4:
        trained.imports.undo(undone)
    assert trained.status().next.command == f"trocar {advice}"


def test_the_figures_follow_every_change_though_they_are_cached(tmp_path):
    project = trocar.Project(tmp_path / "project")
    project.add(clips.write_clip(tmp_path / "a.mp4", 100), clips.write_clip(tmp_path / "b.mp4", range(100, 130)))
    changes = [
        lambda: project.import_labels(coco(tmp_path / "a.json", {"a_90.png": [("hook", BOX), ("bag", BOX)]}, CLASSES)),
        lambda: project.import_labels(presence(tmp_path / "b.csv", hook={0: 1, 25: 0})),
        lambda: draw(project, "a", 1, "hook", BOX),
        lambda: tag(project, "a", range(10), "bag", present=True),
        lambda: confirm(project, "a", 20, "bag"),
        lambda: project.classes.merge("bag", into="hook"),
        lambda: project.hold_out_block("a", 3),
        lambda: project.hold_out("b"),
        lambda: project.imports.undo(2),
        lambda: project.snapshots.restore(1),
    ]
    figures = [None]
    for change in changes:
        change()
        with Store(project.folder).reading() as db:
            figures.append((Effort.of(footage(db, "train")), Effort.of(footage(db, "test"))))
        assert figures[-1] != figures[-2]
        assert (project.status().train, project.status().test) == figures[-1]
    shutil.rmtree(project.folder / "cache")
    assert project.status().train == figures[-1][0]


def test_minutes_are_ten_seconds_a_box_and_one_a_tagged_frame(trained):
    status = trained.status().to_json()
    assert (status["boxed_frames"], status["tagged_frames"]) == (12, 16)
    assert status["annotation_minutes"] == round((10 * status["boxes"] + 16) / 60, 2)


@pytest.mark.parametrize(
    ("contents", "proposed"),
    [
        (["hook"] * 5 + ["arm"] * 3, "c4 c7"),
        (["hook", "hook", "hook", "hook bag"], "c2"),
        (["hook", "hook", "bag", "bag"], "c1 c3"),
        (["hook bag", "hook bag", "hook", "hook"], "c1"),
    ],
)
def test_a_proposed_split_keeps_each_class_on_both_sides_where_it_can(tmp_path, contents, proposed):
    project = trocar.Project(tmp_path / "project")
    project.add(*(clips.write_clip(tmp_path / f"c{n}.mp4", [n]) for n in range(len(contents))))
    boxes = {f"c{n}_0.png": [(name, BOX) for name in names.split()] for n, names in enumerate(contents)}
    project.import_labels(coco(tmp_path / "boxes.json", boxes, ("hook", "bag", "arm")))
    assert project.status().next.command == f"trocar hold-out {proposed}"


def test_no_block_of_a_single_picture_is_proposed(tmp_path):
    film(tmp_path, "a", 0, [0])
    project = trocar.Project(tmp_path / "project")
    project.add(tmp_path / "a")
    assert project.status().next.command == "trocar add --test VIDEO..."
