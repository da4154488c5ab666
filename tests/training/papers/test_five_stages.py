from dataclasses import replace

import numpy as np
import pytest
import torch
import trainer
from torchvision.models.detection.faster_rcnn import TwoMLPHead

import trocar
from trocar.core.boxes import Boxes
from trocar.core.frames import FrameLabels
from trocar.core.progress import silent
from trocar.models.backbones import MOBILENET_V4
from trocar.models.device import Device
from trocar.models.student import create_student
from trocar.project.frames import LabelledFrame
from trocar.training.dataset import TrainingSet
from trocar.training.options import TrainOptions
from trocar.training.papers.config import PRESETS
from trocar.training.papers.five_stages import Instances, train_in_stages
from trocar.training.run import Run

PLACES = np.array([(0, 0, 10, 10), (20, 0, 30, 10)])


class Misnaming:
    """A teacher that places every box, calls each class 2 a class 0, and hesitates over each first box."""

    config, recorded = PRESETS["cpu"], None

    def __init__(self, truth, run):
        self.data, self.run = TrainingSet(run.folder, list(truth), 3), run
        run.out.mkdir()
        self.truth, self.taught, self.searches = truth, {}, 0

    def fit(self, labels, stage):
        self.taught = labels
        return create_student(MOBILENET_V4, 3, 64, 16, "sizes", pretrained=False)

    def find(self, teacher, frames):
        self.searches += 1
        looks = np.random.default_rng(0).normal(size=(3, 16))
        for each in frames:
            found = self.truth[each][[*range(len(self.truth[each])), 0]]
            regions = looks[found.labels] + 0.3 * np.random.default_rng(each.frame).normal(size=(len(found), 16))
            yield each, Instances(replace(found, labels=found.labels % 2), torch.from_numpy(regions))

    def mlp(self, teacher):
        torch.manual_seed(0)
        return TwoMLPHead(16, 128)


def test_the_refiner_corrects_planted_class_errors_and_moves_no_box(tmp_path):
    rng, truth = np.random.default_rng(0), {}
    for frame in range(100):
        count = rng.integers(1, 3)
        boxes = Boxes.of(PLACES[:count], rng.permutation(3)[:count])
        tags = np.isin(range(3), boxes.labels).astype(np.int8)
        known = FrameLabels(boxes if frame < 5 else Boxes.of(), np.full(3, frame < 5), tags)
        truth[LabelledFrame(None, None, frame, 0, known)] = boxes
    family = Misnaming(truth, Run(Device("cpu", bf16=False), 0, tmp_path, silent))

    def share_named_right(recipe):
        train_in_stages(family, TrainOptions(recipe))
        assert all(np.array_equal(family.taught[each].boxes.xyxy, boxes.xyxy) for each, boxes in truth.items())
        return np.concatenate([family.taught[each].boxes.labels == truth[each].labels for each in truth]).mean()

    assert share_named_right("teacher-pseudo") < 0.75
    assert share_named_right("teacher-mil") > 0.95
    assert family.searches == 1


@pytest.mark.parametrize(("recipe", "options"), [("faster-rcnn-mil", {"preset": "cpu"}), ("teacher-mil", {})])
def test_all_five_stages_give_a_model_that_says_how_it_was_made(trained, recipe, options, monkeypatch):
    monkeypatch.setitem(PRESETS, "cpu", replace(PRESETS["cpu"], min_score=0.001))  # four steps find little
    entry = trained.train(recipe, epochs=1, **options, **trainer.QUICK)
    model = trocar.load_model(entry.folder)
    assert (model.card.training.recipe, model.card.training.tagged_frames) == (recipe, 8)
    assert model.card.training.qualifiers[0].endswith(" preset")
    assert len(model(np.zeros((96, 160, 3), np.uint8), min_score=0))


def test_a_recipe_that_reads_no_tags_is_not_charged_for_them(trained):
    with_tags = trained.model().card.training
    trained.train("faster-rcnn", preset="cpu", bare=True, **trainer.QUICK)
    without = trained.model().card.training
    assert (without.tagged_frames, without.pool_frames) == (0, with_tags.boxed_frames)
    assert with_tags.annotation_minutes - without.annotation_minutes == pytest.approx(8 / 60, abs=0.011)
    assert without.qualifiers == trained.status().models[-1].qualifiers == ["cpu preset", "not pretrained"]


def test_refining_without_tags_is_refused_before_any_training(tmp_path):
    project, truth = trocar.Project(tmp_path / "project"), trainer.film(tmp_path, "a", 0)
    project.add(tmp_path / "a")
    trainer.box(project, trainer.every_other(truth))
    with pytest.raises(trocar.TrocarError, match="learns from tags"):
        project.train("faster-rcnn-mil")


def test_an_option_of_another_recipe_is_refused(trained):
    with pytest.raises(trocar.TrocarError, match="--co-occurrence does not apply to the recipe faster-rcnn"):
        trained.train("faster-rcnn", co_occurrence="off")


def test_the_papers_teacher_has_the_default_teachers_head(trained):
    def architecture(recipe):
        return trocar.load_model(trained.train(recipe, size=1280, steps=2).folder).card.architecture

    assert (papers := architecture("teacher-boxes")) == architecture("teacher")
    assert papers.boxes == "edges"
