"""Pictures, which only the server decodes, and the masks on them."""

import struct
from itertools import chain, islice
from typing import Annotated

from fastapi import APIRouter, Body, Query, Response
from fastapi.responses import StreamingResponse
from pydantic import BaseModel, Field

from trocar.project.masks import add_mask, read_masks, remove_mask, share_mask
from trocar.studio.state import Studio
from trocar.workflows.annotation.changes import Corners, Frame, Index
from trocar.workflows.annotation.library import moving_jpeg

router = APIRouter()


class Run(BaseModel):
    video: str
    frames: Annotated[list[Index], Field(min_length=1, max_length=200)]
    side: Annotated[int, Field(ge=16)]
    reveal: bool = False
    """Someone has asked to see out-of-body frames, to correct their stretch."""
    model: Index | None = None
    """The number of a trained model, whose tracked boxes are drawn in."""


class NewMask(BaseModel):
    video: str
    xyxy: Corners
    shared: bool


class Sharing(BaseModel):
    masks: list[Index]
    shared: bool


@router.get("/still")
def still(studio: Studio, frame: Annotated[Frame, Query()]) -> Response:
    return Response(studio.library.still(*frame.key), media_type="image/jpeg")


@router.post("/pictures")
def run(studio: Studio, wanted: Run) -> StreamingResponse:
    """Each picture as it is decoded: its frame as a double, its length in four bytes, and the JPEG."""
    if wanted.model is None:
        decoded = studio.library.pictures(wanted.video, wanted.frames, wanted.reveal)
    else:
        decoded = studio.playback.pictures(wanted.model, wanted.video, wanted.frames)
    pictures = ((frame, moving_jpeg(picture, wanted.side)) for frame, picture in decoded)
    first = list(islice(pictures, 1))  # so that an unreadable file is an error, and not a broken stream
    records = (struct.pack(">dI", frame, len(jpeg)) + jpeg for frame, jpeg in chain(first, pictures))
    return StreamingResponse(records, media_type="application/octet-stream")


@router.get("/masks")
def masks(studio: Studio, video: str) -> list[dict[str, object]]:
    with studio.store.reading() as db:
        return [mask._asdict() for mask in read_masks(db, studio.library.open(db, video)[0])]


@router.post("/masks")
def mask(studio: Studio, new: NewMask) -> None:
    with studio.store.writing() as db:
        add_mask(db, studio.library.open(db, new.video)[0], new.xyxy, new.shared)
    studio.assistant.learn()


@router.post("/masks/share")
def share(studio: Studio, body: Sharing) -> None:
    with studio.store.writing() as db:
        for number in body.masks:
            share_mask(db, number, body.shared)
    studio.assistant.learn()


@router.post("/masks/remove")
def unmask(studio: Studio, mask: Annotated[Index, Body(embed=True)]) -> None:
    with studio.store.writing() as db:
        remove_mask(db, mask)
    studio.assistant.learn()
