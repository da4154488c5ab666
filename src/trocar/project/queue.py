"""The frames that wait for boxes. Each split has a queue of its own, and a frame leaves it once boxed."""

import json
from collections.abc import Iterable
from dataclasses import asdict
from typing import Literal, NamedTuple, TypeAlias

from trocar.core.boxes import Boxes
from trocar.core.choices import Split
from trocar.core.frames import FrameId
from trocar.project.classes import present_names
from trocar.project.labels import class_names
from trocar.project.store import Transaction
from trocar.project.videos import Video

State: TypeAlias = Literal["waiting", "begun", "passed", "skipped"]
"""Nobody has touched it; it has a draft; it waits for the surgeon; it is not offered again."""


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


class Draft(NamedTuple):
    """Boxes that nobody has accepted yet. A half-boxed frame would teach its other instruments as background."""

    boxes: Boxes
    state: State
    annotator: str
    revision: int


def read_queue(db: Transaction, split: Split) -> list[QueuedFrame]:
    query = """SELECT name, frame, score FROM queue JOIN videos ON videos.id = video_id
        WHERE split = ? AND state != 'skipped' ORDER BY queue.id"""
    return [QueuedFrame(*row) for row in db.execute(query, (split,))]


def replace_queue(db: Transaction, split: Split, frames: Iterable[QueuedFrame]) -> None:
    """Frames that someone has touched stay."""
    db.execute("DELETE FROM queue WHERE split = ? AND state = 'waiting'", (split,))
    db.executemany(
        """INSERT INTO queue (split, video_id, frame, score) VALUES (?, (SELECT id FROM videos WHERE name = ?), ?, ?)
        ON CONFLICT DO NOTHING""",
        [(split, *frame) for frame in frames],
    )


def handled_frames(db: Transaction, video: Video) -> list[int]:
    return db.column("SELECT frame FROM queue WHERE video_id = ? AND state != 'waiting'", video.id)


def read_entries(db: Transaction, split: Split) -> list[Entry]:
    rows = db.execute(
        """SELECT videos.name, frame, queue.id, state, annotators.name FROM queue JOIN videos ON videos.id = video_id
        LEFT JOIN revisions ON revisions.id = revision_id LEFT JOIN annotators ON annotators.id = annotator_id
        WHERE split = ? AND state != 'skipped' ORDER BY queue.id""",
        (split,),
    )
    return [Entry(FrameId(video, frame), *rest) for video, frame, *rest in rows]


def read_draft(db: Transaction, video: Video, frame: int) -> Draft | None:
    row = db.execute(
        """SELECT draft, state, name, revision_id FROM queue JOIN revisions ON revisions.id = revision_id
        JOIN annotators ON annotators.id = annotator_id WHERE video_id = ? AND frame = ?""",
        (video.id, frame),
    ).fetchone()
    if row is None:
        return None
    classes, columns = json.loads(row[0])
    return Draft(Boxes.of(**columns).renamed(present_names(db, classes), class_names(db)), *row[1:])


def write_draft(
    db: Transaction, revision: int, split: Split, video: Video, frame: int, boxes: Boxes, state: State
) -> None:
    """A frame that was not in the queue joins it, so that unfinished work comes up again."""
    draft = json.dumps([class_names(db), {name: column.tolist() for name, column in asdict(boxes).items()}])
    db.execute(
        """INSERT INTO queue (split, video_id, frame, score, state, draft, revision_id) VALUES (?, ?, ?, 0, ?, ?, ?)
        ON CONFLICT DO UPDATE SET state = excluded.state, draft = excluded.draft, revision_id = excluded.revision_id""",
        (split, video.id, frame, state, draft, revision),
    )
