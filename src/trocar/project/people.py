"""Annotators, and the active time that they have spent."""

from typing import NamedTuple

import numpy as np

from trocar.core.arrays import Floats, Ints
from trocar.project.store import Transaction
from trocar.project.videos import Video


class Work(NamedTuple):
    """Who made an edit, and how long they were active for it."""

    annotator: str
    seconds: float


def begin_edit(db: Transaction, annotator: str, assisted: bool = False) -> int:
    """Return a new revision whose origin is this person. It is `assisted` if a model's proposals were on screen."""
    return db.insert("revisions", annotator_id=annotator_id(db, annotator), is_assisted=assisted)


def log_work(db: Transaction, work: Work, action: str, video: Video, frame: int) -> None:
    who = annotator_id(db, work.annotator)
    db.insert("work", annotator_id=who, video_id=video.id, frame=frame, action=action, seconds=work.seconds)


def logged_work(db: Transaction, video: Video) -> tuple[Ints, Floats]:
    """The frames that were worked on, and the seconds on each."""
    seconds = dict(db.execute("SELECT frame, sum(seconds) FROM work WHERE video_id = ? GROUP BY frame", (video.id,)))
    return np.array([*seconds], np.int64), np.array([*seconds.values()], np.float64)


def minutes_by_annotator(db: Transaction) -> dict[str, float]:
    query = "SELECT name, sum(seconds) / 60 FROM work JOIN annotators ON annotators.id = annotator_id GROUP BY name"
    return dict(db.execute(query))


def last_worker(db: Transaction, video: Video, action: str, but: str) -> tuple[str, str] | None:
    """Who last did this to the video, and when. `but` is named only if nobody else has."""
    row: tuple[str, str] | None = db.execute(
        """SELECT name, created FROM work JOIN annotators ON annotators.id = annotator_id
        WHERE video_id = ? AND action LIKE ? || '%' ORDER BY name = ?, work.id DESC LIMIT 1""",
        (video.id, action, but),
    ).fetchone()
    return row


def annotator_names(db: Transaction) -> list[str]:
    """Of those who have done any work."""
    query = "SELECT name FROM annotators WHERE EXISTS (SELECT 1 FROM work WHERE annotator_id = annotators.id)"
    return sorted(db.column(query))


def active_today(db: Transaction) -> set[str]:
    """Those who have worked in the last 24 hours."""
    query = """SELECT name FROM annotators WHERE (SELECT created FROM work WHERE annotator_id = annotators.id
        ORDER BY id DESC LIMIT 1) > datetime('now', '-1 day')"""
    return set(db.column(query))


def annotator_id(db: Transaction, name: str) -> int:
    db.execute("INSERT OR IGNORE INTO annotators (name) VALUES (?)", (name,))
    return db.column("SELECT id FROM annotators WHERE name = ?", name)[0]
