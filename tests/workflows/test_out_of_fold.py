"""Cross-validation, the learning curve, and selection by class."""

import json
import logging

import pytest
from project.projects import BOX, coco
from trainer import QUICK, SIZE, box, every_other, film

from trocar.core.errors import LeakageError, ProjectError
from trocar.core.progress import silent
from trocar.project.splits import footage
from trocar.project.store import Store
from trocar.workflows.study import out_of_fold
from trocar.workflows.study.folds import folds_by_operation, untaught
from trocar.workflows.study.learning_curve import Arm, best_labels, expected_gains


@pytest.fixture
def three(trained, tmp_path):
    """Training has boxes in `a`, `d` and the two parts of `e`, and none in `b`."""
    for seed, name in enumerate(("d", "e_part1", "e_part2"), 5):
        truth = film(tmp_path / "more", name, seed)
        trained.add(tmp_path / "more" / name)
        box(trained, every_other(truth))
    return trained


@pytest.fixture
def fits(monkeypatch):
    """The videos that each fit that really ran learned from, and those it was asked about."""
    ran, detect = [], out_of_fold.Fit.detect

    def recording(fit, progress):
        ran.append(tuple({each.video.name for each in side} for side in (fit.train, fit.asked)))
        return detect(fit, progress)

    monkeypatch.setattr(out_of_fold.Fit, "detect", recording)
    return ran


def test_each_training_operation_is_scored_once_by_a_model_that_never_saw_it(three, fits, caplog):
    caplog.set_level(logging.INFO, "trocar")
    result = three.cross_validate(3, **QUICK)
    assert "3 fits to do: about 1 minute" in caplog.text
    assert [asked for _, asked in fits] == [{"e_part1", "e_part2"}, {"a"}, {"d"}]
    assert all(learned == {"a", "b", "d", "e_part1", "e_part2"} - asked for learned, asked in fits)
    figures = json.loads(json.dumps(result.to_json(), allow_nan=False))
    assert figures["mean"]["map50"] == pytest.approx(sum(fold["map50"] for fold in figures["folds"]) / 3)
    assert list(figures["per_operation"]) == ["e_part1", "e_part2", "a", "d"]
    assert figures["qualifiers"] == ["quick teacher"]
    assert len(json.loads(result.detections.read_text())["images"]) == figures["presence"]["frames"] == 20

    sorted((three.folder / "cache" / "out-of-fold").glob("*.npy"))[0].unlink()  # as if it had been interrupted
    assert three.cross_validate(3, **QUICK).to_json() == result.to_json()
    assert len(fits) == 4


def test_folds_may_train_a_whole_recipe(three):
    result = three.cross_validate(2, recipe="teacher", **QUICK)
    assert (result.evaluation.qualifiers, result.evaluation.scores.frames) == (["teacher recipe"], 16)
    assert not list((three.folder / "cache").glob("folds/*"))


def test_a_class_that_only_one_fold_has_is_named(three, tmp_path):
    assert untaught(folds_by_operation(Store(three.folder), 2, silent)) == []
    three.import_labels(coco(tmp_path / "d.json", {"d_000025.png": [("needle", BOX)]}, ["needle"], size=SIZE))
    assert "Only one fold has boxes of needle." in three.cross_validate(2, **QUICK).evaluation.caveats[1]


def test_folds_need_operations_that_are_not_copies(trained, tmp_path):
    with pytest.raises(ProjectError, match="two or more training operations"):
        trained.cross_validate(2)
    truth = film(tmp_path, "copy", 0, range(0, 175, 25))
    trained.add(tmp_path / "copy")
    box(trained, truth)
    for run in (lambda: trained.cross_validate(2), trained.learning_curve):
        with pytest.raises(LeakageError):
            run()


def test_the_learning_curve_fits_shares_of_training_labels_only(three, fits):
    result = three.learning_curve(**QUICK)
    assert [point.share for point in result.points] == [0.25, 0.5, 1]
    assert result.points[0].minutes < result.points[1].minutes < result.points[2].minutes
    assert set(result.gains) == {"boxes", "tags", "another operation"}
    assert not any("c" in learned | asked or learned & asked for learned, asked in fits)
    assert "Is more labelling worth it?" in result.report.read_text(encoding="utf-8")
    json.dumps(result.to_json(), allow_nan=False)


@pytest.mark.parametrize(
    ("quarter", "with_tags", "fewer_operations", "best"),
    [(0.5, 0.5, 0.5, None), (0.4, 0.5, 0.45, "boxes"), (0.5, 0.7, 0.5, "tags"), (0.48, 0.5, 0.3, "another operation")],
)
def test_the_next_half_hour_goes_where_the_fits_gained(three, quarter, with_tags, fewer_operations, best):
    arms = [Arm(4), Arm(2), Arm(1), Arm(2, tags=True), Arm(1, half_the_operations=True)]
    map50 = dict(zip(arms, [quarter, 0.5, 0.5, with_tags, fewer_operations], strict=True))
    with Store(three.folder).reading() as db:
        gains = expected_gains(map50, dict(zip(arms, [1, 2, 4, 3, 2], strict=True)), list(footage(db, "train")))
    assert best_labels(gains) == best


def test_selecting_a_class_queues_unboxed_training_frames_that_are_tagged_with_it(trained, tmp_path):
    truth, classes = film(tmp_path, "a", 0), trained.status().classes
    unboxed = {int(name[-10:-4]): boxes for name, boxes in truth.items() if name not in every_other(truth)}
    label = unboxed[25].objects.labels[0]
    showing = [frame for frame, boxes in unboxed.items() if label in boxes.objects.labels]
    queue = trained.select(frames=len(showing), class_name=classes[label].upper())
    assert [(each.video, each.frame) for each in queue] == [("a", frame) for frame in showing]
    with pytest.raises(ProjectError, match="no class called"):
        trained.select(frames=1, class_name="spoon")
