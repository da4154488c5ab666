"""What people have done to one frame: its boxes or draft and who left them, its verdicts, and remarks on it."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from trocar.core.arrays import Bools
from trocar.core.boxes import Boxes
from trocar.media.masked import Rectangle
from trocar.project.labels import labels_by_id, read_boxes
from trocar.project.queue import State, read_draft
from trocar.project.store import Transaction
from trocar.project.videos import Video

type FrameState = State | Literal["accepted"]


@dataclass(frozen=True)
class FrameWork:
    state: FrameState
    boxes: Boxes
    """They are labels only if the frame is accepted."""
    covered: Bools
    """The classes of which an accepted frame has every box."""
    annotator: str | None = None
    """Who changed it last. None if nobody has, or an import."""
    changed: str | None = None
    assisted: bool = False
    """It was made from a model's proposals."""


class Verdict(NamedTuple):
    label: int
    xyxy: Rectangle
    right: bool
    annotator: str


class Remark(NamedTuple):
    who: str
    text: str


def read_frame_work(db: Transaction, video: Video, frame: int) -> FrameWork:
    nothing = np.zeros(len(labels_by_id(db)), np.bool_)
    if draft := read_draft(db, video, frame):
        annotator, changed, assisted = _origin(db, [draft.revision])
        return FrameWork(draft.state, draft.boxes, nothing, annotator, changed, assisted and len(draft.boxes) > 0)
    boxes, covered = read_boxes(db, video.id, range(frame, frame + 1))
    if not boxes:
        return FrameWork("waiting", Boxes.of(), nothing)
    query = "SELECT DISTINCT revision_id FROM current_coverage WHERE video_id = ? AND frame = ?"
    return FrameWork("accepted", boxes[frame], covered[frame], *_origin(db, db.column(query, video.id, frame)))


def read_verdicts(db: Transaction, video: Video, frame: int) -> list[Verdict]:
    label_of = labels_by_id(db)
    rows = db.execute(
        """SELECT class_id, x1, y1, x2, y2, is_right, name FROM current_verdicts AS verdict
        JOIN revisions ON revisions.id = revision_id JOIN annotators ON annotators.id = annotator_id
        WHERE video_id = ? AND frame = ? ORDER BY x1, y1, verdict.id""",
        (video.id, frame),
    )
    return [Verdict(label_of[class_id], (*xyxy,), bool(right), who) for class_id, *xyxy, right, who in rows]


def read_remarks(db: Transaction, video: Video, frame: int) -> list[Remark]:
    rows = db.execute(
        """SELECT name, text FROM remarks JOIN revisions ON revisions.id = revision_id
        JOIN annotators ON annotators.id = annotator_id WHERE video_id = ? AND frame = ? ORDER BY remarks.id""",
        (video.id, frame),
    )
    return [Remark(*row) for row in rows]


def write_remark(db: Transaction, revision: int, video: Video, frame: int, text: str) -> None:
    db.insert("remarks", video_id=video.id, frame=frame, revision_id=revision, text=text)


def _origin(db: Transaction, revisions: list[int]) -> tuple[str | None, str, bool]:
    """The person and time of the latest, and whether any was assisted."""
    rows = db.execute(
        f"""SELECT name, created, is_assisted FROM revisions LEFT JOIN annotators ON annotators.id = annotator_id
        WHERE revisions.id IN ({", ".join("?" * len(revisions))}) ORDER BY revisions.id DESC""",
        revisions,
    ).fetchall()
    return rows[0][0], rows[0][1], any(assisted for *_, assisted in rows)
