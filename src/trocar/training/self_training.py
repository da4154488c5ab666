"""Self-training: a student learns from the boxes, from pseudo-labels held to the tags, and by feature distillation."""

import math
from collections.abc import Callable, Collection, Mapping
from dataclasses import asdict, replace

from trocar.core.arrays import Floats, Picture, Size
from trocar.core.frames import FrameLabels
from trocar.models.export import write_onnx
from trocar.models.student import Student, create_student
from trocar.models.weights import save_network
from trocar.project.frames import LabelledFrame
from trocar.runtime.confidence import FLOOR, Confidence
from trocar.runtime.proposals import Proposals
from trocar.training.config import RecipeConfig
from trocar.training.dataset import TrainingSet, oversampled, readable
from trocar.training.distillation import DistillationHead, distillation_targets
from trocar.training.features import teacher_proposals
from trocar.training.pseudo_labels.propagation import propagate
from trocar.training.run import Run, Trained
from trocar.training.samples import picture_samples
from trocar.training.student import fit_student
from trocar.training.teacher import train_teacher

type Labels = Mapping[LabelledFrame, FrameLabels]

_CONFIDENCE_FRAMES = 200


def new_student(data: TrainingSet, config: RecipeConfig) -> Student:
    size = data.input.size if data.size else max(data.input.size, config.student.min_size)
    return create_student(
        config.student.backbone, data.classes, size, data.input.stride, data.input.boxes, True, data.keypoints
    )


class SelfTraining:
    """Making one trains the teacher, asks it about the unfinished frames, and reads the pictures."""

    def __init__(self, student: Student, data: TrainingSet, config: RecipeConfig, run: Run) -> None:
        self._student, self._data, self._config, self._run = run.device.place(student), data, config, run
        self._distillation = run.device.place(DistillationHead(student.width, config.student.distilled_channels))
        self._labeller = data.labeller._replace(config=config.pseudo_labels)
        self._proposals: dict[LabelledFrame, Proposals] = {}
        self._distilled: dict[LabelledFrame, Floats] = {}
        if data.unfinished and data.input.teacher_sees.any():
            self._ask_teacher()
        self._pictures = picture_samples(data.frames, student.long_side, run.progress)
        self._carried = propagate(data.frames, run.progress)

    def teacher_labels(self) -> Labels:
        label, trusted = self._labeller.label, self._data.input.teacher_sees
        return self._carried | {
            each: label(found, self._known(each), trusted) for each, found in self._proposals.items()
        }

    def joint_labels(self, propose: Callable[[Picture], Proposals]) -> Labels:
        """The teacher's proposals and another model's vote on each box together."""
        asked, labels = [each for each in self._data.unfinished if each in self._pictures], {}
        for each in self._run.progress(asked, "Labelling with both", len(asked)):
            picture = self._pictures[each].load()
            proposals = propose(picture).resized(Size.of(picture), self._pictures[each].size)
            if each in self._proposals:
                proposals = proposals.joined(self._proposals[each].of_classes(self._data.input.teacher_sees))
            labels[each] = self._labeller.label(proposals, self._known(each))
        return labels

    def fit(self, labels: Labels, steps: int, stage: str, favoured: Collection[LabelledFrame] = ()) -> None:
        """`favoured` frames and those with points make up half of the boxed ones, and of the others."""
        samples = {
            each: replace(sample, known=labels.get(each, each.known), distilled=self._distilled.get(each))
            for each, sample in self._pictures.items()
        }
        favoured = {*favoured, *self._data.with_keypoints}
        boxed = readable(oversampled(self._data.boxed, favoured), samples)
        unboxed = [each for each in samples if each in labels and not each.known.boxed.any()]
        pseudo = [samples[each] for each in oversampled(unboxed, favoured)]
        fit_student(self._student, self._distillation, boxed, pseudo, steps, self._config, self._run, stage)

    def save(self) -> Trained:
        student, run = self._student, self._run
        save_network(student, run.out)
        write_onnx(student, run.out)
        sample = [*self._pictures.values()][:: math.ceil(len(self._pictures) / _CONFIDENCE_FRAMES)]
        confidence = Confidence(student.detect([each.load()], FLOOR, run.device)[0] for each in sample).value
        return Trained(
            student.architecture, self._config.student.steps, student.licence, asdict(self._config), confidence
        )

    def _known(self, frame: LabelledFrame) -> FrameLabels:
        return self._carried.get(frame, frame.known)

    def _ask_teacher(self) -> None:
        data, run = self._data, self._run
        teacher, samples = train_teacher(data, data.unfinished, self._config, run)
        asked = [(each, samples[each]) for each in data.unfinished if each in samples]
        found = teacher_proposals(teacher, run.progress(asked, "Labelling with the teacher", len(asked)), run.device)
        self._proposals = {each: proposals for each, _, proposals in found}
        self._distilled = distillation_targets(samples, self._config.student.distilled_channels)
