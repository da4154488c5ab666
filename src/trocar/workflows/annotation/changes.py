"""What one edit changes. Each says what its author saw as well as what they want, so that two people's work merges."""

import math
from collections.abc import Sequence
from typing import Annotated, Literal, Self

import numpy as np
from pydantic import BaseModel, Field, FiniteFloat, StringConstraints

from trocar.core.arrays import Floats
from trocar.core.boxes import NO_TRACK, Boxes
from trocar.core.choices import Split
from trocar.core.errors import ProjectError
from trocar.core.frames import FrameId
from trocar.core.keypoints import HIDDEN, NO_POINT, UNLABELLED, KeypointSchema
from trocar.project.frame_work import FrameState

LAST_INDEX = 2**53 - 1  # the largest whole number that JavaScript holds

Index = Annotated[int, Field(ge=0, le=LAST_INDEX)]
Corners = tuple[FiniteFloat, FiniteFloat, FiniteFloat, FiniteFloat]
Point = tuple[FiniteFloat, FiniteFloat, Literal[1, 2]] | tuple[None, None, Literal[1]]
"""Its place, and whether it is hidden (1) or visible (2). A hidden one may have no place."""
Span = tuple[Index, Index]
"""The first frame, and the one after the last."""
Winner = Literal["mine", "theirs"]
"""Whose version stands where two people disagree."""


class Frame(BaseModel):
    video: str
    frame: Index

    @property
    def key(self) -> FrameId:
        return FrameId(self.video, self.frame)


class Stretch(BaseModel):
    video: str
    start: Index = 0
    stop: Index = LAST_INDEX


class Box(BaseModel):
    xyxy: Corners
    label: Index
    score: FiniteFloat = 1.0
    ignore: bool = False
    track: Annotated[int, Field(ge=NO_TRACK, le=LAST_INDEX)] = NO_TRACK
    points: dict[str, Point] = Field(default_factory=dict)
    """Those that are labelled, by name, so that naming other points changes no edit's meaning."""

    @classmethod
    def rows(cls, boxes: Boxes, schema: KeypointSchema) -> list[Self]:
        points = [_labelled(row, schema.names) for row in boxes.keypoints.tolist()]
        columns = (boxes.xyxy, boxes.labels, boxes.scores, boxes.ignore, boxes.tracks)
        rows = zip(*(column.tolist() for column in columns), points, strict=True)
        return [cls.model_validate(dict(zip(cls.model_fields, row, strict=True))) for row in rows]

    def keypoints(self, schema: KeypointSchema) -> Floats:
        """K×3, with only those that its class has."""
        own = schema.by_class[self.label] if self.label < len(schema.by_class) else ()
        rows = [self.points.get(name, NO_POINT) if name in own else NO_POINT for name in schema.names]
        return np.array(rows, np.float64).reshape(-1, 3)


def _labelled(keypoints: list[list[float]], names: Sequence[str]) -> dict[str, tuple[float | None, ...]]:
    return {
        name: (None, None, HIDDEN) if math.isnan(x + y) else (x, y, int(visibility))
        for name, (x, y, visibility) in zip(names, keypoints, strict=False)  # boxes without any point have no columns
        if visibility != UNLABELLED
    }


class FrameVersion(BaseModel):
    state: FrameState
    boxes: list[Box]

    def to_boxes(self, schema: KeypointSchema) -> Boxes:
        rows = ((box.xyxy, box.label, box.score, box.ignore, box.track, box.keypoints(schema)) for box in self.boxes)
        return Boxes.of(*zip(*rows, strict=True))


class FrameChange(Frame):
    kind: Literal["frame"]
    before: FrameVersion
    after: FrameVersion
    confirms: bool = False
    """It speaks for every class. Otherwise an accepted frame says nothing new of classes that have no box on it."""
    assisted: bool = False
    """A model's proposals were on the screen."""
    remark: Annotated[str, StringConstraints(strip_whitespace=True, max_length=1000)] = ""


class LaneChange(BaseModel):
    """Some whole intervals of a lane, and those that take their place."""

    lane: Index
    """A class or, after the last one, out-of-body."""
    before: list[Span]
    after: list[Span]


class IntervalChange(Stretch):
    kind: Literal["intervals"]
    lanes: Annotated[list[LaneChange], Field(min_length=1)]


class JudgedCrop(Frame):
    label: Index
    xyxy: Corners
    score: FiniteFloat = 1.0
    was: bool | None = None
    right: bool | None = None


class VerdictChange(BaseModel):
    kind: Literal["verdicts"]
    crops: Annotated[list[JudgedCrop], Field(min_length=1)]
    """The whole page, so that it can be shown again. Only those whose verdict differs from what it `was` count."""


class AuditChange(Frame):
    """A decision on one of the audit's suspects. Without a `fix`, the labels stay as they are."""

    kind: Literal["audit"]
    split: Split
    suspect: Annotated[str, StringConstraints(max_length=1000)]
    fix: Annotated[FrameChange | IntervalChange, Field(discriminator="kind")] | None = None


Change = Annotated[FrameChange | IntervalChange | VerdictChange | AuditChange, Field(discriminator="kind")]


class Clash(BaseModel):
    """Both versions of what two people changed in different ways."""

    kind: Literal["frame", "intervals", "verdicts"]
    subject: Frame
    who: str
    when: str | None
    mine: object
    theirs: object


class ClashError(ProjectError):
    """The edit waits on the page, until its author names a `Winner`."""

    def __init__(
        self, kind: str, subject: FrameId, by: tuple[str, str | None] | None, mine: object, theirs: object
    ) -> None:
        who, when = by or ("An import", None)
        super().__init__(f"{who} changed {subject} too.")
        facts = {"kind": kind, "subject": subject._asdict(), "who": who, "when": when and f"{when.replace(' ', 'T')}Z"}
        self.clash = Clash.model_validate(facts | {"mine": mine, "theirs": theirs})
