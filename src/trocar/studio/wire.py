"""The shapes of JSON that several routes share."""

from typing import Annotated

from pydantic import BaseModel, Field, StringConstraints

from trocar.project.people import Work
from trocar.workflows.annotation.boxing import FrameAnnotations
from trocar.workflows.annotation.changes import Box

Name = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=80)]


class Signed(BaseModel):
    annotator: Name


class Job(Signed):
    """What the page's outbox sends: perhaps twice, and with the active time that led to it."""

    receipt: str
    seconds: Annotated[float, Field(ge=0, le=24 * 3600)]

    @property
    def work(self) -> Work:
        return Work(self.annotator, self.seconds)


def annotations_json(annotations: FrameAnnotations) -> dict[str, object]:
    work = annotations.work
    return {
        "size": annotations.size,
        "time": annotations.time,
        "split": annotations.split,
        "state": work.state,
        "boxes": Box.rows(work.boxes, annotations.keypoints),
        "annotator": work.annotator,
        "assisted": work.assisted,
        "unchecked": [label for label, covered in enumerate(work.covered) if not covered],
        "verdicts": [each._asdict() for each in annotations.verdicts],
        "remarks": [each._asdict() for each in annotations.remarks],
    }
