"""The teacher's head learns from cached features: where things are from boxes, and what they are from tags as well."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import torch
from torch import Tensor

from trocar.core.arrays import Floats, Size
from trocar.core.frames import FrameLabels
from trocar.losses.detection import detection_loss
from trocar.losses.mil import mil_loss
from trocar.losses.targets import build_targets
from trocar.models.head import HeadOutput
from trocar.models.teacher import Teacher
from trocar.project.frames import LabelledFrame, thinned
from trocar.training.augmentation import mirrored
from trocar.training.config import RecipeConfig
from trocar.training.dataset import TrainingSet, oversampled, readable
from trocar.training.features import crop_samples, feature_samples
from trocar.training.loop import fit
from trocar.training.run import Run
from trocar.training.samples import Sample, picture_samples, sample_batch

type _Maps = tuple[Floats, list[FrameLabels], Size]


def new_teacher(data: TrainingSet, config: RecipeConfig, run: Run) -> Teacher:
    size, boxes = data.input.teacher_size, data.input.boxes
    teacher = Teacher(config.teacher.backbone, data.classes, size, boxes, True, data.keypoints)
    return run.device.place(teacher).eval()


def train_teacher(
    data: TrainingSet, unfinished: Sequence[LabelledFrame], config: RecipeConfig, run: Run
) -> tuple[Teacher, dict[LabelledFrame, Sample[Floats]]]:
    """It learns from the boxes, and from the tags on `unfinished`. The features of all those frames come with it."""
    teacher = new_teacher(data, config, run)
    boxed = thinned(oversampled(data.boxed, data.with_keypoints), config.teacher.max_boxed_frames)
    wanted = {*boxed, *unfinished}
    samples = feature_samples(data.project, teacher, [each for each in data.frames if each in wanted], run.progress)
    tagged = [
        samples[each] for each in unfinished if each in samples and each.known.is_tagged and not each.known.boxed.all()
    ]
    crops = []
    if config.teacher.crops:
        pictures = picture_samples([*dict.fromkeys(boxed)], teacher.long_side, run.progress)
        crops = crop_samples(teacher, readable(boxed, pictures), config, run)
    fit_teacher(teacher, readable(boxed, samples), crops, tagged, config, run)
    return teacher, samples


def fit_teacher(
    teacher: Teacher,
    boxed: Sequence[Sample[Floats]],
    crops: Sequence[Sample[Floats]],
    tagged: Sequence[Sample[Floats]],
    recipe: RecipeConfig,
    run: Run,
    stage: str = "teacher",
) -> None:
    config, device = recipe.teacher, run.device.name

    def box_loss(output: HeadOutput, known: list[FrameLabels], seen: Size) -> Tensor:
        targets = build_targets(known, seen, teacher.stride, recipe.loss.sigma, teacher.keypoints)
        return detection_loss(*output, targets, recipe.loss)

    def tag_loss(output: HeadOutput, known: list[FrameLabels], _: Size) -> Tensor:
        tags = torch.from_numpy(np.stack([frame.tags for frame in known])).to(device)
        return config.mil_weight * mil_loss(output.logits, tags)

    def load_batch(rng: np.random.Generator, _: int) -> tuple[list[_Maps], list[_Maps]]:
        chosen = [*sample_batch(boxed, config.whole_frames, rng), *sample_batch(crops, config.batch, rng)]
        stacks = partial(_stacks, teacher=teacher, mirror=config.mirror, rng=rng)
        return stacks(chosen), stacks(sample_batch(tagged, config.batch, rng))

    def loss(batch: tuple[list[_Maps], list[_Maps]]) -> Tensor:
        terms = [
            term(teacher.from_features(torch.from_numpy(features).to(device)), known, seen)
            * (len(known) / sum(len(frames) for _, frames, _ in stacks))
            for stacks, term in zip(batch, (box_loss, tag_loss), strict=True)
            for features, known, seen in stacks
        ]
        return torch.stack(terms).sum()

    fit(run, stage, {teacher.head.train(): config.learning_rate}, config.steps, load_batch, loss, config.optimiser)
    teacher.eval()


def _stacks(
    samples: Sequence[Sample[Floats]], teacher: Teacher, mirror: float, rng: np.random.Generator
) -> list[_Maps]:
    """One for each shape of feature map. `mirror` is the chance that a map is mirrored."""
    by_size = defaultdict(list)
    for sample in samples:
        features = sample.load()
        seen = Size(teacher.stride * features.shape[1], teacher.stride * features.shape[0])
        boxes = sample.known.boxes.resized(sample.size, seen)
        if rng.random() < mirror:
            features, boxes = features[:, ::-1], mirrored(boxes, seen.width, teacher.keypoints)
        by_size[seen].append((features, replace(sample.known, boxes=boxes)))
    return [
        (np.stack([each for each, _ in maps]), [known for _, known in maps], seen) for seen, maps in by_size.items()
    ]
