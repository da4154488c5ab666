"""Boxes on one frame: what to show, how an edit is saved, and which frame comes next."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal, TypeAlias, get_args

import numpy as np

from trocar.core.arrays import Size
from trocar.core.boxes import Boxes
from trocar.core.choices import Split
from trocar.core.errors import ProjectError
from trocar.core.frames import FrameId
from trocar.project.labels import read_boxes, write_boxes
from trocar.project.people import Work, begin_edit, log_work
from trocar.project.queue import Entry, State, read_draft, write_draft
from trocar.project.splits import usable
from trocar.project.store import Transaction
from trocar.sampling.clips import low_discrepancy_keys
from trocar.workflows.annotation.conflict import StaleEditError, check_classes
from trocar.workflows.annotation.library import Library
from trocar.workflows.annotation.messages import Prediction

Outcome: TypeAlias = Literal["begun", "passed", "skipped", "accepted"]


@dataclass(frozen=True)
class Sheet:
    """A frame as the editor gets it."""

    size: Size
    time: float
    split: Split | None
    """None where neither side may use the frame."""
    state: State | Literal["accepted"]
    boxes: Boxes
    revision: int
    annotator: str | None
    """Who left the draft, if there is one."""


@dataclass(frozen=True)
class BoxEdit:
    frame: FrameId
    boxes: Boxes
    outcome: Outcome
    """Only accepted boxes are labels."""
    classes: Sequence[str]
    revision: int
    """The one that the edit was made on."""
    overwrite: bool = False


def open_sheet(db: Transaction, library: Library, key: FrameId, guess: Prediction | None = None) -> Sheet:
    """A person's work comes before any proposal, and a held-out frame gets none: its truth must not be an echo."""
    video, source = library.open(db, *key)
    split = next((side for side in get_args(Split) if usable(db, video, side, np.array([key.frame]))[0]), None)
    time = float(source.times[np.searchsorted(source.frames, key.frame)])
    [revision] = db.column(
        "SELECT coalesce(max(revision_id), 0) FROM coverage WHERE video_id = ? AND frame = ?", video.id, key.frame
    )
    sheet = Sheet(source.size(key.frame), time, split, "waiting", Boxes.of(), revision, None)
    if draft := read_draft(db, video, key.frame):
        return replace(sheet, **draft._asdict())
    boxes, covered = read_boxes(db, video.id, range(key.frame, key.frame + 1))
    if boxes:
        return replace(sheet, boxes=boxes[key.frame], state="accepted" if covered[key.frame].all() else "waiting")
    return replace(sheet, boxes=guess.proposed) if guess and split == "train" else sheet


def save_boxes(library: Library, edit: BoxEdit, work: Work) -> int:
    """Returns the frame's new revision, once that is on disk."""
    with library.store.writing() as db:
        check_classes(db, edit.classes, edit.overwrite)
        video, frame = library.open(db, *edit.frame)[0], edit.frame.frame
        current = open_sheet(db, library, edit.frame)
        boxes = _checked(edit, current.size)
        if current.revision != edit.revision and not edit.overwrite:
            if (current.state, current.boxes) == (edit.outcome, boxes):
                return current.revision  # sent again because the answer was lost
            raise StaleEditError(f"{edit.frame} was changed elsewhere.")
        revision = begin_edit(db, work.annotator)
        if edit.outcome == "accepted":
            write_boxes(db, revision, video.id, {frame: (boxes, np.ones(len(edit.classes), np.bool_))})
        elif current.split:
            write_draft(db, revision, video, frame, boxes, edit.outcome)
        else:
            raise ProjectError(f"{edit.frame} has been set aside, so it needs no boxes.")
        log_work(db, work, f"box {edit.outcome}", video, frame)
    return revision


def working_order(
    entries: Sequence[Entry], annotator: str, surgeon: bool, guesses: Mapping[FrameId, Prediction]
) -> list[FrameId]:
    """One's own drafts, then what was passed to the surgeon, then by the model's doubt, and else evenly spaced."""

    def rank(entry: Entry) -> tuple[bool, bool, float, float]:
        own = entry.state == "begun" and entry.annotator == annotator
        doubt = guess.doubt if (guess := guesses.get(entry.frame)) else -1
        return not own, entry.state != "passed", -doubt, float(low_discrepancy_keys(np.array(entry.place)))

    return [entry.frame for entry in sorted(entries, key=rank) if surgeon or entry.state != "passed"]


def _checked(edit: BoxEdit, size: Size) -> Boxes:
    """In the order in which the store returns them. Accepting a proposal leaves no doubt in its score."""
    boxes = edit.boxes.clipped(size)[np.argsort(edit.boxes.labels, kind="stable")]
    if not boxes.areas.all():
        raise ProjectError(f"A box on {edit.frame} covers none of the picture, which is {size}.")
    if (boxes.labels >= len(edit.classes)).any():
        raise ProjectError(f"A box on {edit.frame} has a class that the project lacks.")
    return replace(boxes, scores=np.ones(len(boxes))) if edit.outcome == "accepted" else boxes
