"""A training video under the model's boxes."""

from fastapi import APIRouter

from trocar.project.people import log_work
from trocar.project.store import Transaction
from trocar.studio.state import Studio
from trocar.studio.wire import Job
from trocar.workflows.annotation.changes import Box, Frame
from trocar.workflows.annotation.editing import only_once
from trocar.workflows.annotation.reviewing import frames_to_watch, review

router = APIRouter()


class Playhead(Frame):
    paused: bool


class Watched(Frame, Job):
    """Time spent looking for mistakes, which counts whether or not one was found."""


@router.get("/footage")
def footage(studio: Studio, video: str) -> dict[str, object]:
    with studio.store.reading() as db:
        part = studio.library.training_footage(db, video)
    return {"frames": part.frames.tolist(), "times": part.times.round(3).tolist()}


@router.post("/review")
def look(studio: Studio, playhead: Playhead) -> dict[str, object]:
    with studio.store.reading() as db:
        part, predictions = studio.library.training_footage(db, playhead.video), studio.assistant.predictions(db)
    studio.assistant.watch(frames_to_watch(part, playhead.frame, playhead.paused))
    found = review(part, playhead.frame, predictions)
    schema = part.labels.keypoints
    return {
        "predictions": [{"frame": frame, "boxes": Box.rows(boxes, schema)} for frame, boxes in found.boxes.items()],
        "moments": [{"frame": frame, "reason": why, "label": label} for frame, (why, label) in found.moments.items()],
        "boxed": list(part.labels.boxes),
    }


@router.post("/review/watched")
def watched(studio: Studio, body: Watched) -> None:
    def log(db: Transaction) -> None:
        log_work(db, body.work, "review", studio.library.open(db, *body.key)[0], body.frame)

    only_once(studio.store, body.receipt, log)
