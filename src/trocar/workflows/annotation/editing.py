"""Saving, undoing and redoing edits. An edit is one revision, so undoing it takes back that and nobody else's work."""

import json
from collections.abc import Callable, Sequence
from typing import Any

from pydantic import BaseModel

from trocar.core.errors import ProjectError
from trocar.core.frames import FrameId
from trocar.project import history
from trocar.project.labels import labels_by_id
from trocar.project.people import Work, log_work
from trocar.project.store import Store, Transaction
from trocar.workflows.annotation.auditing import decide_suspect
from trocar.workflows.annotation.boxing import change_frame
from trocar.workflows.annotation.changes import AuditChange, Change, FrameChange, IntervalChange, Winner
from trocar.workflows.annotation.edit_context import Applied, EditContext
from trocar.workflows.annotation.library import Library
from trocar.workflows.annotation.tagging import change_intervals
from trocar.workflows.annotation.verifying import change_verdicts

Answer = dict[str, Any] | None


class Edit(BaseModel):
    edit: str
    """Its name. An edit with the name of an earlier one takes that one's place."""
    classes: list[int]
    """The ids of those that the change's labels point to."""
    change: Change
    growing: bool = False
    """It is an open interval that follows the playhead: no new decision, so it keeps its place in the history."""


def only_once(store: Store, receipt: str, act: Callable[[Transaction], Answer]) -> Answer:
    """A page repeats a request whose answer was lost, and then gets that answer."""
    with store.writing() as db:
        if (stored := history.read_receipt(db, receipt)) is None:
            history.write_receipt(db, receipt, stored := json.dumps(act(db)))
    answer: Answer = json.loads(stored)
    return answer


def check_classes(db: Transaction, seen: Sequence[int]) -> None:
    if not _is_current(db, seen):
        raise ProjectError("The edit was made before classes were merged or deleted, so it no longer fits them.")


def save_edit(db: Transaction, library: Library, edit: Edit, work: Work, winner: Winner | None) -> Answer:
    earlier = history.find_edit(db, work.annotator, edit.edit)
    if edit.growing and not (earlier and earlier.stands):
        return None  # it has been undone meanwhile
    history.withdraw_edit(db, edit.edit)
    revision, applied = _apply(db, library, edit, work, winner)
    if revision and edit.growing:
        history.renew_edit(db, edit.edit, revision, _content(edit, applied))
        return {"worth": 0}
    history.forget_edit(db, edit.edit)
    if revision:
        video = library.open(db, applied.places[0].video)[0]
        history.add_edit(db, work.annotator, edit.edit, video.id, revision, _content(edit, applied))
    return {"worth": applied.worth}


def undo(db: Transaction, library: Library, work: Work) -> Answer:
    """Returns the edit, for the page to show where it was."""
    if not (last := history.last_standing(db, work.annotator)):
        return None
    history.withdraw_edit(db, last.name)
    step: dict[str, Any] = json.loads(last.content)
    _log(db, library, work, "undo " + step["action"], [FrameId(*step["place"])])
    return step if _is_current(db, step["classes"]) else step | {"change": None}


def redo(db: Transaction, library: Library, work: Work, winner: Winner | None) -> Answer:
    """The edit is merged with whatever others have done since."""
    if not (first := history.first_undone(db, work.annotator)):
        return None
    edit = Edit.model_validate_json(first.content)
    revision, applied = _apply(db, library, edit, work, winner)
    if revision:
        history.renew_edit(db, first.name, revision, first.content)
    else:
        history.forget_edit(db, first.name)
    return dict(json.loads(first.content), worth=applied.worth)


def _apply(
    db: Transaction, library: Library, edit: Edit, work: Work, winner: Winner | None
) -> tuple[int | None, Applied]:
    check_classes(db, edit.classes)
    context = EditContext(db, library, work.annotator, len(edit.classes), winner)
    match edit.change:
        case FrameChange() as frame:
            applied = change_frame(context, frame)
        case IntervalChange() as intervals:
            applied = change_intervals(context, intervals)
        case AuditChange() as decision:
            applied = decide_suspect(context, decision)
        case verdicts:
            applied = change_verdicts(context, verdicts)
    _log(db, library, work, applied.action, applied.places)
    return context.revision, applied


def _content(edit: Edit, applied: Applied) -> str:
    described = {"text": applied.text, "action": applied.action, "place": applied.places[0], "worth": applied.worth}
    return json.dumps(edit.model_dump() | described)


def _log(db: Transaction, library: Library, work: Work, action: str, places: Sequence[FrameId]) -> None:
    for name, frame in places:
        log_work(db, work._replace(seconds=work.seconds / len(places)), action, library.open(db, name)[0], frame)


def _is_current(db: Transaction, seen: Sequence[int]) -> bool:
    """A class that was added since changes no label's meaning, but a merge or a deletion does."""
    return bool(seen) and [*labels_by_id(db)][: len(seen)] == [*seen]
