import json

import clips
import numpy as np
import pytest
from project.projects import BOX, OTHER_BOX, coco, presence
from trainer import QUICK, box, film

import trocar
from trocar.core.boxes import Boxes
from trocar.core.errors import ProjectError
from trocar.project.splits import footage
from trocar.project.store import Store
from trocar.workflows.audit.boxes import one_letter_apart
from trocar.workflows.audit.disagreements import disagreements
from trocar.workflows.audit.suspects import last_audit
from trocar.workflows.audit.tags import tag_suspects
from trocar.workflows.evaluation.detections import frames_to_score
from trocar.workflows.study import out_of_fold

A, B = [0, 0, 40, 40], [100, 100, 140, 140]


@pytest.fixture
def project(tmp_path):
    project = trocar.Project(tmp_path / "project")
    project.add(clips.write_clip(tmp_path / "a.mp4", 20))
    return project


def test_plain_checks_need_no_model(project, tmp_path):
    with pytest.raises(ProjectError, match="nothing to audit"):
        project.audit()
    pictures = {
        "a_0.png": [("hook", BOX)],
        "a_1.png": [("hook", BOX), ("hook", [10, 10, 30, 31])],
        "a_2.png": [("hook", [5, 5, 7, 6]), ("hook", OTHER_BOX)],
        "a_3.png": [("hok", BOX)],
        "a_9.png": [("hook", BOX)],
    }
    project.import_labels(coco(tmp_path / "a.json", pictures, ("hook", "hok")))
    project.import_labels(presence(tmp_path / "a.csv", hook={0: 1, 9: 0}))
    result = project.audit()
    assert [[each.to_json()[key] for key in ("video", "frame", "kind", "class")] for each in result.suspects] == [
        ["a", 3, "class name", "hok"],
        ["a", 1, "duplicate", "hook"],
        ["a", 2, "speck", "hook"],
        ["a", 9, "wrong tag", "hook"],
    ]
    assert "Only the plain checks" in result.caveats[0]
    assert last_audit(project.folder, "train") == result.suspects
    assert "is one letter from hook" in result.report.read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("a", "b", "alike"),
    [
        ("grasper", "Graspr", True),
        ("scissors", "scissor", True),
        ("bipolar", "bipolra", True),
        ("clipper", "slipper", True),
        ("arm 1", "arm 2", False),
        ("jaw_L", "jaw_R", False),
        ("hook", "bag", False),
        ("clip", "clipper", False),
    ],
)
def test_names_one_letter_apart(a, b, alike):
    assert one_letter_apart(a, b) == one_letter_apart(b, a) == alike


@pytest.mark.parametrize(
    ("truth", "kind"),
    [
        (Boxes.of([A, B], [0, 1]), None),
        (Boxes.of([A, [103, 102, 145, 140]], [0, 1]), None),
        (Boxes.of([A, B], [0, 1], ignore=[False, True]), None),
        (Boxes.of([A]), "missing box"),
        (Boxes.of([A, B], [0, 2]), "wrong class"),
        (Boxes.of([A, [118, 108, 158, 148]], [0, 1]), "loose box"),
    ],
)
def test_a_confident_model_names_the_one_mistake_and_its_fix(truth, kind):
    found = Boxes.of([A, B, B], [0, 1, 2], [0.8, 0.8, 0.02])
    doubts = [(each.kind, each.better.xyxy.tolist()) for each in disagreements(truth, found) if each.score > 0.25]
    assert doubts == [(kind, [B])] * bool(kind)


def test_a_tag_that_the_model_contradicts_for_a_while_is_one_suspect(project, tmp_path):
    project.import_labels(presence(tmp_path / "a.csv", hook=dict.fromkeys(range(20), 0)))
    with Store(project.folder).reading() as db:
        [part] = footage(db, "train")
    frames = frames_to_score([part])
    found = {each: Boxes.of([BOX], 0, 0.8 * (each.frame in (2, *range(8, 15)))) for each in frames}
    [suspect] = tag_suspects(frames, part.labels, found, ["hook"])
    assert (suspect.kind, suspect.frames) == ("wrong tag", [8, 14])


def test_a_doubted_tag_ends_with_its_interval_though_the_model_saw_only_some_frames(project, tmp_path):
    project.import_labels(presence(tmp_path / "a.csv", hook={frame: int(frame in (10, 11)) for frame in range(20)}))
    with Store(project.folder).reading() as db:
        [part] = footage(db, "train")
    frames = frames_to_score([part])
    suspects = tag_suspects(frames, part.labels, dict.fromkeys(frames[::3], Boxes.of([BOX], 0, 0.8)), ["hook"])
    assert [each.frames for each in suspects] == [[0, 9], [12, 18]]


def test_the_teacher_never_learns_from_a_frame_that_it_judges_or_from_a_held_out_one(trained, tmp_path, monkeypatch):
    truth, fits, detect = film(tmp_path, "d", 5), [], out_of_fold.Fit.detect
    trained.add(tmp_path / "d")
    box(trained, truth)
    monkeypatch.setattr(out_of_fold.Fit, "detect", lambda fit, progress: fits.append(fit) or detect(fit, progress))
    result, held_out = trained.audit(**QUICK), trained.audit(test=True, **QUICK)
    learned, asked = (
        [{(each.video.name, each.frame) for each in getattr(fit, side)} for fit in fits] for side in ("frames", "asked")
    )
    assert [len(each) for each in asked] == [6, 5, 5, 8]
    assert not any(a & b for a, b in zip(learned, asked, strict=True))
    assert "c" not in {video for frames in learned for video, _ in frames} | {each.video for each in result.suspects}
    assert (result.caveats, "flatters" in held_out.caveats[0]) == ([], True)
    assert (np.diff([each.score for each in result.suspects]) <= 0).all()
    json.dumps([each.to_json() for each in result.suspects], allow_nan=False)
