"""The long commands behind the studio's buttons, one at a time, each in a process of its own."""

import time
from functools import partial
from pathlib import Path
from threading import Lock
from typing import Literal

from pydantic import BaseModel

from trocar.core.choices import Split
from trocar.core.errors import ProjectError
from trocar.training.options import TrainOptions
from trocar.workflows.annotation.changes import Index
from trocar.workflows.annotation.child import Channel, Child, Ended, Step
from trocar.workflows.annotation.forecast import ADAPTING_STAGES, TRAINING_STAGES, Forecast

ANALYSIS_FOLDER = Path("reports", "analysis")
_STAGES = {"train": TRAINING_STAGES, "adapt": ADAPTING_STAGES}


class Task(BaseModel):
    command: Literal["train", "adapt", "evaluate", "analyze", "audit"]
    model: Index | None = None
    split: Split = "train"


class Tasks:
    def __init__(self, folder: Path, settings: TrainOptions) -> None:
        self._job, self._lock = partial(_run, folder, settings), Lock()
        self._child: Child | None = None
        self.latest: Task | None = None
        self.forecast: Forecast | None = None
        """None unless it is running."""
        self.problem: str | None = None

    def start(self, task: Task) -> None:
        with self._lock:
            if not self.forecast:
                self.forecast = Forecast(_STAGES.get(task.command, ()))
                self.latest, self.problem = task, None
                self._child = Child(partial(self._job, task), self._hear)
            elif task != self.latest:
                raise ProjectError("The studio is busy with another task. Wait for it in Results, or stop it there.")

    def stop(self) -> None:
        """The next start carries on from what has been done."""
        if self._child:
            self._child.stop()

    def _hear(self, message: object) -> None:
        match message:
            case Step() if self.forecast:
                self.forecast.update(message, time.monotonic())
            case Ended(problem):
                self.problem, self.forecast = problem, None


def _run(folder: Path, settings: TrainOptions, task: Task, channel: Channel) -> None:
    from trocar.api import Project

    project = Project(folder, channel.progress)
    match task.command:
        case "train" | "adapt":
            model = project.train(size=settings.size, steps=settings.steps, from_=task.model)
            if (truth := project.status().test).boxes or truth.tagged_frames:
                project.evaluate(model.number)
        case "evaluate":
            project.evaluate(task.model)
        case "analyze":
            project.analyze(model=task.model, out=folder / ANALYSIS_FOLDER)
        case "audit":
            project.audit(test=task.split == "test", size=settings.size, steps=settings.steps)
