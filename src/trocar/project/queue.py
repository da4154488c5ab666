"""The frames that wait for boxes, and drafts of them. Each split has a queue of its own.

A frame waits until it is boxed. A change of split or an exclusion deletes nothing: a frame that someone has touched
moves to the queue of its new side, and any other waits unseen until it is back on the side that it was chosen for.
"""

from collections import defaultdict
from collections.abc import Iterable
from itertools import compress
from typing import Literal, NamedTuple, get_args

import numpy as np

from trocar.core.arrays import Bools
from trocar.core.boxes import Boxes
from trocar.core.choices import Split
from trocar.core.frames import FrameId
from trocar.project.box_rows import BOX_COLUMNS
from trocar.project.labels import box_rows
from trocar.project.replay import ASSISTED_AND_HELD_OUT, replay_boxes
from trocar.project.splits import Footage, usable
from trocar.project.store import Transaction
from trocar.project.videos import Video, read_video

State = Literal["waiting", "begun", "passed", "skipped"]
"""Nobody has touched it; it has a draft; it waits for the surgeon; it is not offered again."""

_ASSISTED = """EXISTS (SELECT 1 FROM coverage JOIN origins USING (revision_id)
    WHERE video_id = queue.video_id AND frame = queue.frame AND is_assisted)"""
_DRAFTED = "EXISTS (SELECT 1 FROM drafts WHERE video_id = queue.video_id AND frame = queue.frame)"


class QueuedFrame(NamedTuple):
    video: str
    frame: int
    score: float
    """Why the strategy chose it, in the strategy's own units."""


class Entry(NamedTuple):
    """How far a queued frame has come."""

    frame: FrameId
    place: int
    """Rises in the order of selection, and stays the same as other frames leave."""
    state: State
    annotator: str | None
    """Who touched it last."""
    score: float = 0
    """As in `QueuedFrame`."""


class Draft(NamedTuple):
    """Boxes that nobody has accepted yet. A half-boxed frame would teach its other instruments as background."""

    boxes: Boxes
    state: State
    revision: int


def read_queue(db: Transaction, split: Split) -> list[QueuedFrame]:
    return [QueuedFrame(*entry.frame, entry.score) for entry in read_entries(db, split)]


def read_entries(db: Transaction, split: Split) -> list[Entry]:
    by_video = defaultdict(list)
    for video_id, *row in db.execute(
        f"""SELECT video_id, frame, queue.id, coalesce(state, 'waiting'), annotators.name, score
        FROM queue LEFT JOIN current_drafts USING (video_id, frame)
        LEFT JOIN revisions ON revisions.id = revision_id LEFT JOIN annotators ON annotators.id = annotator_id
        WHERE coalesce(state != 'skipped', (split = ? OR {_ASSISTED}) AND NOT EXISTS (
            SELECT 1 FROM coverage WHERE video_id = queue.video_id AND frame = queue.frame AND holds))""",
        (split,),
    ):
        by_video[video_id].append(row)
    waiting = []
    for video_id, rows in by_video.items():
        video = read_video(db, video_id)
        on_this_side = usable(db, video, split, np.array([frame for frame, *_ in rows]))
        waiting += [Entry(FrameId(video.name, frame), *rest) for frame, *rest in compress(rows, on_this_side)]
    return sorted(waiting, key=lambda entry: entry.place)


def count_finished(db: Transaction, split: Split, with_passed: bool) -> int:
    """How many of the frames that were last chosen for a split are boxed or skipped, and perhaps passed on."""
    return db.column(
        """SELECT count(*) FROM queue LEFT JOIN current_drafts USING (video_id, frame) WHERE split = ? AND coalesce(
        state = 'skipped' OR (state = 'passed' AND ?),
        EXISTS (SELECT 1 FROM coverage WHERE video_id = queue.video_id AND frame = queue.frame AND holds))""",
        split,
        with_passed,
    )[0]


def passed_entries(db: Transaction) -> list[Entry]:
    """The frames of both queues that wait for the surgeon, without reading the rest."""
    rows = db.execute(
        """SELECT video_id, frame, current_drafts.id, name FROM current_drafts
        JOIN revisions ON revisions.id = revision_id JOIN annotators ON annotators.id = annotator_id
        WHERE state = 'passed'"""
    ).fetchall()
    return [
        Entry(FrameId(video.name, frame), place, "passed", annotator)
        for video_id, frame, place, annotator in rows
        if side_of(db, video := read_video(db, video_id), frame)
    ]


def side_of(db: Transaction, video: Video, frame: int) -> Split | None:
    """None where neither side may use the frame."""
    return next((side for side in get_args(Split) if usable(db, video, side, np.array([frame]))[0]), None)


def replace_queue(db: Transaction, split: Split, frames: Iterable[QueuedFrame]) -> None:
    """Frames that someone has touched stay."""
    db.execute(f"DELETE FROM queue WHERE split = ? AND NOT {_DRAFTED} AND NOT {_ASSISTED}", (split,))
    db.execute("UPDATE queue SET split = NULL WHERE split = ?", (split,))
    db.executemany(
        "REPLACE INTO queue (split, video_id, frame, score) VALUES (?, (SELECT id FROM videos WHERE name = ?), ?, ?)",
        [(split, *frame) for frame in frames],
    )


def is_taken(db: Transaction, part: Footage) -> Bools:
    """Which of its frames are boxed, begun, passed on or skipped, and so not to be chosen."""
    handled = db.column("SELECT frame FROM current_drafts WHERE video_id = ? AND state != 'waiting'", part.video.id)
    return part.labels.is_boxed(part.frames) | np.isin(part.frames, handled)


def read_draft(db: Transaction, video: Video, frame: int) -> Draft | None:
    """One that was made from proposals shows no boxes while its frame is held out."""
    row = db.execute(
        f"""SELECT iif({ASSISTED_AND_HELD_OUT.format("draft")}, NULL, draft.id), state, revision_id
        FROM current_drafts AS draft JOIN revisions ON revisions.id = revision_id
        WHERE video_id = ? AND frame = ?""",
        (video.id, frame),
    ).fetchone()
    if row is None:
        return None
    boxes = db.execute(
        f"""SELECT coalesce(merged_into, class_id), {BOX_COLUMNS}
        FROM draft_boxes JOIN classes ON classes.id = class_id WHERE draft_id = ? ORDER BY draft_boxes.id""",
        row[:1],
    )
    return Draft(box_rows(db).decode(boxes.fetchall()), *row[1:])


def write_draft(db: Transaction, revision: int, video: Video, frame: int, boxes: Boxes, state: State) -> None:
    """A frame that was not in the queue joins it, so that unfinished work comes up again.

    Passing or skipping it withdraws the boxes that it had.
    """
    db.execute("INSERT OR IGNORE INTO queue (video_id, frame, score) VALUES (?, ?, 0)", (video.id, frame))
    withdraws = state in ("passed", "skipped")
    draft_id = db.insert(
        "drafts", video_id=video.id, frame=frame, revision_id=revision, state=state, withdraws=withdraws
    )
    db.executemany(
        f"INSERT INTO draft_boxes (draft_id, class_id, {BOX_COLUMNS}) VALUES (?{', ?' * 9})",
        [(draft_id, *row) for row in box_rows(db).encode(boxes)],
    )
    replay_boxes(db, video.id, range(frame, frame + 1))
