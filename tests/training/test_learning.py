"""Short, seeded trainings on plain scenes. Each test fails if one part of the default recipe stops teaching."""

import json
import shutil

import cv2
import numpy as np
import pytest
import torch
from PIL import Image

import trocar
from trocar.core.arrays import Size
from trocar.core.boxes import Boxes, box_iou
from trocar.core.frames import FrameLabels
from trocar.core.progress import silent
from trocar.formats.coco import CocoPicture, write_coco
from trocar.models.backbones import DINOV2_S
from trocar.models.teacher import Teacher
from trocar.training.config import QUICK
from trocar.training.distillation import DistillationHead
from trocar.training.run import seeded_run
from trocar.training.samples import Sample
from trocar.training.teacher import fit_teacher

SIZE = Size(160, 96)
CLASSES = ["red", "blue"]
RED, BLUE, YELLOW = (230, 40, 40), (40, 60, 230), (250, 240, 0)


def scene(seed, colour, sides=(28, 56), hollow=False):
    """One block on a mottled ground, and its corners."""
    rng = np.random.default_rng(seed)
    picture = cv2.resize(rng.integers(70, 130, (6, 10, 1), np.uint8).repeat(3, axis=2), SIZE)
    extent = rng.integers(*sides, 2)
    x1, y1 = rng.integers(2, np.subtract(SIZE, extent) - 2)
    x2, y2 = extent + np.array([x1, y1])
    picture[y1:y2, x1:x2] = colour
    if hollow:
        picture[y1 + 9 : y2 - 9, x1 + 9 : x2 - 9] = 255
    elif colour == RED and sides[0] > 20:
        cv2.circle(picture, (int(rng.choice([x1 + 6, x2 - 6])), int(rng.choice([y1 + 6, y2 - 6]))), 5, YELLOW, -1)
    return picture, (x1, y1, x2, y2)


def spot(picture):
    """The middle of the yellow spot in one corner of a solid red block."""
    return (np.argwhere((picture == YELLOW).all(axis=2)).mean(axis=0)[::-1] + 0.5).tolist()


def add_operation(project, name, scenes, labels, boxed, pointed=0):
    """Every frame is tagged, the first few are boxed, and the first of those have a point on each red block."""
    (folder := project.folder.parent / name).mkdir(parents=True)
    files = [f"{name}_{25 * number:06d}.png" for number in range(len(scenes))]
    for file, (picture, _) in zip(files, scenes, strict=True):
        Image.fromarray(picture).save(folder / file)
    project.add(folder)
    pictures = [
        CocoPicture(file, SIZE, Boxes.of(box, n)) for file, (_, box), n in zip(files, scenes, labels, strict=True)
    ]
    write_coco(folder / "boxes.json", CLASSES, pictures[:boxed], "")
    if pointed:
        coco = json.loads((folder / "boxes.json").read_text())
        coco["categories"][0]["keypoints"] = ["tip"]
        for annotation, (picture, _), label in zip(coco["annotations"][:pointed], scenes, labels, strict=False):
            annotation["keypoints"] = [] if label else [*spot(picture), 2]
        (folder / "boxes.json").write_text(json.dumps(coco))
    rows = [f"{25 * number}\t{1 - label}\t{label}\n" for number, label in enumerate(labels)]
    (folder / f"{name}-tool.txt").write_text("".join(["Frame\tred\tblue\n", *rows]))
    project.import_labels(folder / "boxes.json", folder / f"{name}-tool.txt")


def best_boxes(model, scenes):
    """The best box on each scene, and its IoU with the truth."""
    found = Boxes.join([model(picture, min_score=0)[:1] for picture, _ in scenes])
    return found, box_iou(found.xyxy, np.array([box for _, box in scenes], float)).diagonal()


@pytest.fixture(scope="module")
def learned(tmp_path_factory):
    """Only tags say that the hollow red blocks belong to the class of the blue ones."""
    project, losses, loss = trocar.Project(tmp_path_factory.mktemp("learned") / "project"), [], DistillationHead.loss
    kinds = [0, 1] * 6 + [0, 1, 2, 2] * 9
    scenes = [scene(seed, BLUE if kind == 1 else RED, hollow=kind == 2) for seed, kind in enumerate(kinds)]
    add_operation(project, "a", scenes, [min(kind, 1) for kind in kinds], boxed=12, pointed=8)

    def watched(head, features, targets):
        """Each step's loss, and how hard it pulls on the student's own features."""
        value = loss(head, features, targets)
        [pull] = torch.autograd.grad(value, features, retain_graph=True)
        losses.append([value.item(), pull.norm().item(), 0])
        value.register_hook(lambda weight: losses[-1].__setitem__(2, weight.item()))
        return value

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(DistillationHead, "loss", watched)
        project.train(size=128, steps=200)
    return project.model(), np.array(losses), project.folder


def test_tags_name_what_no_box_has_shown(learned):
    hollow, solid = ([scene(seed, RED, hollow=hollow) for seed in range(100, 120)] for hollow in (True, False))
    assert best_boxes(learned[0], hollow)[0].labels.mean() >= 0.85
    assert best_boxes(learned[0], solid)[0].labels.mean() <= 0.15


def test_the_student_comes_to_predict_the_teachers_features(learned):
    losses, pulls, weights = learned[1].T
    assert 0 < losses[-20:].mean() < 0.75 * losses[:5].mean()
    assert np.median(pulls * weights) > 0


@pytest.mark.parametrize(("mil_weight", "label"), [(QUICK.teacher.mil_weight, 1), (0, 0)])
def test_tags_teach_the_teacher_a_look_that_no_box_has_shown(tmp_path, mil_weight, label):
    torch.manual_seed(0)
    teacher, size = Teacher(DINOV2_S, 2, 56, "edges", pretrained=False), Size(56, 56)
    red, blue, hollow = np.random.default_rng(0).normal(size=(3, teacher.channels))

    def sample(features, label, is_boxed):
        cells = np.zeros((4, 4, teacher.channels), np.float16)
        cells[1, 1] = features
        boxes = Boxes.of([7, 7, 35, 35], label) if is_boxed else Boxes.of()
        return Sample(lambda: cells, size, FrameLabels(boxes, np.full(2, is_boxed), np.eye(2, dtype=np.int8)[label]))

    boxed, tagged = [sample(red, 0, True), sample(blue, 1, True)], sample(red + hollow / 2, 1, False)
    with seeded_run(0, silent, tmp_path) as run:
        config = QUICK.with_teacher(steps=60, mirror=0, mil_weight=mil_weight)
        fit_teacher(run.device.place(teacher), boxed, [], [tagged], config, run)
    [proposals] = teacher.propose_from_features(tagged.load()[None], size, run.device)
    assert proposals.scores.max(axis=0).argmax() == label


def test_boxes_are_tight_and_of_the_right_size(learned):
    scenes = [scene(seed, BLUE if seed % 2 else RED) for seed in range(100, 140)]
    found, ious = best_boxes(learned[0], scenes)
    assert np.median(ious) > 0.8
    assert np.median(np.sqrt(found.areas / Boxes.of([box for _, box in scenes]).areas)) == pytest.approx(1, abs=0.05)


def test_points_are_learned_from_some_of_the_boxes_and_only_for_their_class(learned):
    scenes = [scene(seed, RED) for seed in range(100, 130)]
    found = best_boxes(learned[0], scenes)[0].keypoints[:, 0, :2]
    assert np.median(np.linalg.norm(found - [spot(picture) for picture, _ in scenes], axis=1)) < 10  # its middle: 21
    assert not best_boxes(learned[0], [scene(100, BLUE)])[0].keypoints[..., 2].any()


def test_an_unfamiliar_operation_is_named_with_the_steps_that_mend_it(learned, tmp_path, caplog):
    project = trocar.Project(shutil.copytree(learned[2], tmp_path / "project"))
    for name, colour in (("familiar", BLUE), ("faint", (105, 105, 105))):
        (folder := tmp_path / name).mkdir()
        for number in range(24):
            Image.fromarray(scene(200 + number, colour)[0]).save(folder / f"{name}_{25 * number:06d}.png")
        project.add(folder)
        project.detect(folder, out=tmp_path / f"{name}.csv")
    assert ("poor on familiar" in caplog.text, "poor on faint" in caplog.text) == (False, True)
    status = project.status()
    assert [*status.confidence] == ["faint", "familiar"]
    assert status.next.command == "trocar select --operation faint --frames 10"
    queue = project.select(frames=10, operation="faint")
    project.labels.write("faint", {each.frame: [("blue", scene(200 + each.frame // 25, BLUE)[1])] for each in queue})
    assert project.status().next.command == "trocar train --from 1"


def test_objects_smaller_than_a_cell_are_found(tmp_path):
    project, labels = trocar.Project(tmp_path / "project"), [0, 1] * 10
    add_operation(project, "a", [scene(seed, (RED, BLUE)[n], (6, 9)) for seed, n in enumerate(labels)], labels, 20)
    project.train(size=160, steps=100)
    _, ious = best_boxes(project.model(), [scene(seed, RED, (6, 9)) for seed in range(100, 130)])
    assert (ious > 0.5).mean() >= 0.8
