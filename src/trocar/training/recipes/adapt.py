"""`train --from`: adapt a trained model to new operations, labels and classes.

The earlier model stands in for the default recipe's first round. It labels the pool together with a new teacher, which
is how it keeps what it knew (Li and Hoiem, Learning without Forgetting, arXiv 1606.09282).
"""

from functools import partial

from trocar.training.config import configured, for_adapting
from trocar.training.dataset import TrainingSet
from trocar.training.options import TrainOptions
from trocar.training.run import Run, Trained
from trocar.training.self_training import SelfTraining, new_student
from trocar.training.starting_point import StartingPoint


def train_adapted(start: StartingPoint, data: TrainingSet, options: TrainOptions, run: Run) -> Trained:
    config = configured(options, len(data.frames), run.device)
    if inherits := start.can_become(config.student.backbone, options.size):
        config = for_adapting(config, options.steps)
    student = start.student(data.keypoints) if inherits else new_student(data, config)
    training = SelfTraining(student, data, config, run)
    new = {each for each in data.frames if each.video.content_hash not in start.videos}
    labels = training.joint_labels(partial(start.propose, data.keypoints, config.pseudo_labels.plausible))
    training.fit(labels, config.student.steps, "student", favoured=new)
    if inherits and start.videos - {each.video.content_hash for each in data.frames}:
        start.interpolate(student, config.student.earlier_weights)
    trained = training.save()
    return trained._replace(licence=" ".join(dict.fromkeys([trained.licence, start.card.licence])))
