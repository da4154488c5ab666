"""Which queued frames a person gets next."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from trocar.core.choices import Split
from trocar.core.errors import ProjectError
from trocar.core.frames import FrameId
from trocar.core.progress import silent
from trocar.project.people import active_today
from trocar.project.queue import (
    Entry,
    QueuedFrame,
    count_finished,
    passed_entries,
    read_entries,
    read_queue,
    replace_queue,
)
from trocar.project.store import Store, Transaction
from trocar.project.videos import list_videos
from trocar.runtime.confidence import FRAMES_TO_ADAPT
from trocar.sampling.clips import low_discrepancy_keys
from trocar.workflows.annotation.leases import Leases
from trocar.workflows.annotation.messages import Prediction
from trocar.workflows.selection.select import Budget, select

_BATCH = Budget(frames=50)


@dataclass(frozen=True)
class Asker:
    annotator: str
    surgeon: bool
    split: Split
    operations: Sequence[str] = ()
    """If any, only their frames are wanted."""


@dataclass(frozen=True)
class Share:
    frames: list[FrameId]
    kept: list[FrameId]
    """Those of the frames to keep that still wait, and are still this person's."""
    order: list[FrameId]
    """Every frame that this person could get."""
    done: int
    left: int


def take_frames(
    leases: Leases, asker: Asker, keep: Sequence[FrameId], count: int, predictions: Mapping[FrameId, Prediction]
) -> Share:
    with leases.store.reading() as db:
        entries, done = _entries(db, asker), count_finished(db, asker.split, with_passed=not asker.surgeon)
        order = working_order(entries, asker.annotator, active_today(db), predictions)
    # To the surgeon a passed frame is a new item, which whoever passed it on does not hold.
    items = {entry.frame: (entry.frame, entry.state == "passed") for entry in entries}
    still_mine = [items[frame] for frame in keep if frame in items]
    taken, kept = leases.take(
        f"{asker.split} frames", asker.annotator, map(items.__getitem__, order), count, still_mine
    )
    return Share([frame for frame, _ in taken], [frame for frame, _ in kept], order, done, len(entries))


def fill_queue(leases: Leases, asker: Asker) -> None:
    """A queue that has free frames is left as it is: someone may have chosen them with care."""
    store = leases.store
    with store.reading() as db:
        entries, busy = _entries(db, asker), leases.of_others(db, f"{asker.split} frames", asker.annotator)
        order, queued = working_order(entries, asker.annotator, active_today(db), {}), read_queue(db, asker.split)
    passed = {entry.frame for entry in entries if entry.state == "passed"}
    if any(leases.item((frame, frame in passed)) not in busy for frame in order):
        return
    chosen = queue_batch(store, asker.split, asker.operations)
    with store.writing() as db:  # the frames that colleagues hold stay in the queue
        replace_queue(db, asker.split, [*queued, *chosen])
    if not {each[:2] for each in chosen} - {each[:2] for each in queued}:
        raise ProjectError("There are no more frames: each is boxed, skipped, or in other hands.")


def queue_batch(store: Store, split: Split, operations: Sequence[str]) -> list[QueuedFrame]:
    """Frames of the whole split, or enough to adapt a model to some operations. The page must not wait for a model."""
    if operations:
        return select(store, Budget(frames=FRAMES_TO_ADAPT * len(operations)), "auto", split, 0, silent, operations)
    return select(store, _BATCH, "uniform", split, 0, silent)


def working_order(
    entries: Sequence[Entry], annotator: str, active: Collection[str], predictions: Mapping[FrameId, Prediction]
) -> list[FrameId]:
    """One's own drafts, then passed frames, then by the model's uncertainty, and else evenly spaced.

    The draft of an `active` colleague stays theirs.
    """
    keys = low_discrepancy_keys(np.array([entry.place for entry in entries], np.int64)).tolist()
    ranks = {}
    for entry, key in zip(entries, keys, strict=True):
        own = entry.state == "begun" and entry.annotator == annotator
        if own or entry.state != "begun" or entry.annotator not in active:
            uncertainty = prediction.uncertainty if (prediction := predictions.get(entry.frame)) else -1
            ranks[entry.frame] = not own, entry.state != "passed", -uncertainty, key
    return sorted(ranks, key=ranks.__getitem__)


def _entries(db: Transaction, asker: Asker) -> list[Entry]:
    """The surgeon gets the passed frames of both splits, in either queue."""
    entries = [entry for entry in read_entries(db, asker.split) if entry.state != "passed"]
    entries += passed_entries(db) if asker.surgeon else []
    if not asker.operations:
        return entries
    videos = {video.name for video in list_videos(db) if video.operation in asker.operations}
    return [entry for entry in entries if entry.frame.video in videos]
