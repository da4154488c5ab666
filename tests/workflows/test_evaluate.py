import json
import shutil

import clips
import pytest
from project.projects import BOX, coco
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval
from trainer import box, film, tag

from trocar.cli.scoring import print_evaluation
from trocar.core.boxes import Boxes
from trocar.core.errors import ProjectError
from trocar.media.sequence import ImageSequence
from trocar.project.store import Store
from trocar.project.tallies import tallies
from trocar.runtime.card import ModelCard
from trocar.runtime.model import Model
from trocar.workflows.evaluation.error_list import read_errors
from trocar.workflows.status.advice import advise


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


@pytest.fixture
def dense(trained, tmp_path):
    """Also holds out `d`, with one box on each of 20 frames in a row, and `e`, with as many a second apart."""
    truth = film(tmp_path, "d", 5, range(20)) | film(tmp_path, "e", 6, range(0, 500, 25))
    trained.add(tmp_path / "d", tmp_path / "e", test=True)
    box(trained, dict.fromkeys(truth, Boxes.of([0, 0, 100, 50])))
    return trained


def test_stability_of_another_tools_flickering_boxes(dense, tmp_path, capsys):
    dense.export_labels(tmp_path / "out")
    truth = json.loads((tmp_path / "out" / "annotations.json").read_text())["annotations"]
    found = [each | {"bbox": [0, 0, 100 - 20 * (each["image_id"] % 2), 50], "score": 0.9} for each in truth]
    (tmp_path / "found.json").write_text(json.dumps(found))
    result = dense.evaluate(predictions=tmp_path / "found.json")
    (curve,) = json.loads(json.dumps(result.to_json(), allow_nan=False))["stability"]
    assert (curve["video"], curve["frames"], curve["mean_iou"]) == ("d", [*range(20)], pytest.approx(0.9))
    assert curve["lipschitz"][0]["percentiles"]["50"] == pytest.approx(0.2 * 25)
    print_evaluation(result)
    for shown in (capsys.readouterr().out, result.report.read_text(encoding="utf-8")):
        assert "Consecutive frames, distance in seconds" in shown
        assert "5.000" in shown

    shutil.rmtree(tmp_path / "d")
    blind = dense.evaluate(predictions=tmp_path / "found.json")
    assert (blind.scores.map, blind.stability) == (result.scores.map, [])
    assert "Stability and blur were not measured" in " ".join(blind.caveats)


def test_a_models_stability_takes_no_second_decoding(dense, monkeypatch):
    dense.evaluate()  # the check for overlap reads pictures once, and remembers
    decoded, pictures = [], ImageSequence.pictures
    monkeypatch.setattr(ImageSequence, "pictures", lambda s, frames: decoded.extend(frames) or pictures(s, frames))
    result = dense.evaluate()
    assert [(curve.video, len(curve.ious)) for curve in result.stability] == [("d", 20)]
    assert len(decoded) == result.scores.frames == 48


def test_a_models_qualifiers_stand_beside_its_figures(trained, capsys):
    (folder,) = (file.parent for file in trained.folder.rglob("model.json"))
    card = ModelCard.read(folder)
    training = card.training.model_copy(update={"preset": "cpu", "pretrained": False})
    card.model_copy(update={"training": training}).write(folder)
    result = trained.evaluate()
    print_evaluation(result)
    assert "8 held-out frames, cpu preset, not pretrained." in capsys.readouterr().out
    assert "<h1>Model 1, cpu preset, not pretrained</h1>" in result.report.read_text(encoding="utf-8")
    assert result.to_json()["qualifiers"] == ["cpu preset", "not pretrained"]


def results(project, folder, change=lambda box: [box], name="found.json"):
    """The truth as another tool's results, with what `change` makes of each box."""
    if not (folder / "out").exists():
        project.export_labels(folder / "out")
    truth = json.loads((folder / "out" / "annotations.json").read_text())["annotations"]
    found = [changed for each in truth if not each["iscrowd"] for changed in change(each | {"score": 0.9})]
    (folder / name).write_text(json.dumps(found))
    return folder / name


def test_an_operation_with_only_tags_gets_a_presence_score_that_status_shows(trained, tmp_path, capsys):
    truth = film(tmp_path, "d", 5)
    trained.hold_out("c", undo=True)
    trained.add(tmp_path / "d", test=True)
    assert "Tags are the cheapest" in advised(trained)["box-held-out"]
    tag(trained, "d", truth)
    result = trained.evaluate()
    assert (result.scores.map50, result.presence.frames) == (None, 8)
    assert 0 < result.to_json()["presence"]["map"] <= 1
    print_evaluation(result)
    for shown in (capsys.readouterr().out, result.report.read_text(encoding="utf-8")):
        assert "Presence mAP" in shown
        assert "AP50" not in shown
    [model] = trained.status().to_json()["models"]
    assert (model["presence_map"], model["caveats"]) == (result.presence.map, result.caveats)
    assert "too few for an interval" in model["caveats"][0]
    assert "evaluate" not in advised(trained)
    assert f"presence mAP {100 * result.presence.map:.1f}</td>" in trained._repr_html_()


def advised(project):
    with Store(project.folder).reading() as db:
        return {step.action: step.reason for step in advise(db, tallies(db))}


def test_a_confusion_is_priced_listed_shown_and_answered_with_a_command(dense, tmp_path):
    first, second, *_ = dense.status().classes
    ids = [each["id"] for each in COCO(results(dense, tmp_path).parent / "out" / "annotations.json").cats.values()]
    confused = results(dense, tmp_path, lambda box: [box | {"category_id": ids[1]} if box["bbox"][2] == 100 else box])
    result = dense.evaluate(predictions=confused, pictures=True)
    assert {kind: count for kind, count in result.errors.counts.items() if count} == {"wrong class": 40}
    assert result.errors.lost_ap["wrong class"] == pytest.approx(1 - result.scores.map50)
    errors = read_errors(result.report)
    assert len(errors) == 40
    assert errors[0] == ("d", 0, "wrong class", second, 0.9, [0, 0, 100, 50], first, [0, 0, 100, 50])
    [finding] = (each for each in result.advice if f"{first} is taken for {second}" in each.text)
    assert finding.command == f"trocar select --frames 20 --class {first}"
    assert {each.by for each in result.slices} == {"object size", "blur", "brightness", "tools in view"}
    assert f"d frame 0: wrong class, {second} for {first}." in result.report.read_text(encoding="utf-8")
    assert dense.evaluate(predictions=confused).slices == result.slices  # from the cache


def test_a_file_is_told_of_its_cut_off_and_the_tagged_frames_that_it_lacks(dense, tmp_path, caplog):
    timid = results(dense, tmp_path, lambda box: [box | {"score": 0.25 + box["id"] % 2 / 10}])
    tags = film(tmp_path, "f", 7)
    dense.add(tmp_path / "f", test=True)
    tag(dense, "f", tags)
    result = dense.evaluate(predictions=timid)
    assert "without 8 tagged frames that found.json lacks" in " ".join(result.caveats)
    assert "no score below 0.25" in " ".join(result.caveats)
    assert "has no box on" not in caplog.text
    assert (result.scores.map50, result.scores.recall) == (pytest.approx(1), 0)
    assert not any("--folds" in each.command for each in result.advice)  # they would be our model's thresholds

    dense.detect("c", "d", "e", "f", out=tmp_path / "all.json", min_score=0.001)
    assert dense.evaluate(predictions=tmp_path / "all.json").presence.frames == result.presence.frames + 8


def test_a_timid_model_is_sent_to_as_many_folds_as_training_allows_of_its_own_recipe(dense, monkeypatch):
    monkeypatch.setattr(Model, "detect", lambda _, pictures, *__: [Boxes.of([0, 0, 100, 50], 0, 0.3) for _ in pictures])
    assert "once two training operations have boxes" in dense.evaluate().advice[-1].text
    dense.hold_out("c", undo=True)
    assert dense.evaluate().advice[-1].command == "trocar evaluate --folds 2 --recipe default"
    assert not dense.evaluate(threshold=0.2).advice


def test_a_file_is_sliced_by_the_pictures_that_are_cheap_to_read_or_asked_for(trained, tmp_path):
    def frames_by_brightness(**options):
        result = trained.evaluate(predictions=found, **options)
        return sum(each.frames for each in result.slices if each.by == "brightness")

    trained.add(clips.write_clip(tmp_path / "e.mp4", 4), test=True)
    trained.import_labels(coco(tmp_path / "e.json", {f"e_{n}.png": [("hook", BOX)] for n in (0, 3)}))
    found = results(trained, tmp_path)
    assert (frames_by_brightness(), frames_by_brightness(pictures=True)) == (8, 10)


def test_compare_takes_models_and_files_and_says_when_it_cannot_tell(trained, tmp_path):
    assert trained.compare(1, results(trained, tmp_path)).verdict == "cannot tell"
    truth = film(tmp_path, "d", 5, range(0, 15000, 750))
    trained.add(tmp_path / "d", test=True)
    box(trained, truth)
    result = trained.compare(1, results(trained, tmp_path / "d"))
    assert (result.verdict, result.frames) == ("b", 28)
    assert json.loads(json.dumps(result.to_json()))["boxes"]["per_operation"]["d"]["b"] == pytest.approx(1)
    assert "B, found.json, is better on these operations" in result.report.read_text(encoding="utf-8")
    assert trained.compare(1, 1).verdict == "cannot tell"
