"""The two detectors that go through the five stages: the paper's Faster R-CNN, and our teacher."""

import math
from collections.abc import Iterator, Mapping, Sequence
from copy import deepcopy
from dataclasses import asdict, dataclass, field, replace
from typing import Any

import torch
from torch import nn
from torchvision.models.detection.faster_rcnn import TwoMLPHead

from trocar.core.arrays import Picture
from trocar.core.errors import ProjectError
from trocar.core.frames import FrameLabels
from trocar.models.faster_rcnn import FasterRcnn
from trocar.models.teacher import Teacher
from trocar.project.frames import LabelledFrame, decode
from trocar.training.config import QUICK, RecipeConfig
from trocar.training.dataset import TrainingSet, readable
from trocar.training.features import feature_samples, teacher_proposals
from trocar.training.options import TrainOptions
from trocar.training.papers.config import TEACHER_STEPS, configured
from trocar.training.papers.faster_rcnn import fit_faster_rcnn
from trocar.training.papers.five_stages import Family, Instances, train_in_stages
from trocar.training.run import Run, Trained
from trocar.training.samples import Sample, picture_samples
from trocar.training.teacher import fit_teacher, new_teacher


def train_faster_rcnn(data: TrainingSet, options: TrainOptions, run: Run) -> Trained:
    if not any(each.known.boxed.all() for each in data.boxed):
        raise ProjectError(
            "Faster R-CNN needs frames on which every class is boxed, and there are none. A class that came after "
            "the boxes, as with tags, is unknown on them.\nImport the boxes again if they cover it, or box it."
        )
    return train_in_stages(_FasterRcnnFamily(data, configured(options, run.device), run, options.bare), options)


def train_teacher_in_stages(data: TrainingSet, options: TrainOptions, run: Run) -> Trained:
    config = replace(configured(options, run.device), steps=options.steps or TEACHER_STEPS)
    return train_in_stages(_TeacherFamily(data, config, run), options)


@dataclass
class _FasterRcnnFamily(Family[FasterRcnn]):
    bare: bool
    pictures: dict[LabelledFrame, Sample[Picture]] = field(default_factory=dict)

    def fit(self, labels: Mapping[LabelledFrame, FrameLabels], stage: str) -> FasterRcnn:
        """Its softmax cannot leave a class unknown, so it passes over partly boxed frames."""
        data, config, run = self.data, self.config, self.run
        size = math.ceil(config.long_side / FasterRcnn.multiple) * FasterRcnn.multiple
        torch.manual_seed(run.seed)
        network = run.device.place(FasterRcnn(data.classes, size, config.network, pretrained=not self.bare))
        whole = [each for each in data.frames if each in labels and labels[each].boxed.all()]
        self.pictures |= picture_samples([each for each in whole if each not in self.pictures], size, run.progress)
        readable(data.boxed, self.pictures)
        samples = [replace(self.pictures[each], known=labels[each]) for each in whole if each in self.pictures]
        fit_faster_rcnn(network, samples, config, run, stage)
        return network

    def find(self, teacher: FasterRcnn, frames: Sequence[LabelledFrame]) -> Iterator[tuple[LabelledFrame, Instances]]:
        for each, picture in decode(frames):
            yield each, Instances(*teacher.detect_with_regions(picture, self.config.min_score, self.run.device))

    def mlp(self, teacher: FasterRcnn) -> nn.Module:
        layers: nn.Module = deepcopy(teacher.detector.roi_heads.box_head)
        return layers


class _TeacherFamily(Family[Teacher]):
    @property
    def _quick(self) -> RecipeConfig:
        return QUICK.with_teacher(steps=self.config.steps)

    @property
    def recorded(self) -> dict[str, Any]:
        """Of the preset, only what the later stages read."""
        later = ("preset", "min_score", "refiner_", "co_occurrence")
        stages = {name: value for name, value in asdict(self.config).items() if name.startswith(later)}
        return stages | {"teacher": asdict(self._quick.teacher), "loss": asdict(self._quick.loss)}

    def fit(self, labels: Mapping[LabelledFrame, FrameLabels], stage: str) -> Teacher:
        data, config, run = self.data, self._quick, self.run
        torch.manual_seed(run.seed)
        teacher = new_teacher(data, config, run)
        samples = feature_samples(data.project, teacher, [each for each in data.frames if each in labels], run.progress)
        readable(data.boxed, samples)
        labelled = [replace(sample, known=labels[each]) for each, sample in samples.items()]
        fit_teacher(teacher, labelled, [], [], config, run, stage)
        return teacher

    def find(self, teacher: Teacher, frames: Sequence[LabelledFrame]) -> Iterator[tuple[LabelledFrame, Instances]]:
        samples = feature_samples(self.data.project, teacher, frames, self.run.progress)
        for each, features, proposals in teacher_proposals(teacher, samples.items(), self.run.device):
            boxes = proposals.detections(self.config.min_score)
            yield each, Instances(boxes, teacher.regions(features, boxes, samples[each].size))

    def mlp(self, teacher: Teacher) -> nn.Module:
        """New layers: this teacher has none over regions."""
        torch.manual_seed(self.run.seed)
        layers: nn.Module = TwoMLPHead(teacher.region_features, self.config.network.mlp_width)
        return layers
