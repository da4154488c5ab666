"""Working through the audit's list: which suspects still stand, what would fix each, and saving the decision."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from trocar.core.arrays import Bools
from trocar.core.boxes import Boxes, box_iou
from trocar.core.choices import Split
from trocar.core.tags import UNKNOWN
from trocar.project.audit_decisions import read_decided, write_decision
from trocar.project.classes import present_labels
from trocar.project.labels import class_names
from trocar.project.splits import Footage, within
from trocar.project.store import Transaction
from trocar.runtime.proposals import SAME_OBJECT_IOU
from trocar.workflows.annotation.boxing import change_frame
from trocar.workflows.annotation.changes import (
    AuditChange,
    Box,
    FrameChange,
    FrameVersion,
    IntervalChange,
    LaneChange,
    Stretch,
)
from trocar.workflows.annotation.edit_context import Applied, EditContext
from trocar.workflows.annotation.library import Library
from trocar.workflows.annotation.tagging import change_intervals, read_lanes, spans_of
from trocar.workflows.audit.suspects import Suspect, last_audit

_SHOWN_FRAMES = 10  # of a doubted tag


class Fix(NamedTuple):
    words: str
    change: FrameChange | IntervalChange


@dataclass(frozen=True)
class OpenSuspect:
    """One whose video and classes the project still has."""

    suspect: Suspect
    part: Footage
    label: int
    suggested_label: int | None

    @property
    def name(self) -> str:
        """It outlasts a new audit, so a label that was found right does not come up again."""
        return f"{self.suspect.frame} {self.suspect.kind} {self.suspect.class_name} {self.suspect.box}"

    @property
    def key(self) -> tuple[str, str]:
        return self.suspect.video, self.name

    @property
    def boxes(self) -> Boxes:
        return self.part.labels.boxes.get(self.suspect.frame, Boxes.of())

    @property
    def doubted(self) -> Bools:
        """Which of the frame's boxes it is about. Of equal ones, the last."""
        same = (self.boxes.labels == self.label) & np.isclose(self.boxes.xyxy, self.suspect.box or np.nan).all(axis=1)
        return np.asarray(same & (same.cumsum() == same.sum()))

    @property
    def tagged_frames(self) -> list[int]:
        """Those that still have the doubted tag."""
        first, last = self.suspect.frames or (0, -1)
        frames = self.part.frames[slice(*self.part.frames.searchsorted((first, last + 1)))]
        tags = self.part.labels.tags(frames)[:, self.label]
        return [*frames[(tags != UNKNOWN) & (tags == self.suspect.present)].tolist()]

    @property
    def shown_frames(self) -> list[int]:
        frames = self.tagged_frames
        return [frames[row] for row in np.unique(np.linspace(0, len(frames) - 1, _SHOWN_FRAMES).round().astype(int))]

    @property
    def stands(self) -> bool:
        """Whether the label is still as the audit saw it."""
        match self.suspect.kind:
            case "class name":
                return self.label != self.suggested_label and self.suspect.frame in self.part.frames
            case "wrong tag":
                return bool(self.tagged_frames)
            case "missing box":
                overlaps = box_iou(self.boxes.xyxy, np.array([self.suspect.suggested_box]))
                return self.suspect.frame in self.part.labels.boxes and not (overlaps > SAME_OBJECT_IOU).any()
        return bool(self.doubted.any())


class Worklist(NamedTuple):
    waiting: list[OpenSuspect]
    """Worst first."""
    done: int


def worklist(db: Transaction, library: Library, split: Split) -> Worklist | None:
    """None if there has been no audit. A suspect whose label has changed since counts as done."""
    if (suspects := last_audit(library.store.folder, split)) is None:
        return None
    parts, decided = {part.video.name: part for part in library.footage(db, split)}, read_decided(db)
    labels = present_labels(db, {name for each in suspects for name in (each.class_name, each.suggested_class) if name})
    known = (
        OpenSuspect(each, parts[each.video], labels[each.class_name], labels.get(each.suggested_class or ""))
        for each in suspects
        if each.video in parts and each.class_name in labels and (each.suggested_class or each.class_name) in labels
    )
    waiting = [each for each in known if each.key not in decided and each.stands]
    return Worklist(waiting, len(suspects) - len(waiting))


def suggested_fix(db: Transaction, library: Library, found: OpenSuspect, split: Split) -> Fix | None:
    """A model's box is never offered for a held-out frame, whose truth must not be an echo."""
    suspect, boxes, doubted = found.suspect, found.boxes, found.doubted
    takes_box = suspect.suggested_box is not None and suspect.kind != "wrong class"
    if suspect.kind == "wrong tag":
        return _flipped_tag(db, library, found)
    if suspect.kind == "class name" or (takes_box and split == "test"):
        return None
    if suspect.kind == "wrong class":
        words = f"Make it {class_names(db)[found.suggested_label or 0]}"
        fixed = replace(boxes, labels=np.where(doubted, found.suggested_label or 0, boxes.labels))
    elif suspect.kind == "missing box":
        words, fixed = "Add the dashed box", Boxes.join([boxes, Boxes.of(suspect.suggested_box or (), found.label)])
    elif takes_box:
        xyxy = np.where(doubted[:, None], suspect.suggested_box or (), boxes.xyxy)
        words, fixed = "Take the dashed box", replace(boxes, xyxy=xyxy)
    else:
        words, fixed = "Remove the box", boxes[~doubted]
    before, after = (
        FrameVersion(state="accepted", boxes=Box.rows(each, found.part.labels.keypoints)) for each in (boxes, fixed)
    )
    change = FrameChange(
        kind="frame", video=suspect.video, frame=suspect.frame, before=before, after=after, assisted=takes_box
    )
    return Fix(words, change)


def decide_suspect(context: EditContext, change: AuditChange) -> Applied:
    video, worth = context.library.open(context.db, *change.key)[0], 0.0
    match change.fix:
        case FrameChange() as frame:
            worth = change_frame(context, frame).worth
        case IntervalChange() as intervals:
            worth = change_intervals(context, intervals).worth
    write_decision(context.db, context.begin(), video, change.suspect)
    return Applied("audit", f"{'fixing' if change.fix else 'keeping'} a label on {change.key}", [change.key], worth)


def _flipped_tag(db: Transaction, library: Library, found: OpenSuspect) -> Fix:
    video, is_present = found.suspect.video, found.suspect.present
    lanes = read_lanes(db, library, Stretch(video=video))
    frames, doubted = lanes.frames, np.isin(lanes.frames, found.tagged_frames)
    if is_present:  # a change names whole intervals
        runs = spans_of(frames, lanes.present[:, found.label])
        before = [run for run in runs if doubted[slice(*frames.searchsorted(run))].any()]
        after = spans_of(frames, within(frames, [range(*run) for run in before]) & ~doubted)
    else:
        before, after = [], spans_of(frames, doubted)
    change = IntervalChange(
        kind="intervals", video=video, lanes=[LaneChange(lane=found.label, before=before, after=after)]
    )
    return Fix(f"Tag it as {'not ' * bool(is_present)}in view here", change)
