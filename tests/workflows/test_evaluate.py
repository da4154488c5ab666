import json

import pytest
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval
from trainer import box, film

from trocar.core.errors import ProjectError


def test_the_truth_itself_scores_one(trained, tmp_path):
    trained.export_labels(tmp_path / "out")
    truth = json.loads((tmp_path / "out" / "annotations.json").read_text())["annotations"]
    (tmp_path / "found.json").write_text(json.dumps([each | {"score": 0.9} for each in truth if not each["iscrowd"]]))
    scores = trained.evaluate(predictions=tmp_path / "found.json").scores
    assert (scores.map, scores.precision, scores.recall, scores.frames) == (pytest.approx(1), 1, 1, 8)


def test_another_tools_results_score_as_in_pycocotools(trained, tmp_path):
    trained.export_labels(tmp_path / "out")
    truth = COCO(tmp_path / "out" / "annotations.json")
    found = [
        {**each, "bbox": [each["bbox"][0] + number % 4, *each["bbox"][1:]], "score": 1 / number}
        for number, each in truth.anns.items()
    ]
    (tmp_path / "found.json").write_text(json.dumps(found))
    peer = COCOeval(truth, truth.loadRes(found), "bbox")
    peer.params.imgIds = [number for number, image in truth.imgs.items() if image["split"] == "test"]
    peer.evaluate()
    peer.accumulate()
    peer.summarize()
    scores = trained.evaluate(predictions=tmp_path / "found.json").scores
    assert 0 < scores.map < 1
    assert (scores.map, scores.map50) == pytest.approx(tuple(peer.stats[:2]))


def test_a_report_has_pictures_only_on_request(trained, tmp_path):
    plain = trained.evaluate()
    assert not plain.optimistic
    assert "image/jpeg" not in plain.report.read_text(encoding="utf-8")
    assert "image/jpeg" in trained.evaluate(pictures=True, report=tmp_path / "r.html").report.read_text(
        encoding="utf-8"
    )
    assert trained.status().models[0].map50 == plain.scores.map50


def test_an_operation_held_out_after_training_is_never_scored(trained):
    trained.hold_out("a")
    result = trained.evaluate()
    assert list(result.scores.per_operation) == ["c"]
    assert "trained on frames of a" in result.caveats[0]
    trained.hold_out("c", undo=True)
    with pytest.raises(ProjectError, match="trained on frames of a"):
        trained.evaluate()


def test_a_block_held_out_after_training_is_never_scored(trained):
    trained.hold_out("c", undo=True)
    trained.hold_out_block("a", 4)
    with pytest.raises(ProjectError, match="trained on frames of a"):
        trained.evaluate()


def test_a_later_video_of_an_operation_that_it_trained_on_is_never_scored(trained, tmp_path):
    truth = film(tmp_path, "later", 7)
    trained.add(tmp_path / "later", operation="b")
    box(trained, truth)
    trained.hold_out("b")
    assert list(trained.evaluate().scores.per_operation) == ["c"]


def test_without_held_out_boxes_it_says_how_to_get_some(trained):
    trained.hold_out("c", undo=True)
    with pytest.raises(ProjectError, match="trocar hold-out"):
        trained.evaluate()
