"""The queue, and the boxes on one frame."""

from typing import Annotated

from fastapi import APIRouter, Body, Query
from pydantic import Field

from trocar.core.choices import Split
from trocar.core.progress import silent
from trocar.project.queue import read_entries
from trocar.studio.state import Studio
from trocar.studio.wire import Box, Frame, Index, Signed, Timed, to_boxes
from trocar.workflows.annotation.boxing import BoxEdit, Outcome, open_sheet, save_boxes, working_order
from trocar.workflows.selection.select import Budget, select

router = APIRouter()

_BATCH = Budget(frames=50)
_PREPARED_FRAMES = 30


class Take(Signed):
    split: Split
    surgeon: bool = False
    keep: list[Frame] = Field(default_factory=list)
    count: Index


class Save(Frame, Timed):
    boxes: list[Box]
    outcome: Outcome
    classes: list[str]
    revision: Index
    overwrite: bool = False


@router.post("/queue/take")
def take(studio: Studio, body: Take) -> dict[str, object]:
    with studio.store.reading() as db:
        entries = read_entries(db, body.split)
    keep, predictions = (
        [frame.key for frame in body.keep],
        studio.assistant.predictions() if body.split == "train" else {},
    )
    order = working_order(entries, body.annotator, body.surgeon, predictions)
    # To the surgeon a passed frame is a new item, which whoever passed it on does not hold.
    passed = {entry.frame for entry in entries if entry.state == "passed" and body.surgeon}
    wanted, kept = ([(frame, frame in passed) for frame in frames] for frames in (order, keep))
    taken = [frame for frame, _ in studio.frames.take(body.annotator, wanted, body.count, kept)]
    if body.split == "train":
        studio.assistant.expect([*keep, *taken, *order[:_PREPARED_FRAMES]])
    return {"frames": [frame._asdict() for frame in taken], "left": len(order)}


@router.post("/queue/fill")
def fill(studio: Studio, split: Annotated[Split, Body(embed=True)]) -> None:
    """A queue that still has frames waiting is left as it is: someone may have chosen them with care."""
    with studio.store.reading() as db:
        waiting = any(entry.state == "waiting" for entry in read_entries(db, split))
    if not waiting:
        select(studio.store, _BATCH, "uniform", split, 0, silent)  # the page must not wait for a model


@router.get("/frame")
def annotations(studio: Studio, frame: Annotated[Frame, Query()]) -> dict[str, object]:
    with studio.store.reading() as db:
        opened = open_sheet(db, studio.library, frame.key, studio.assistant.predictions().get(frame.key))
    return vars(opened) | {"boxes": Box.rows(opened.boxes)}


@router.post("/frame")
def save(studio: Studio, body: Save) -> dict[str, int]:
    edit = BoxEdit(body.key, to_boxes(body.boxes), body.outcome, body.classes, body.revision, body.overwrite)
    revision = save_boxes(studio.library, edit, body.work)
    studio.assistant.learn(frames=body.outcome == "accepted")
    return {"revision": revision}
