"""One bar, and the time left, from the steps that the stages of a training report."""

from dataclasses import dataclass

from trocar.workflows.annotation.child import Step

_STAGES = (
    ("Computing features", "Looking through the videos", 20),
    ("Computing features of crops", "Looking through the videos", 8),
    ("Training the teacher", "Learning from your boxes", 10),
    ("Labelling with the teacher", "Finding instruments in other frames", 2),
    ("Reading pictures", "Finding instruments in other frames", 3),
    ("Carrying boxes", "Finding instruments in other frames", 2),
    ("Training the first student", "Training the real-time detector", 17),
    ("Labelling with both", "Training the real-time detector", 3),
    ("Training the student", "Training the real-time detector", 32),
    ("Detecting on held-out frames", "Scoring it", 3),
)
"""The default recipe's in order, each with its plain words and a rough weight. The pace is measured as it runs."""
_SECONDS_TO_JUDGE_PACE = 5


@dataclass(frozen=True)
class Outlook:
    description: str = "Getting ready"
    share: float = 0
    seconds_left: float | None = None


class Forecast:
    """The bar never goes back. A stage that is passed over, such as one that is cached, counts as done."""

    def __init__(self) -> None:
        self.outlook = Outlook()
        self._stage, self._began = -1, 0.0
        self._timed_weight, self._timed_seconds = 0.0, 0.0

    def update(self, step: Step, now: float) -> None:
        stage = next((n for n, (name, *_) in enumerate(_STAGES) if name == step.description), -1)
        if stage < max(self._stage, 0):
            return
        if stage > self._stage:
            if self._stage >= 0:
                self._timed_weight += _STAGES[self._stage][2]
                self._timed_seconds += now - self._began
            self._stage, self._began = stage, now
        weights, done, spent = [each[2] for each in _STAGES], step.done / max(step.total, 1), now - self._began
        share = (sum(weights[:stage]) + done * weights[stage]) / sum(weights)
        left = self.outlook.seconds_left
        if done and spent + self._timed_seconds >= _SECONDS_TO_JUDGE_PACE:
            pace = (self._timed_seconds + spent) / (self._timed_weight + done * weights[stage])
            left = spent * (1 - done) / done + pace * sum(weights[stage + 1 :])
        self.outlook = Outlook(_STAGES[stage][1], max(share, self.outlook.share), left)
