"""The two detectors that go through the five stages: the paper's Faster R-CNN, and our teacher."""

import math
from collections.abc import Iterator, Mapping, Sequence
from copy import deepcopy
from dataclasses import replace

import torch
from torch import nn
from torchvision.models.detection.faster_rcnn import TwoMLPHead

from trocar.core.arrays import Picture
from trocar.core.errors import ProjectError
from trocar.core.frames import FrameLabels
from trocar.models.faster_rcnn import FasterRcnn
from trocar.models.pretrained import FASTER_RCNN_LICENCE, LICENCE
from trocar.models.teacher import Teacher
from trocar.project.frames import LabelledFrame, decode
from trocar.training.datasets import feature_samples, picture_samples, teachers_proposals
from trocar.training.papers.faster_rcnn import fit_faster_rcnn
from trocar.training.papers.five_stages import Instances
from trocar.training.samples import Sample
from trocar.training.task import Task, require_boxed
from trocar.training.teacher import fit_teacher

_TEACHER_STEPS = 400


class FasterRcnnFamily:
    licence = FASTER_RCNN_LICENCE

    def __init__(self, task: Task) -> None:
        if not any(each.known.boxed.all() for each in task.boxed):
            raise ProjectError(
                "Faster R-CNN needs frames on which every class is boxed, and there are none. A class that came after "
                "the boxes, as with tags, is unknown on them.\nImport the boxes again if they cover it, or box it."
            )
        self.task, self.steps = task, task.settings.steps or task.scale.steps
        self._pictures: dict[LabelledFrame, Sample[Picture]] = {}

    def fit(self, labels: Mapping[LabelledFrame, FrameLabels], stage: str) -> FasterRcnn:
        """Its softmax cannot leave a class unknown, so it passes over partly boxed frames."""
        task, settings = self.task, self.task.settings
        size = math.ceil((settings.size or task.scale.long_side) / FasterRcnn.multiple) * FasterRcnn.multiple
        torch.manual_seed(task.run.seed)
        network = task.run.device.place(
            FasterRcnn(task.classes, size, task.scale.network, pretrained=not settings.bare)
        )
        whole = [each for each in task.pool if each in labels and labels[each].boxed.all()]
        self._pictures |= picture_samples(network, [each for each in whole if each not in self._pictures], task.run)
        require_boxed(self._pictures)
        samples = [replace(self._pictures[each], known=labels[each]) for each in whole if each in self._pictures]
        fit_faster_rcnn(network, samples, task.scale, self.steps, task.run, stage)
        return network

    def find(
        self, teacher: FasterRcnn, examples: Sequence[LabelledFrame], min_score: float
    ) -> Iterator[tuple[LabelledFrame, Instances]]:
        for each, picture in decode(examples):
            yield each, Instances(*teacher.detect_with_regions(picture, min_score, self.task.run.device))

    def mlp(self, teacher: FasterRcnn) -> nn.Module:
        layers: nn.Module = deepcopy(teacher.detector.roi_heads.box_head)
        return layers


class TeacherFamily:
    licence = LICENCE

    def __init__(self, task: Task) -> None:
        self.task, self.steps = task, task.settings.steps or _TEACHER_STEPS

    def fit(self, labels: Mapping[LabelledFrame, FrameLabels], stage: str) -> Teacher:
        task = self.task
        torch.manual_seed(task.run.seed)
        teacher = task.run.device.place(Teacher(task.classes, task.plan.teacher_size, pretrained=True)).eval()
        samples = feature_samples(task.project, teacher, [each for each in task.pool if each in labels], task.run)
        require_boxed(samples)
        taught = [replace(sample, known=labels[each]) for each, sample in samples.items()]
        fit_teacher(teacher, taught, [], self.steps, task.run, stage)
        return teacher

    def find(
        self, teacher: Teacher, examples: Sequence[LabelledFrame], min_score: float
    ) -> Iterator[tuple[LabelledFrame, Instances]]:
        run = self.task.run
        samples = feature_samples(self.task.project, teacher, examples, run)
        for each, features, proposals in teachers_proposals(teacher, samples.items(), run.device):
            boxes = proposals.detections(min_score)
            yield each, Instances(boxes, teacher.regions(features, boxes, samples[each].size))

    def mlp(self, teacher: Teacher) -> nn.Module:
        """New layers: this teacher has none over regions."""
        torch.manual_seed(self.task.run.seed)
        layers: nn.Module = TwoMLPHead(teacher.region_features, self.task.scale.network.mlp_width)
        return layers
