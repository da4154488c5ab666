"""The default recipe's teacher alone: in full as a model, or in seconds to advise selection and annotation."""

from dataclasses import asdict

from trocar.core.arrays import Floats
from trocar.core.progress import Progress
from trocar.models.backbones import published_name
from trocar.models.teacher import Teacher
from trocar.models.weights import save_network
from trocar.project.frames import LabelledFrame
from trocar.training.config import DEFAULT, QUICK, for_device
from trocar.training.dataset import TrainingSet
from trocar.training.options import TrainOptions
from trocar.training.run import Run, Trained, seeded_run
from trocar.training.samples import Sample
from trocar.training.teacher import train_teacher


def train_teacher_alone(data: TrainingSet, options: TrainOptions, run: Run) -> Trained:
    config = for_device(DEFAULT, run.device)
    steps, backbone = options.steps or config.teacher.steps, published_name(options.backbone or config.teacher.backbone)
    config = config.with_teacher(backbone=backbone, steps=steps, crops=min(steps, config.teacher.crops))
    teacher, _ = train_teacher(data, [each for each in data.unfinished if each.known.is_tagged], config, run)
    save_network(teacher, run.out)
    return Trained(teacher.architecture, steps, teacher.licence, asdict(config) | {"student": None})


def quick_teacher(
    data: TrainingSet, steps: int, seed: int, progress: Progress, max_boxed_frames: int = QUICK.teacher.max_boxed_frames
) -> tuple[Teacher, dict[LabelledFrame, Sample[Floats]]]:
    """The frames' features come with it."""
    with seeded_run(seed, progress, data.project) as run:
        return train_teacher(
            data, data.unfinished, QUICK.with_teacher(steps=steps, max_boxed_frames=max_boxed_frames), run
        )
