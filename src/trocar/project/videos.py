"""Registered videos and the operations that they belong to."""

from dataclasses import dataclass
from pathlib import Path

from trocar.core.arrays import Size
from trocar.core.choices import Split
from trocar.media.discover import restore
from trocar.media.source import Source
from trocar.project.store import Transaction


@dataclass(frozen=True)
class Video:
    id: int
    name: str
    operation: str
    split: Split
    """That of its operation. A training video may still have a held-out block."""
    kind: str
    path: Path
    content_hash: str
    frames: int
    size: Size
    fps: float


def list_videos(db: Transaction) -> list[Video]:
    """In the order they were added."""
    rows = db.execute(
        """SELECT videos.id, videos.name, operations.name, split, kind, path, content_hash, frames, width, height, fps
        FROM videos JOIN operations ON operations.id = operation_id ORDER BY videos.id"""
    )
    return [
        Video(number, name, operation, split, kind, db.folder / path, content_hash, frames, Size(width, height), fps)
        for number, name, operation, split, kind, path, content_hash, frames, width, height, fps in rows
    ]


def open_source(db: Transaction, video: Video) -> Source:
    (table,) = db.execute("SELECT content FROM frame_tables WHERE video_id = ?", (video.id,)).fetchone()
    return restore(video.kind, video.path, table)


def insert_video(db: Transaction, name: str, operation: str, split: Split, source: Source) -> int:
    """An operation that exists keeps its split."""
    db.execute("INSERT OR IGNORE INTO operations (name, split) VALUES (?, ?)", (operation, split))
    [operation_id] = db.column("SELECT id FROM operations WHERE name = ?", operation)
    video_id = db.insert("videos", name=name, operation_id=operation_id, **_describe(db, source))
    db.insert("frame_tables", video_id=video_id, content=source.table())
    return video_id


def replace_source(db: Transaction, video: Video, source: Source) -> None:
    """Point a video at another source that numbers its frames alike. Its labels stay."""
    columns = _describe(db, source)
    assignments = ", ".join(f"{column} = ?" for column in columns)
    db.execute(f"UPDATE videos SET {assignments} WHERE id = ?", (*columns.values(), video.id))
    db.execute("UPDATE frame_tables SET content = ? WHERE video_id = ?", (source.table(), video.id))


def rename_video(db: Transaction, video: Video, name: str) -> None:
    db.execute("UPDATE videos SET name = ? WHERE id = ?", (name, video.id))


def _describe(db: Transaction, source: Source) -> dict[str, object]:
    path = source.path.relative_to(db.folder) if source.path.is_relative_to(db.folder) else source.path
    return {
        "kind": source.kind,
        "path": path.as_posix(),
        "content_hash": source.content_hash(),
        "frames": len(source.frames),
        "fps": source.fps,
        **source.size()._asdict(),
    }
