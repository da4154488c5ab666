"""`trocar train` and `trocar evaluate`, run in a process of their own for the overview's button."""

from functools import partial
from pathlib import Path
from threading import Lock

from trocar.training.options import TrainOptions
from trocar.workflows.annotation.child import Channel, Child, Ended, Step


class Training:
    def __init__(self, folder: Path, settings: TrainOptions) -> None:
        self._job, self._lock = partial(_train, folder, settings), Lock()
        self._child: Child | None = None
        self.step: Step | None = None
        """None unless it is running."""
        self.problem: str | None = None

    def start(self) -> None:
        with self._lock:
            if not self.step:
                self.step, self.problem = Step("Starting", 0, 0), None
                self._child = Child(self._job, self._hear)

    def stop(self) -> None:
        """The next start carries on from the last checkpoint."""
        if self._child:
            self._child.stop()

    def _hear(self, message: object) -> None:
        match message:
            case Step():
                self.step = message
            case Ended(problem):
                self.problem, self.step = problem, None


def _train(folder: Path, settings: TrainOptions, channel: Channel) -> None:
    from trocar.api import Project

    project = Project(folder, channel.progress)
    model = project.train(size=settings.size, steps=settings.steps)
    if project.status().test.boxes:
        project.evaluate(model.number)
