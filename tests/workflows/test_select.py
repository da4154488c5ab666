from collections import Counter

import clips
import cv2
import numpy as np
import pytest
from trainer import SIZE, box, every_other, film, tag

import trocar
from trocar.core.errors import ProjectError

STRATEGIES = ["auto", "uniform", "frame-diff", "random", "hybrid", "coverage"]


@pytest.fixture
def project(tmp_path):
    project = trocar.Project(tmp_path / "project")
    truth = film(tmp_path, "a", 0)
    project.add(tmp_path / "a", clips.write_clip(tmp_path / "b.mp4", 140))
    project.add(clips.write_clip(tmp_path / "c.mp4", range(500, 520)), test=True)
    box(project, every_other(truth))
    return project


@pytest.mark.parametrize("strategy", STRATEGIES)
def test_asking_for_everything_gives_each_unboxed_training_frame_once(project, strategy):
    queue = project.select(frames=1000, strategy=strategy)
    assert sorted(entry[:2] for entry in queue) == [("a", n) for n in (25, 75, 125, 175)] + [
        ("b", n) for n in range(140)
    ]


@pytest.mark.parametrize("strategy", STRATEGIES)
def test_a_selection_replaces_the_queue(project, strategy):
    project.select(frames=30)
    assert len({entry[:2] for entry in project.select(frames=7, strategy=strategy)}) == 7
    assert project.status().queued_frames == 7


def test_a_frame_leaves_the_queue_once_boxed(project, tmp_path):
    project.select(frames=1000)
    box(project, film(tmp_path / "again", "a", 0))
    assert project.status().queued_frames == 140


def test_a_uniform_fraction_is_the_published_rule(project):
    queue = project.select(fraction=0.1, strategy="uniform")
    assert [frame for video, frame, _ in queue if video == "b"] == list(range(0, 140, 10))


def test_the_default_keeps_to_a_fraction_that_the_published_rule_would_overspend(project, caplog):
    assert len(project.select(fraction=0.6)) == round(0.6 * 148)
    assert len(project.select(fraction=0.6, strategy="uniform")) == 144
    assert "144 frames, not 89" in caplog.text


def test_minutes_buy_frames_at_the_projects_own_rate(project):
    status = project.status()
    seconds = 10 * status.train.boxes / status.train.boxed_frames
    assert len(project.select(minutes=10)) == int(600 / seconds)


def test_frame_difference_finds_the_cut(tmp_path):
    def draw(number, size):
        return np.full((size[1], size[0], 3), 40 + number + 100 * (number >= 17), np.uint8)

    project = trocar.Project(tmp_path)
    project.add(clips.write_clip(tmp_path / "cut.mp4", 30, draw=draw))
    assert [entry.frame for entry in project.select(frames=1, strategy="frame-diff")] == [17]


def tagged_film(tmp_path, labels_at, draw=lambda number, picture: picture):
    """200 seconds of noise, tagged with the classes that `labels_at` gives for each."""
    (tmp_path / "a").mkdir()
    truth = {}
    for number in range(200):
        picture = np.random.default_rng(number).integers(0, 255, (SIZE.height, SIZE.width, 3), np.uint8)
        cv2.imwrite(tmp_path / "a" / f"a_{25 * number:06d}.png", draw(number, picture))
        labels = labels_at(number)
        truth[f"a_{25 * number:06d}.png"] = trocar.Boxes.of([(0, 0, 9, 9)] * len(labels), labels)
    project = trocar.Project(tmp_path / "project")
    project.add(tmp_path / "a")
    tag(project, "a", truth)
    return project


def test_with_tags_the_default_spends_nothing_on_empty_frames_and_little_on_a_long_stretch_of_one_tool(tmp_path):
    project = tagged_film(tmp_path, lambda number: [] if number < 100 else [0] if number < 190 else [1 + number % 2])
    seconds = np.array([entry.frame // 25 for entry in project.select(frames=9)])
    assert seconds.min() >= 100
    assert {1 + second % 2 for second in seconds[seconds >= 190]} == {1, 2}


def test_coverage_passes_over_dark_and_blurred_frames(tmp_path):
    def spoil(number, picture):
        return [picture // 20, cv2.blur(picture, (9, 9)), picture, picture, picture][number % 5]

    queue = tagged_film(tmp_path, lambda _: [0], spoil).select(frames=20, strategy="coverage")
    assert {entry.frame // 25 % 5 for entry in queue} <= {2, 3, 4}
    assert np.diff([entry.frame // 25 for entry in queue]).max() < 25


@pytest.fixture
def small_teacher(monkeypatch):
    monkeypatch.setattr("trocar.workflows.selection.uncertainty._STEPS", 2)
    monkeypatch.setattr("trocar.training.input_config._TEACHER_SIZE", 70)


def test_uncertainty_differs_from_coverage_and_still_keeps_off_empty_frames(tmp_path, small_teacher):
    project = tagged_film(tmp_path, lambda number: [] if number < 100 else [0] if number < 190 else [1])
    box(project, {f"a_{25 * number:06d}.png": trocar.Boxes.of((8, 8, 40, 40)) for number in range(100, 110)})
    queue = project.select(frames=6, strategy="uncertainty")
    assert queue != project.select(frames=6, strategy="coverage")
    seconds = np.array([entry.frame // 25 for entry in queue])
    assert seconds.min() >= 100
    assert (seconds >= 190).sum() >= 2


def test_the_default_serves_the_operation_without_boxes_first_and_then_both_alike(trained):
    assert Counter(entry.video for entry in trained.select(frames=4)) == {"b": 4}
    assert Counter(entry.video for entry in trained.select(frames=8)) == {"a": 2, "b": 6}


def test_selecting_in_one_operation_leaves_the_others_queue(trained):
    assert {entry.video for entry in trained.select(frames=3, operation="B")} == {"b"}
    assert {entry.video for entry in trained.select(frames=2, operation="a")} == {"a"}
    trained.select(frames=1, operation="a")
    assert trained.status().queued_frames == 4
    for name, cause in [("c", "add --test"), ("d", "No operation")]:
        with pytest.raises(ProjectError, match=cause):
            trained.select(frames=1, operation=name)


def test_uncertainty_asks_the_teacher_and_needs_boxes_for_that(tmp_path, small_teacher):
    project, truth = trocar.Project(tmp_path / "project"), film(tmp_path, "a", 0)
    project.add(tmp_path / "a")
    tag(project, "a", truth)
    with pytest.raises(ProjectError, match="Begin with"):
        project.select(frames=2, strategy="uncertainty")
    box(project, every_other(truth))
    queue = project.select(frames=2, strategy="uncertainty")
    assert [(entry.frame % 50, entry.score > 0) for entry in queue] == [(25, True)] * 2


def test_held_out_frames_have_an_even_queue_of_their_own(project):
    project.select(frames=3)
    assert Counter(entry.video for entry in project.select(frames=4, test=True)) == {"c": 4}
    assert project.status().queued_frames == 7
    with pytest.raises(ProjectError, match="evenly"):
        project.select(frames=4, test=True, strategy="frame-diff")


def test_held_out_frames_are_drawn_without_regard_to_their_tags(tmp_path):
    project = tagged_film(tmp_path, lambda number: [] if number < 100 else [0])
    project.hold_out("a")
    assert [entry.frame // 25 < 100 for entry in project.select(frames=4, test=True)] == [True, True, False, False]


@pytest.mark.parametrize(
    "request_",
    [
        {},
        {"frames": 1, "minutes": 1},
        {"frames": 0},
        {"fraction": 10},
        {"minutes": np.nan},
        {"frames": 1, "strategy": "x"},
    ],
)
def test_a_bad_request_leaves_the_queue(project, request_):
    project.select(frames=3)
    with pytest.raises(ProjectError):
        project.select(**request_)
    assert project.status().queued_frames == 3


@pytest.mark.parametrize(("budget", "picked"), [({"minutes": 1e308}, 12), ({"fraction": 1e-320}, 1)])
def test_extreme_budgets_take_everything_or_the_least(trained, budget, picked):
    assert len(trained.select(strategy="uniform", **budget)) == picked
