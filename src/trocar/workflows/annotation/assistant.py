"""The studio's side of the learning loop: it asks for refits and keeps the predictions. Nothing here waits."""

import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from threading import Lock

from trocar.core.errors import ProjectError
from trocar.core.frames import FrameId
from trocar.project.labels import labels_by_id
from trocar.project.point_names import read_schema
from trocar.project.refits import RefitScore, record_refit
from trocar.project.store import Store, Transaction
from trocar.training.options import TrainOptions
from trocar.workflows.annotation.child import Channel, Child, Ended, Step
from trocar.workflows.annotation.messages import LearnerRequest, Prediction, Refitted, Unscored

FRAMES_PER_REFIT = 5
_WATCH_SECONDS = 5  # a page that is playing asks every second


class Assistant:
    """With no settings it starts no process, and so proposes nothing."""

    def __init__(self, store: Store, settings: TrainOptions | None) -> None:
        self._store, self._settings = store, settings
        self._child: Child | None = None
        self._request, self._unlearned = LearnerRequest(), 0.0
        self._predictions: dict[FrameId, Prediction] = {}
        self._lock, self._watched_at = Lock(), 0.0
        self._fitted = Refitted(0, ())
        self.enabled = settings is not None
        self.refits = 0
        self.news = 0
        """Goes up with every prediction."""
        self.step: Step | None = None
        self.problem: str | None = None
        self.unscored: str | None = None
        """Why the last refit got no score, if the leakage check refused it."""

    def predictions(self, db: Transaction) -> dict[FrameId, Prediction]:
        """None after classes were merged or deleted, or their points changed, until the model has caught up."""
        classes, points = self._fitted.classes, self._fitted.point_names
        is_current = tuple(labels_by_id(db))[: len(classes)] == classes and points in ((), read_schema(db).names)
        return self._predictions.copy() if is_current else {}

    def learn(self, frames: float = FRAMES_PER_REFIT) -> None:
        """Count new labels, in boxed frames' worth, and refit when there are enough. By default, refit now."""
        with self._lock:
            self._unlearned += frames
            if self._unlearned >= FRAMES_PER_REFIT:
                self._unlearned, self.problem = 0, None  # a learner that failed gets another try
                self._ask(replace(self._request, refit=self._request.refit + 1))

    def expect(self, upcoming: Sequence[FrameId]) -> None:
        with self._lock:
            self._ask(replace(self._request, upcoming=tuple(upcoming)))

    def watch(self, passes: Sequence[tuple[FrameId, ...]]) -> None:
        with self._lock:
            self._watched_at = time.monotonic()
            self._ask(replace(self._request, watched=tuple(passes)))

    def wake(self) -> None:
        with self._lock:
            self._ask(self._request)

    def _ask(self, request: LearnerRequest) -> None:
        if time.monotonic() - self._watched_at > _WATCH_SECONDS:
            request = replace(request, watched=())
        changed, self._request = request != self._request, request
        if self._settings and not self._child and not self.problem:
            self.step = Step("Starting", 0, 0)
            self._child, changed = Child(partial(_learn, self._store, self._settings), self.hear), True
        if changed and (child := self._child):
            child.send(request)

    def hear(self, message: object) -> None:
        """Take in what the learner reports."""
        match message:
            case Step():
                self.step = message
            case Refitted(fits):
                self._predictions, self._fitted = self._predictions if fits > 1 else {}, message
                self.step, self.refits = None, self.refits + 1 if fits else 0
            case Prediction():
                self._predictions[message.frame] = message
                self.news += 1
            case Unscored(reason):
                self.unscored = reason
            case RefitScore():
                self.unscored = None
                with suppress(ProjectError), self._store.writing() as db:  # a busy store costs only a point
                    record_refit(db, message)
            case Ended(problem):
                self.problem, self.step, self._child = problem, None, None


def _learn(store: Store, settings: TrainOptions, channel: Channel) -> None:
    from trocar.workflows.annotation.learner import serve

    serve(store, settings, channel)
