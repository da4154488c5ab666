"""The shapes of JSON that several routes share."""

from typing import Annotated, Self

from pydantic import BaseModel, Field, FiniteFloat, StringConstraints

from trocar.core.boxes import NO_TRACK, Boxes
from trocar.core.frames import FrameId
from trocar.project.people import Work

LAST_INDEX = 2**53 - 1  # the largest whole number that JavaScript holds

Index = Annotated[int, Field(ge=0, le=LAST_INDEX)]
Name = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=80)]
Corners = tuple[FiniteFloat, FiniteFloat, FiniteFloat, FiniteFloat]


class Frame(BaseModel):
    video: str
    frame: Index

    @property
    def key(self) -> FrameId:
        return FrameId(self.video, self.frame)


class Signed(BaseModel):
    annotator: Name


class Timed(Signed):
    seconds: Annotated[float, Field(ge=0, le=24 * 3600)]

    @property
    def work(self) -> Work:
        return Work(self.annotator, self.seconds)


class Box(BaseModel):
    xyxy: Corners
    label: Index
    score: FiniteFloat = 1.0
    ignore: bool = False
    track: Annotated[int, Field(ge=NO_TRACK, le=LAST_INDEX)] = NO_TRACK

    @classmethod
    def rows(cls, boxes: Boxes) -> list[Self]:
        columns = (boxes.xyxy, boxes.labels, boxes.scores, boxes.ignore, boxes.tracks)
        rows = zip(*(column.tolist() for column in columns), strict=True)
        return [cls.model_validate(dict(zip(cls.model_fields, row, strict=True))) for row in rows]


def to_boxes(rows: list[Box]) -> Boxes:
    return Boxes.of(*zip(*(row.model_dump().values() for row in rows), strict=True))
