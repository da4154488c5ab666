"""The record of past imports, and taking one back."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from trocar.project.classes import delete_class_unless_drafted
from trocar.project.origins import drafted_frames
from trocar.project.store import Transaction
from trocar.project.videos import delete_video, list_videos


@dataclass(frozen=True)
class PastImport:
    number: int
    made: datetime
    files: list[Path]
    formats: list[str]
    boxed_frames: int
    """Those whose boxes it changed."""
    tagged_videos: int


def list_imports(db: Transaction) -> list[PastImport]:
    """Oldest first."""
    boxed = dict(
        db.execute(
            """SELECT import_id, count(*) FROM (SELECT DISTINCT import_id, video_id, frame
            FROM coverage JOIN revisions ON revisions.id = revision_id) GROUP BY import_id"""
        )
    )
    rows = db.execute(
        """SELECT imports.id, min(created), files, count(DISTINCT video_id)
        FROM imports JOIN revisions ON import_id = imports.id LEFT JOIN tags ON revision_id = revisions.id
        GROUP BY imports.id ORDER BY imports.id"""
    )
    imports = []
    for number, created, text, tagged in rows:
        files, made = json.loads(text), datetime.fromisoformat(created).replace(tzinfo=UTC)
        paths, formats = [Path(file["path"]) for file in files], sorted({file["format"] for file in files})
        imports.append(PastImport(number, made, paths, formats, boxed.get(number, 0), tagged))
    return imports


def credit_import(db: Transaction, revision: int, classes: Sequence[str], videos: Sequence[str]) -> int:
    """Note the classes and videos that came with an import's revision, and return the import's number."""
    [number] = db.column("SELECT import_id FROM revisions WHERE id = ?", revision)
    for table, names in (("classes", classes), ("videos", videos)):
        db.executemany(f"UPDATE {table} SET import_id = ? WHERE name = ?", [(number, name) for name in names])
    return number


def delete_import(db: Transaction, number: int) -> None:
    """The labels that it replaced hold again. Its classes and videos go too, unless other labels refer to them."""
    db.execute("DELETE FROM revisions WHERE import_id = ?", (number,))
    unused = """SELECT name FROM {0} WHERE import_id = ?
    AND id NOT IN (SELECT {1} FROM coverage UNION SELECT {1} FROM tags UNION SELECT {1} FROM verdicts)"""
    for (name,) in db.execute(unused.format("classes", "class_id"), (number,)).fetchall():
        delete_class_unless_drafted(db, name)
    unlabelled = {name for (name,) in db.execute(unused.format("videos", "video_id"), (number,))}
    for video in list_videos(db):
        if video.name in unlabelled and not drafted_frames(db, video.id):
            delete_video(db, video)
    db.execute("DELETE FROM imports WHERE id = ?", (number,))
