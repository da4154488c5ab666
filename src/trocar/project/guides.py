"""What to box of each class, so that everyone draws the same thing."""

from typing import NamedTuple

from trocar.media.masked import Rectangle
from trocar.project.store import Transaction


class Example(NamedTuple):
    video: str
    frame: int
    xyxy: Rectangle


class Guide(NamedTuple):
    note: str = ""
    example: Example | None = None


def read_guides(db: Transaction) -> dict[int, Guide]:
    """By class id."""
    query = "SELECT class_id, note, name, frame, x1, y1, x2, y2 FROM guides LEFT JOIN videos ON videos.id = video_id"
    return {
        class_id: Guide(note, Example(video, frame, (x1, y1, x2, y2)) if video else None)
        for class_id, note, video, frame, x1, y1, x2, y2 in db.execute(query)
    }


def write_guide(db: Transaction, class_id: int, guide: Guide) -> None:
    video, frame, xyxy = guide.example or (None, None, (None,) * 4)
    db.execute(
        "REPLACE INTO guides VALUES (?, ?, (SELECT id FROM videos WHERE name = ?), ?, ?, ?, ?, ?)",
        (class_id, guide.note, video, frame, *xyxy),
    )
