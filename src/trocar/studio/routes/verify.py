"""Pages of the model's crops, and the crops that have been judged on a frame."""

from collections import Counter
from typing import Annotated

from fastapi import APIRouter, Query

from trocar.project.frame_work import read_verdicts
from trocar.studio.state import Studio
from trocar.studio.wire import Signed
from trocar.workflows.annotation.changes import Frame, Index
from trocar.workflows.annotation.verifying import distinct_crops, open_crops

router = APIRouter()

_PAGE = 15


class Take(Signed):
    label: Index


@router.post("/crops/take")
def take(studio: Studio, body: Take) -> dict[str, object]:
    studio.assistant.wake()
    with studio.store.surveying() as db:
        parts, predictions = studio.library.footage(db, "train"), studio.assistant.predictions(db)
        busy = studio.leases.of_others(db, "crops", body.annotator)
    crops = open_crops(parts, predictions)
    free = [crop for crop in crops if crop.label == body.label and studio.leases.item(crop[:2]) not in busy]
    page = distinct_crops(free, {part.video.name: part.video.fps for part in parts}, _PAGE)
    taken, _ = studio.leases.take("crops", body.annotator, dict.fromkeys(crop[:2] for crop in page), _PAGE)
    return {
        "crops": [crop._asdict() | crop.frame._asdict() | {"right": None} for crop in page if crop[:2] in taken],
        "counts": Counter(crop.label for crop in crops),
    }


@router.get("/crops")
def judged(studio: Studio, frame: Annotated[Frame, Query()]) -> list[dict[str, object]]:
    with studio.store.reading() as db:
        verdicts = read_verdicts(db, studio.library.open(db, *frame.key)[0], frame.frame)
    return [verdict._asdict() | frame.model_dump() for verdict in verdicts]
