"""`trocar train` and `trocar evaluate`, run in a process of their own for the buttons of Results."""

import time
from functools import partial
from pathlib import Path
from threading import Lock

from trocar.training.options import TrainOptions
from trocar.workflows.annotation.child import Channel, Child, Ended, Step
from trocar.workflows.annotation.forecast import Forecast


class Training:
    def __init__(self, folder: Path, settings: TrainOptions) -> None:
        self._job, self._lock = partial(_train_and_score, folder, settings), Lock()
        self._child: Child | None = None
        self.forecast: Forecast | None = None
        """None unless it is running."""
        self.problem: str | None = None

    def start(self, model: int | None) -> None:
        """Given a model's number, only score that."""
        with self._lock:
            if not self.forecast:
                self.forecast, self.problem = Forecast(), None
                self._child = Child(partial(self._job, model), self._hear)

    def stop(self) -> None:
        """The next start carries on from the last checkpoint."""
        if self._child:
            self._child.stop()

    def _hear(self, message: object) -> None:
        match message:
            case Step() if self.forecast:
                self.forecast.update(message, time.monotonic())
            case Ended(problem):
                self.problem, self.forecast = problem, None


def _train_and_score(folder: Path, settings: TrainOptions, model: int | None, channel: Channel) -> None:
    from trocar.api import Project

    project = Project(folder, channel.progress)
    number = model or project.train(size=settings.size, steps=settings.steps).number
    if model or (truth := project.status().test).boxes or truth.tagged_frames:
        project.evaluate(number)
