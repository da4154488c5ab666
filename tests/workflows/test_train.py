import json
import shutil
import socket

import clips
import numpy as np
import pytest
from filelock import FileLock
from studio.harness import film as film_squares
from studio.harness import make_project
from studio.harness import truth as square_in
from trainer import QUICK, SIZE, box, emptied, every_other, film, labelled_project, tag

import trocar
from trocar.core.arrays import Size
from trocar.core.boxes import Boxes, box_iou
from trocar.core.errors import ProjectError
from trocar.demo.scene import CLASSES
from trocar.formats.coco import CocoPicture, write_coco
from trocar.media.video import VideoFile
from trocar.training import loop


def weights(model):
    return (model.folder / "model.safetensors").read_bytes()


def selections(project):
    return [project.select(frames=3, strategy=name) for name in ("uniform", "frame-diff", "random", "hybrid")]


def test_nothing_of_a_held_out_operation_reaches_training_or_selection(trained, tmp_path):
    """With other pictures, boxes and tags on the held-out side, and then none at all, every result is the same."""
    other = labelled_project(tmp_path / "other", held_out_seed=9)
    shutil.rmtree(tmp_path / "other" / "c")
    assert selections(other) == selections(trained)
    assert weights(other.train(**QUICK)) == weights(trained.status().models[0])
    assert other.model().card == trained.model().card

    trained.hold_out("c", undo=True)  # so the comparison can fail
    assert weights(trained.train(**QUICK)) != weights(trained.status().models[0])


def test_nothing_of_a_held_out_block_or_its_margin_reaches_training_or_selection(tmp_path):
    results = []
    for seed in (1, 2):
        folder = tmp_path / str(seed)
        truth = film(folder, "a", 0, range(0, 175, 25)) | film(folder, "a", seed, range(175, 300, 25))
        project = trocar.Project(folder / "project")
        project.add(folder / "a")
        box(project, every_other(truth))
        tag(project, "a", truth)
        assert project.hold_out_block("a", 8, 12) == range(200, 276)
        results.append((selections(project), weights(project.train(**QUICK))))
    assert results[0] == results[1]
    assert project.evaluate().optimistic
    project.hold_out("a")
    assert project.evaluate().optimistic


def test_an_interrupted_training_carries_on_to_the_same_model(trained, monkeypatch):
    stages = []

    def interrupting(items, description, total):
        for done, item in enumerate(items):
            if description == "Training the student" and done == 1:
                raise KeyboardInterrupt
            yield item

    def recording(items, description, total):
        stages.append((description, total))
        return items

    monkeypatch.setattr(loop, "_CHECKPOINT_SECONDS", -1)
    with pytest.raises(KeyboardInterrupt):
        trocar.Project(trained.folder, interrupting).train(**QUICK)
    assert len(trained.status().models) == 1

    resumed = trocar.Project(trained.folder, recording).train(**QUICK)
    assert [(name, steps) for name, steps in stages if name.startswith("Train") and steps] == [
        ("Training the student", 1)
    ]
    assert weights(resumed) == weights(trained.status().models[0])
    assert not (trained.folder / "unfinished").exists()


def test_training_leaves_a_users_folders_alone_and_colleagues_can_read_its_model(trained):
    mine = [trained.folder / "unfinished" / "case9.mp4", trained.folder / "models" / "002" / "notes.txt"]
    for file in mine:
        file.parent.mkdir()
        file.write_text("mine")
    model = trained.train("teacher", **QUICK)
    assert [file.read_text() for file in mine] == ["mine", "mine"]
    assert (model.number, model.folder.name) == (3, "003")
    assert {file.stat().st_mode for file in model.folder.iterdir()} == {mine[0].stat().st_mode}


def test_with_the_weights_cached_nothing_opens_a_connection(trained, monkeypatch):
    attempts = []
    monkeypatch.setattr(socket, "getaddrinfo", lambda *address, **_: attempts.append(address) or [])
    monkeypatch.setattr(socket.socket, "connect", lambda _, address: attempts.append(address))
    trained.train(pool=1, **QUICK)
    trained.evaluate()
    assert not attempts


def test_the_seed_changes_the_model(trained):
    assert weights(trained.train(seed=1, **QUICK)) != weights(trained.status().models[0])


def test_the_card_says_what_the_model_is_and_saw(trained):
    card = json.loads((trained.status().models[0].folder / "model.json").read_text(encoding="utf-8"))
    assert card["classes"] == list(CLASSES)
    assert (card["architecture"]["network"], card["architecture"]["long_side"]) == ("student", 64)
    assert [video["operation"] for video in card["training"]["videos"]] == [
        video.content_hash[:12] for video in trained.status().videos[:2]
    ]
    assert (card["training"]["config"]["student"]["steps"], card["training"]["config"]["teacher"]["steps"]) == (4, 2)
    assert [card["training"][count] for count in ("boxed_frames", "tagged_frames", "pool_frames")] == [4, 8, 16]


def test_fully_boxed_footage_needs_no_teacher(tmp_path):
    project, truth = trocar.Project(tmp_path / "project"), film(tmp_path, "a", 0)
    project.add(tmp_path / "a")
    box(project, truth)
    assert project.train(**QUICK).number == 1
    assert not list((project.folder / "cache").rglob("*.npy"))


def test_the_teacher_recipe_learns_from_videos_of_several_shapes_and_a_class_added_later(trained, tmp_path):
    clips.write_clip(tmp_path / "tall.mp4", 6, size=(64, 96))
    trained.add(tmp_path / "tall.mp4")
    (tmp_path / "tall-tool.txt").write_text("Frame\thook\n0\t1\n3\t0\n")
    trained.import_labels(tmp_path / "tall-tool.txt")
    box(trained, {"b_000025.png": Boxes.of([(10, 10, 60, 50)])}, classes=["needle"])
    model = trocar.load_model(trained.train("teacher", **QUICK).folder)
    assert (model.card.architecture.network, model.classes[-1]) == ("teacher", "needle")
    assert len(model(np.zeros((SIZE.height, SIZE.width, 3), np.uint8), min_score=0))


@pytest.mark.parametrize(("recipe", "steps", "seed"), [("teacher", 60, 0), ("teacher-boxes", 120, 2)])
def test_the_teacher_finds_the_size_of_a_box_on_a_plain_scene(tmp_path, recipe, steps, seed):
    """Under GIoU alone, its boxes run away to the whole picture here."""
    project = make_project(tmp_path, film_squares(tmp_path))
    frames = range(0, 100, 20)
    pictures = [CocoPicture(f"one_{n}.jpg", Size(192, 112), Boxes.of([square_in("one", n)])) for n in frames]
    write_coco(tmp_path / "boxes.json", ["square"], pictures, "")
    project.import_labels(tmp_path / "boxes.json")
    project.train(recipe, seed=seed, size=96, steps=steps, pool=0)
    best = project.model()(VideoFile.scan(tmp_path / "one.mp4").picture(40), min_score=0)[:1]
    assert box_iou(best.xyxy, np.array([square_in("one", 40)])) > 0.7


def test_the_pool_is_bounded_but_keeps_every_boxed_frame(trained):
    trained.train(pool=2, **QUICK)
    assert trained.model().card.training.pool_frames == 4 + 2


def test_tags_and_empty_frames_alone_are_refused(tmp_path):
    project, truth = trocar.Project(tmp_path / "project"), film(tmp_path, "a", 0)
    project.add(tmp_path / "a")
    tag(project, "a", truth)
    box(project, every_other(emptied(truth)))
    with pytest.raises(ProjectError, match="No training frame has a box"):
        project.train()


def test_two_trainings_do_not_share_a_project(trained):
    with FileLock(trained.folder / ".training.lock"), pytest.raises(ProjectError, match="Another training"):
        trained.train(**QUICK)


@pytest.mark.parametrize("settings", [{"recipe": "best"}, {"size": 8}, {"steps": 0}, {"seed": -1}, {"pool": -1}])
def test_impossible_settings_are_refused(trained, settings):
    with pytest.raises(ProjectError, match=next(iter(settings))):
        trained.train(**settings)
