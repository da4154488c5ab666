"""The queue, and the boxes on one frame."""

from typing import Annotated

from fastapi import APIRouter, Body, Query
from pydantic import Field

from trocar.core.choices import Split
from trocar.project.labels import labels_by_id
from trocar.studio.state import Studio
from trocar.studio.wire import Signed, annotations_json
from trocar.workflows.annotation.boxing import read_annotations
from trocar.workflows.annotation.changes import Box, Frame, Index
from trocar.workflows.annotation.queueing import Asker, fill_queue, queue_batch, take_frames

router = APIRouter()

_PREPARED_FRAMES = 30


class Fill(Signed):
    split: Split
    surgeon: bool = False
    operations: list[str] = Field(default_factory=list)

    @property
    def asker(self) -> Asker:
        return Asker(self.annotator, self.surgeon, self.split, self.operations)


class Take(Fill):
    keep: list[Frame] = Field(default_factory=list)
    count: Index


@router.post("/queue/take")
def take(studio: Studio, body: Take) -> dict[str, object]:
    with studio.store.reading() as db:
        predictions = studio.assistant.predictions(db) if body.split == "train" else {}
    share = take_frames(studio.leases, body.asker, [frame.key for frame in body.keep], body.count, predictions)
    if body.split == "train":
        studio.assistant.expect([*share.kept, *share.frames, *share.order[:_PREPARED_FRAMES]])
    frames, kept = ([key._asdict() for key in keys] for keys in (share.frames, share.kept))
    return {"frames": frames, "kept": kept, "done": share.done, "left": share.left}


@router.post("/queue/fill")
def fill(studio: Studio, body: Fill) -> None:
    fill_queue(studio.leases, body.asker)


@router.post("/queue/adapt")
def adapt(studio: Studio, operations: Annotated[list[str], Body(embed=True, min_length=1)]) -> None:
    queue_batch(studio.store, "train", operations)


@router.get("/frame")
def annotations(studio: Studio, frame: Annotated[Frame, Query()]) -> dict[str, object]:
    """A held-out frame gets no proposals: its truth must not be an echo."""
    with studio.store.reading() as db:
        found = read_annotations(db, *studio.library.open(db, *frame.key), frame.frame)
        prediction, classes = studio.assistant.predictions(db).get(frame.key), [*labels_by_id(db)]
    answer, schema = annotations_json(found) | {"classes": classes, "proposals": [], "detections": []}, found.keypoints
    if found.split != "train":
        return answer | {"verdicts": []}
    if prediction and found.work.state == "waiting":
        answer["proposals"] = Box.rows(prediction.proposed, schema)
    if prediction and schema.names:  # from which points are proposed for a person's own boxes
        answer["detections"] = Box.rows(prediction.found, schema)
    elif schema.names and found.work.state != "waiting":
        studio.assistant.watch([(frame.key,)])
    return answer
