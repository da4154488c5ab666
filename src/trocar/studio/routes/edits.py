"""Every decision, and the history that takes it back."""

from collections.abc import Callable

from fastapi import APIRouter

from trocar.project.store import Transaction
from trocar.studio.state import State, Studio
from trocar.studio.wire import Job
from trocar.workflows.annotation import editing
from trocar.workflows.annotation.changes import Winner
from trocar.workflows.annotation.editing import Answer, Edit

router = APIRouter()


class Mergeable(Job):
    winner: Winner | None = None


class Save(Mergeable, Edit):
    pass


@router.post("/edits")
def save(studio: Studio, body: Save) -> Answer:
    edit = Edit(edit=body.edit, classes=body.classes, change=body.change, growing=body.growing)
    return _learned(studio, body, lambda db: editing.save_edit(db, studio.library, edit, body.work, body.winner))


@router.post("/undo")
def undo(studio: Studio, body: Job) -> Answer:
    return _learned(studio, body, lambda db: editing.undo(db, studio.library, body.work))


@router.post("/redo")
def redo(studio: Studio, body: Mergeable) -> Answer:
    return _learned(studio, body, lambda db: editing.redo(db, studio.library, body.work, body.winner))


def _learned(studio: State, job: Job, act: Callable[[Transaction], Answer]) -> Answer:
    if answer := editing.only_once(studio.store, job.receipt, act):
        studio.assistant.learn(answer["worth"])
    return answer
