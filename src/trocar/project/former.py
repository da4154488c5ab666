"""Videos that were removed, or sequences as they were before they grew. What protected them waits for their return."""

import json
from typing import NamedTuple

import numpy as np

from trocar.core.arrays import Ints
from trocar.core.choices import Split
from trocar.media.names import PictureName
from trocar.media.source import Source
from trocar.project.store import Transaction


class FormerVideo(NamedTuple):
    id: int | None
    """That of its masks and stretches. None if they were not kept."""
    operation: str
    split: Split
    frames: Ints | None
    """The numbers that the same pictures had, if it is a sequence with the same content."""


def former_video(db: Transaction, source: Source) -> FormerVideo | None:
    """By content or, since a sequence may have gained or lost pictures, by its folder and its pictures' names."""
    row = db.execute(
        """SELECT video_id, operations.name, split, iif(content_hash = :content, frames, NULL)
        FROM former_videos JOIN operations ON operations.id = operation_id
        WHERE content_hash = :content OR (path = :path AND prefix = :prefix)
        ORDER BY content_hash = :content DESC, video_id DESC""",
        {"content": source.content_hash(), "path": db.stored_path(source.path), "prefix": prefix_of(source)},
    ).fetchone()
    return FormerVideo(row[0], row[1], row[2], row[3] and np.array(json.loads(row[3]), np.int64)) if row else None


def find_removed(db: Transaction, content_hash: str) -> Source | None:
    """A removed video, if it still lies where it did."""
    from trocar.media.discover import discover  # `status` need not wait for FFmpeg

    rows = db.execute("SELECT path FROM former_videos WHERE content_hash = ? AND path NOT NULL", (content_hash,))
    sources = (found.source for found in discover([db.folder / path for (path,) in rows]).found)
    return next((source for source in sources if source.content_hash() == content_hash), None)


def remember(db: Transaction, video_id: int, source: Source) -> None:
    """Before a video is removed, or its source changes."""
    frames = json.dumps(source.frames.tolist()) if source.kind == "images" else None
    db.execute(
        """REPLACE INTO former_videos (content_hash, operation_id, video_id, path, prefix, frames)
        SELECT content_hash, operation_id, id, path, ?, ? FROM videos WHERE id = ?""",
        (prefix_of(source), frames, video_id),
    )


def inherit(db: Transaction, former: FormerVideo, video_id: int, source: Source) -> None:
    """Give a video the masks and stretches that it had. Stretches follow pictures that have been renumbered."""
    db.execute(
        """INSERT INTO masks (video_id, x1, y1, x2, y2, is_shared, width, height)
        SELECT ?, x1, y1, x2, y2, is_shared, width, height FROM masks WHERE video_id = ? AND NOT is_shared""",
        (video_id, former.id),
    )
    query = "SELECT kind, start, stop, revision_id FROM stretches WHERE video_id = ? ORDER BY id"
    for kind, start, stop, revision in db.execute(query, (former.id,)).fetchall():
        if span := _renumbered(range(start, stop), former.frames, source.frames):
            db.insert("stretches", video_id=video_id, kind=kind, start=span.start, stop=span.stop, revision_id=revision)
    if not db.column("SELECT id FROM videos WHERE id = ?", former.id):  # else it is still here, having grown
        db.execute("DELETE FROM stretches WHERE video_id = ?", (former.id,))
        db.execute("DELETE FROM masks WHERE video_id = ? AND NOT is_shared", (former.id,))
        for table in ("masks", "former_videos"):
            db.execute(f"UPDATE {table} SET video_id = ? WHERE video_id = ?", (video_id, former.id))


def prefix_of(source: Source) -> str | None:
    """What tells a sequence from others in its folder."""
    return PictureName.of(source.file(int(source.frames[0])).stem).prefix if source.kind == "images" else None


def _renumbered(span: range, old: Ints | None, new: Ints) -> range:
    if old is None or np.array_equal(old, new):
        return span
    frames = new[slice(*old.searchsorted((span.start, span.stop)))]
    return range(int(frames[0]), int(frames[-1]) + 1) if len(frames) else range(0)
