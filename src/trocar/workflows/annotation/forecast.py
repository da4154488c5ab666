"""One bar, and the time left, from the steps that the stages of a long task report."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from trocar.workflows.annotation.child import Step


class Stage(NamedTuple):
    description: str
    """As its steps give it."""
    words: str
    """As a surgeon would say it."""
    weight: float
    """A rough share of the time. The pace is measured as it runs."""


TRAINING_STAGES = (
    Stage("Computing features", "Looking through the videos", 20),
    Stage("Reading pictures", "Looking through the videos", 1),
    Stage("Computing features of crops", "Looking through the videos", 8),
    Stage("Training the teacher", "Learning from your boxes", 10),
    Stage("Labelling with the teacher", "Finding instruments in other frames", 2),
    Stage("Reading pictures", "Finding instruments in other frames", 3),
    Stage("Carrying boxes", "Finding instruments in other frames", 2),
    Stage("Training the first student", "Training the real-time detector", 17),
    Stage("Labelling with both", "Training the real-time detector", 3),
    Stage("Training the student", "Training the real-time detector", 32),
    Stage("Detecting on held-out frames", "Scoring it", 3),
)
"""The default recipe's, in order."""
ADAPTING_STAGES = tuple(
    each._replace(weight=each.weight / 2) if each.description == "Training the student" else each
    for each in TRAINING_STAGES
    if each.description != "Training the first student"
)
_SECONDS_TO_JUDGE_PACE = 5


@dataclass(frozen=True)
class Outlook:
    description: str = "Getting ready"
    share: float = 0
    seconds_left: float | None = None


class Forecast:
    """The bar never goes back, and a stage that is passed over, such as one that is cached, counts as done.

    Where the stages are not known ahead, the bar is that of the present one.
    """

    def __init__(self, stages: Sequence[Stage]) -> None:
        self._is_planned = bool(stages)
        self._begin(stages)

    def _begin(self, stages: Sequence[Stage]) -> None:
        self.outlook, self._stages = Outlook(), stages
        self._stage, self._began = -1, 0.0
        self._timed_weight, self._timed_seconds = 0.0, 0.0

    def update(self, step: Step, now: float) -> None:
        if not self._is_planned and (not step.done or not self._stages):
            self._begin([Stage(step.description, step.description, 1)])
        ahead = range(max(self._stage, 0), len(self._stages))
        if (stage := next((n for n in ahead if self._stages[n].description == step.description), None)) is None:
            return
        weights = [each.weight for each in self._stages]
        if stage > self._stage:
            if self._stage >= 0:
                self._timed_weight += weights[self._stage]
                self._timed_seconds += now - self._began
            self._stage, self._began = stage, now
        done, spent = step.done / max(step.total, 1), now - self._began
        share = (sum(weights[:stage]) + done * weights[stage]) / sum(weights)
        left = self.outlook.seconds_left
        if done and spent + self._timed_seconds >= _SECONDS_TO_JUDGE_PACE:
            pace = (self._timed_seconds + spent) / (self._timed_weight + done * weights[stage])
            left = spent * (1 - done) / done + pace * sum(weights[stage + 1 :])
        self.outlook = Outlook(self._stages[stage].words, max(share, self.outlook.share), left)
