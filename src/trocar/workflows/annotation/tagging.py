"""Intervals on a stretch of video: a lane for each class and a last one for out-of-body, and how changes are saved."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from trocar.core.arrays import Bools, Floats, Ints
from trocar.core.errors import ProjectError
from trocar.core.frames import FrameId
from trocar.core.tags import PRESENT, UNKNOWN
from trocar.project.intervals import erase_tags, intervals_on, read_tags
from trocar.project.labels import class_names, write_tags
from trocar.project.people import Work, begin_edit, last_worker, log_work
from trocar.project.splits import set_excluded, stretches, within
from trocar.project.store import Transaction
from trocar.project.videos import Video
from trocar.sampling.runs import find_runs
from trocar.workflows.annotation.changes import ClashError, IntervalChange, Span, Stretch
from trocar.workflows.annotation.edit_context import Applied, EditContext
from trocar.workflows.annotation.library import Library
from trocar.workflows.annotation.merging import lanes_disagree

_WORTH_IN_FRAMES = 0.5


@dataclass(frozen=True, eq=False)
class Lanes:
    video: Video
    frames: Ints
    present: Bools
    """Frames × lanes."""
    known: Bools
    """Frames × classes."""


def frames_of(db: Transaction, library: Library, stretch: Stretch) -> tuple[Video, Ints, Floats]:
    """With their times."""
    video, source = library.open(db, stretch.video)
    rows = slice(*source.frames.searchsorted((stretch.start, stretch.stop)))
    if not len(source.frames[rows]):
        raise ProjectError(f"{video.name} has no frames from {stretch.start} to {stretch.stop - 1}.")
    return video, source.frames[rows], source.times[rows]


def read_lanes(db: Transaction, library: Library, stretch: Stretch) -> Lanes:
    video, frames, _ = frames_of(db, library, stretch)
    tags, outside = read_tags(db, video.id, frames), within(frames, stretches(db, video, "excluded"))
    return Lanes(video, frames, np.column_stack([tags == PRESENT, outside]), tags != UNKNOWN)


def spans_of(frames: Ints, chosen: Bools) -> list[Span]:
    runs = zip(*find_runs(chosen), strict=True)
    return [(int(frames[row]), int(frames[row + length - 1]) + 1) for row, length in runs if chosen[row]]


def change_intervals(context: EditContext, change: IntervalChange) -> Applied:
    lanes = read_lanes(context.db, context.library, change)
    frames, names = lanes.frames, [*class_names(context.db)[: context.classes], "out of body"]
    mine, theirs = [], []
    for each in change.lanes:
        if each.lane > context.classes:
            raise ProjectError(f"{change.video} has no lane {each.lane + 1}.")
        stored = lanes.present[:, each.lane if each.lane < context.classes else -1]
        before, after = _rows(frames, each.before), _rows(frames, each.after)
        if lanes_disagree(before, after, stored):
            rival = [span for span in spans_of(frames, stored) if before[_rows(frames, [span])].any()]
            mine.append({"lane": each.lane, "spans": each.after})
            theirs.append({"lane": each.lane, "spans": rival})
            if context.winner != "mine":
                continue
            before = _rows(frames, rival)
        _write(context, lanes, each.lane, added=after & ~before, removed=before & ~after & stored)
    place = FrameId(change.video, min((s for each in change.lanes for s, _ in each.before + each.after), default=0))
    if mine and context.winner is None:
        by = last_worker(context.db, lanes.video, "%tag", but=context.annotator)
        raise ClashError("intervals", place, by, mine, theirs)
    words = f"an interval of {names[change.lanes[0].lane]}" if len(change.lanes) == 1 else "the suggested intervals"
    return Applied("tag", f"{words} in {change.video}", [place], _WORTH_IN_FRAMES)


def save_watched(db: Transaction, library: Library, name: str, spans: Sequence[Span], classes: int, work: Work) -> None:
    """Where someone has watched, a class is absent unless anybody marks it, before or after."""
    video, source = library.open(db, name)
    frames = source.frames[_rows(source.frames, spans)]
    absences = [tag for label in range(classes) for tag in intervals_on(frames, label, False)]
    write_tags(db, begin_edit(db, work.annotator), video.id, absences, implied=True)
    log_work(db, work, "watch", video, spans[0][0])


def _write(context: EditContext, lanes: Lanes, lane: int, added: Bools, removed: Bools) -> None:
    db, video, frames = context.db, lanes.video, lanes.frames
    if not (added | removed).any():
        return
    if lane == context.classes:
        for rows, excluded in ((added, True), (removed, False)):
            for span in spans_of(frames, rows):
                set_excluded(db, video, range(*span), excluded, context.begin())
        return
    write_tags(db, context.begin(), video.id, intervals_on(frames[added], lane, True))
    if removed.any():
        erase_tags(db, context.begin(), video.id, lane, frames[removed])


def _rows(frames: Ints, spans: Sequence[Span]) -> Bools:
    return within(frames, [range(*span) for span in spans])
