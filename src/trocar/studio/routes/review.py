"""A training video under the model's boxes."""

from fastapi import APIRouter

from trocar.project.people import log_work
from trocar.studio.state import Studio
from trocar.studio.wire import Box, Frame, Timed
from trocar.workflows.annotation.reviewing import frames_to_watch, review

router = APIRouter()


class Playhead(Frame):
    paused: bool


class Watched(Frame, Timed):
    """Time spent looking for mistakes, which counts whether or not one was found."""


@router.get("/footage")
def footage(studio: Studio, video: str) -> dict[str, object]:
    with studio.store.reading() as db:
        part = studio.library.training_footage(db, video)
    return {"frames": part.frames.tolist(), "times": part.times.round(3).tolist()}


@router.post("/review")
def look(studio: Studio, playhead: Playhead) -> dict[str, object]:
    with studio.store.reading() as db:
        part = studio.library.training_footage(db, playhead.video)
    studio.assistant.watch(frames_to_watch(part, playhead.frame, playhead.paused))
    found = review(part, playhead.frame, studio.assistant.predictions())
    return {
        "predictions": [{"frame": frame, "boxes": Box.rows(boxes)} for frame, boxes in found.boxes.items()],
        "moments": [{"frame": frame, "reason": why, "label": label} for frame, (why, label) in found.moments.items()],
        "boxed": list(part.labels.boxes),
    }


@router.post("/watched")
def watched(studio: Studio, body: Watched) -> None:
    with studio.store.writing() as db:
        log_work(db, body.work, "review", studio.library.open(db, *body.key)[0], body.frame)
