"""Clips to tag, and their lanes."""

from typing import Annotated

from fastapi import APIRouter
from pydantic import BaseModel, Field

from trocar.core.tags import PRESENT, UNKNOWN
from trocar.studio.state import Studio
from trocar.studio.wire import LAST_INDEX, Index, Signed, Timed
from trocar.workflows.annotation.tagging import Clip, Stroke, next_clips, read_lanes, save_strokes

router = APIRouter()

_WORTH_IN_FRAMES = 0.25  # of one save, towards the next refit


class Stretch(BaseModel):
    video: str
    start: Index = 0
    stop: Index = LAST_INDEX

    @property
    def clip(self) -> Clip:
        return Clip(self.video, self.start, self.stop)


class Take(Signed):
    keep: list[Stretch] = Field(default_factory=list)


class Change(BaseModel):
    lane: Index
    start: Index
    stop: Index
    was: Annotated[int, Field(ge=UNKNOWN, le=PRESENT)]
    present: bool


class Save(Timed):
    video: str
    changes: Annotated[list[Change], Field(min_length=1)]
    classes: list[str]
    overwrite: bool = False


@router.post("/clips/take")
def take(studio: Studio, wish: Take) -> dict[str, object] | None:
    keep = [stretch.clip for stretch in wish.keep]
    clips = next_clips(studio.library, studio.clips.held_by_others(wish.annotator) | set(keep))
    return next((clip._asdict() for clip in studio.clips.take(wish.annotator, clips, 1, keep)), None)


@router.post("/lanes")
def lanes(studio: Studio, stretch: Stretch) -> dict[str, object]:
    read = read_lanes(studio.library, stretch.clip)
    return {"frames": read.frames.tolist(), "times": read.times.round(3).tolist(), "lanes": read.tags.T.tolist()}


@router.post("/tags")
def save(studio: Studio, body: Save) -> None:
    strokes = [Stroke(each.lane, range(each.start, each.stop), each.was, each.present) for each in body.changes]
    save_strokes(studio.library, body.video, strokes, body.classes, body.overwrite, body.work)
    studio.assistant.learn(_WORTH_IN_FRAMES)
