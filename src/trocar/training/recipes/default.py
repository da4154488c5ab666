"""The default recipe, and `accurate`, which is the same with larger networks.

A teacher on cached features labels the pool, and a student learns from those labels and from the features themselves.
Part of the way through, the two label the pool again together, and the student finishes on that.
"""

import math

from trocar.training.config import configured
from trocar.training.dataset import TrainingSet
from trocar.training.options import TrainOptions
from trocar.training.run import Run, Trained
from trocar.training.self_training import SelfTraining, new_student


def train_default(data: TrainingSet, options: TrainOptions, run: Run) -> Trained:
    config = configured(options, len(data.frames), run.device)
    student = new_student(data, config)  # first, so that missing weights stop the run before the teacher's minutes
    training = SelfTraining(student, data, config, run)
    first = math.ceil(config.student.first_round * config.student.steps) if data.unfinished else 0
    if first:
        training.fit(training.teacher_labels(), first, "first student")
    labels = training.joint_labels(lambda picture: student.propose([picture], run.device)[0])
    training.fit(labels, config.student.steps - first, "student")
    return training.save()
