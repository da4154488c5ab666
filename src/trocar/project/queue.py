"""The frames that wait for boxes. Each split has a queue of its own, and a frame leaves it once boxed."""

from collections.abc import Iterable
from typing import NamedTuple

from trocar.core.choices import Split
from trocar.project.store import Transaction


class QueuedFrame(NamedTuple):
    video: str
    frame: int
    score: float
    """Why the strategy chose it, in the strategy's own units."""


def read_queue(db: Transaction, split: Split) -> list[QueuedFrame]:
    query = "SELECT name, frame, score FROM queue JOIN videos ON videos.id = video_id WHERE split = ? ORDER BY queue.id"
    return [QueuedFrame(*row) for row in db.execute(query, (split,))]


def replace_queue(db: Transaction, split: Split, frames: Iterable[QueuedFrame]) -> None:
    db.execute("DELETE FROM queue WHERE split = ?", (split,))
    db.executemany(
        "INSERT INTO queue (split, video_id, frame, score) VALUES (?, (SELECT id FROM videos WHERE name = ?), ?, ?)",
        [(split, *frame) for frame in frames],
    )
