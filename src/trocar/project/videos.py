"""Registered videos and the operations that they belong to."""

from __future__ import annotations  # or `inspect.signature` would fail on the types that load late

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import TYPE_CHECKING

from trocar.core.arrays import Size
from trocar.core.choices import Split
from trocar.core.errors import MediaError, ProjectError
from trocar.media.files import absolute, sampled_digest
from trocar.media.source import Source
from trocar.project.former import former_video, inherit, remember
from trocar.project.naming import name_key
from trocar.project.notes import noted
from trocar.project.store import Transaction

if TYPE_CHECKING:
    from trocar.media.checked import CheckedSource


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
    return _select(db, "ORDER BY videos.id")


def read_video(db: Transaction, video_id: int) -> Video:
    return _select(db, "WHERE videos.id = ?", video_id)[0]


def _select(db: Transaction, clause: str, *parameters: object) -> list[Video]:
    rows = db.execute(
        f"""SELECT videos.id, videos.name, operations.name, split, kind, path, content_hash, frames, width, height, fps
        FROM videos JOIN operations ON operations.id = operation_id {clause}""",
        parameters,
    )
    return [
        Video(number, name, operation, split, kind, db.folder / path, content_hash, frames, Size(width, height), fps)
        for number, name, operation, split, kind, path, content_hash, frames, width, height, fps in rows
    ]


def find_videos(videos: Sequence[Video], name: str) -> list[Video]:
    """The video of that name or, if there is none, those of the operation."""
    return _find(videos, name, ("name", "operation"))


def find_operation(videos: Sequence[Video], name: str) -> str:
    """The operation of that name or, if there is none, that of the video."""
    return _find(videos, name, ("operation", "name"))[0].operation


def _find(videos: Sequence[Video], name: str, fields: Sequence[str]) -> list[Video]:
    """As it is spelt if that is there, otherwise in any letter case, and otherwise as the path of a video's file."""
    spellings: list[Callable[[str], str]] = [str, name_key]
    for spell, field in product(spellings, fields):
        if found := [video for video in videos if spell(getattr(video, field)) == spell(name)]:
            return found
    if found := [video for video in videos if video.kind == "video" and video.path == absolute(Path(name))]:
        return found
    raise ProjectError(f"No operation or video is called {name}. `trocar status` lists them.")


def present_operations(db: Transaction, names: Iterable[str]) -> dict[str, str]:
    """Each name as the project spells it, or else as it was first given: "Case 1" and "case 1" are one operation."""
    query = "SELECT name FROM operations WHERE id IN (SELECT operation_id FROM {})"
    known = [name for table in ("former_videos", "videos") for (name,) in db.execute(query.format(table))]
    exact, spelling = set(known), {name_key(name): name for name in known}
    return {name: name if name in exact else spelling.setdefault(name_key(name), name) for name in names}


def possibly_changed(db: Transaction) -> list[Video]:
    """All but the video files that have the content which was added. A file is read again only once it is touched."""

    def is_unchanged(video: Video) -> bool:
        with suppress(MediaError):
            return sampled_digest([video.path], video.frames) == video.content_hash
        return False

    videos, keys = list_videos(db), {}
    for video in videos:
        with suppress(OSError):
            if video.kind == "video":
                file = video.path.stat()
                keys[video] = f"{video.content_hash} {file.st_size} {file.st_mtime_ns} {file.st_ctime_ns}"
    unchanged = noted(db.folder, "unchanged", keys, is_unchanged)
    return [video for video in videos if not unchanged.get(video)]


def open_source(db: Transaction, video: Video) -> CheckedSource:
    """This touches no file. The source refuses to give pictures if its content is not what was added."""
    from trocar.media.checked import CHECKED  # `status` need not wait for FFmpeg

    if video.kind not in CHECKED:
        raise MediaError(
            f"{video.path} is a kind of video ({video.kind}) that this release does not know. Upgrade Trocar."
        )
    (table,) = db.execute("SELECT content FROM frame_tables WHERE video_id = ?", (video.id,)).fetchone()
    source = CHECKED[video.kind].restore(video.path, table)
    source.expected_hash = video.content_hash
    return source


def insert_video(db: Transaction, name: str, operation: str, split: Split, source: Source) -> int:
    """An operation that has videos keeps its split. Content that was here before gets its masks and stretches back."""
    video_id = unused_video_id(db)
    db.insert(
        "videos", id=video_id, name=name, operation_id=_operation_id(db, operation, split), **_describe(db, source)
    )
    db.insert("frame_tables", video_id=video_id, content=source.table())
    if former := former_video(db, source):
        inherit(db, former, video_id, source)
    return video_id


def unused_video_id(db: Transaction) -> int:
    """Never that of a removed video."""
    return db.column(
        """SELECT 1 + max(coalesce((SELECT max(id) FROM videos), 0),
        coalesce((SELECT max(video_id) FROM former_videos), 0))"""
    )[0]


def replace_source(db: Transaction, video: Video, source: Source) -> None:
    """Point a video at another source that numbers its frames alike. Its labels stay."""
    columns = _describe(db, source)
    if columns["content_hash"] != video.content_hash:
        remember(db, video.id, open_source(db, video))
    assignments = ", ".join(f"{column} = ?" for column in columns)
    db.execute(f"UPDATE videos SET {assignments} WHERE id = ?", (*columns.values(), video.id))
    db.execute("UPDATE frame_tables SET content = ? WHERE video_id = ?", (source.table(), video.id))


def set_fps(db: Transaction, video: Video, fps: float) -> None:
    """Say how many of a sequence's numbers make a second. Labels and stretches stay on their pictures."""
    from trocar.media.sequence import ImageSequence

    source = open_source(db, video)
    if source.problem:
        raise MediaError(source.problem)
    replace_source(db, video, ImageSequence.scan([source.file(frame) for frame in source.frames.tolist()], fps))


def rename_video(db: Transaction, video: Video, name: str) -> None:
    db.execute("UPDATE videos SET name = ? WHERE id = ?", (name, video.id))


def delete_video(db: Transaction, video: Video) -> None:
    """Its labels go with it. Its files stay, and so do its masks, stretches and side of the split."""
    remember(db, video.id, open_source(db, video))
    db.execute("DELETE FROM videos WHERE id = ?", (video.id,))


def move_video(db: Transaction, video: Video, operation: str) -> None:
    """What models have seen of an operation follows its videos, so that regrouping never makes a surgery unseen."""
    [old] = db.column("SELECT operation_id FROM videos WHERE id = ?", video.id)
    new = _operation_id(db, operation, video.split)
    db.execute("UPDATE videos SET operation_id = ? WHERE id = ?", (new, video.id))
    if not db.column("SELECT id FROM videos WHERE operation_id = ?", old):
        db.execute("UPDATE former_videos SET operation_id = ? WHERE operation_id = ?", (new, old))
        db.execute("UPDATE OR IGNORE model_operations SET operation_id = ? WHERE operation_id = ?", (new, old))


def operations_by_content(db: Transaction) -> dict[str, str]:
    """The present operation of every content hash that the project has or once had."""
    query = "SELECT content_hash, operations.name FROM {} JOIN operations ON operations.id = operation_id"
    return dict(db.execute(query.format("former_videos"))) | dict(db.execute(query.format("videos")))


def _operation_id(db: Transaction, name: str, split: Split) -> int:
    """One with no videos takes the split that is given, but stays held out if it was when its last one was removed."""
    db.execute(
        """INSERT INTO operations (name, split) VALUES (?, ?)
        ON CONFLICT (name) DO UPDATE SET split = excluded.split
        WHERE split != excluded.split AND NOT EXISTS (SELECT 1 FROM videos WHERE operation_id = operations.id)
        AND (split = 'train' OR NOT EXISTS (SELECT 1 FROM former_videos WHERE operation_id = operations.id))""",
        (name, split),
    )
    return db.column("SELECT id FROM operations WHERE name = ?", name)[0]


def _describe(db: Transaction, source: Source) -> dict[str, object]:
    return {
        "kind": source.kind,
        "path": db.stored_path(source.path),
        "content_hash": source.content_hash(),
        "frames": len(source.frames),
        "fps": source.fps,
        **source.size()._asdict(),
    }
