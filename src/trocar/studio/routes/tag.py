"""Clips to tag, their lanes, and what the model suggests on them."""

from typing import Annotated

from fastapi import APIRouter
from pydantic import Field

from trocar.core.choices import Split
from trocar.project.labels import labels_by_id
from trocar.project.splits import stretches
from trocar.project.store import Transaction
from trocar.studio.state import Studio
from trocar.studio.wire import Job, Signed
from trocar.workflows.annotation.changes import Index, Span, Stretch
from trocar.workflows.annotation.clips import Clip, next_clips
from trocar.workflows.annotation.editing import check_classes, only_once
from trocar.workflows.annotation.reviewing import frames_to_watch
from trocar.workflows.annotation.suggesting import Suggestions, suggest
from trocar.workflows.annotation.tagging import frames_of, read_lanes, save_watched, spans_of

router = APIRouter()

_WORTH_IN_FRAMES = 0.25  # of a save of watching, towards the next refit


class Take(Signed):
    split: Split = "train"
    keep: list[Stretch] = Field(default_factory=list)


class Watched(Job):
    video: str
    classes: list[int]
    spans: Annotated[list[Span], Field(min_length=1)]


class Playhead(Stretch):
    frame: Index


@router.post("/clips/take")
def take(studio: Studio, body: Take) -> dict[str, object] | None:
    keep, leases = [Clip(each.video, each.start, each.stop) for each in body.keep], studio.leases
    with studio.store.reading() as db:
        busy = leases.of_others(db, "clips", body.annotator) | set(map(leases.item, keep))
    clips = next_clips(studio.library, body.split, lambda clip: leases.item(clip) in busy)
    taken, _ = leases.take("clips", body.annotator, clips, 1, keep)
    return taken[0]._asdict() if taken else None


@router.post("/frames")
def frames(studio: Studio, stretch: Stretch) -> dict[str, object]:
    """What a player needs: the frames, their times, and the spans whose pictures are hidden."""
    with studio.store.reading() as db:
        video, numbers, times = frames_of(db, studio.library, stretch)
        hidden = [(span.start, span.stop) for span in stretches(db, video, "excluded")]
    return {"frames": numbers.tolist(), "times": times.round(3).tolist(), "hidden": hidden}


@router.post("/lanes")
def lanes(studio: Studio, stretch: Stretch) -> dict[str, object]:
    with studio.store.reading() as db:
        read, classes = read_lanes(db, studio.library, stretch), [*labels_by_id(db)]
    present, known = ([spans_of(read.frames, lane) for lane in table.T] for table in (read.present, read.known))
    return {"classes": classes, "present": present, "known": known}


@router.post("/tags/watched")
def watched(studio: Studio, body: Watched) -> None:
    def save(db: Transaction) -> None:
        check_classes(db, body.classes)
        save_watched(db, studio.library, body.video, body.spans, len(body.classes), body.work)

    only_once(studio.store, body.receipt, save)
    studio.assistant.learn(_WORTH_IN_FRAMES)


@router.post("/tags/suggest")
def suggestions(studio: Studio, playhead: Playhead) -> Suggestions:
    """Held-out footage gets none."""
    with studio.store.reading() as db:
        part, predictions = studio.library.training_part(db, playhead.video), studio.assistant.predictions(db)
    if part is None:
        return Suggestions([], [], [])
    is_clip = playhead.stop - playhead.start < len(part.frames)
    studio.assistant.watch(frames_to_watch(part, playhead.start if is_clip else playhead.frame, paused=False))
    return suggest(part, playhead, predictions)
