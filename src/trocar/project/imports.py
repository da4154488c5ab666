"""The record of past imports, and taking one back."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from trocar.project.labels import class_names
from trocar.project.origins import NO_REVISION, drafted_frames
from trocar.project.queue import read_draft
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
    """The labels that it replaced hold again. Its classes and videos go too, unless a label or draft refers to them."""
    _outdate_models(db, number)
    db.execute("DELETE FROM revisions WHERE import_id = ?", (number,))
    videos, classes = list_videos(db), class_names(db)
    drafts = [read_draft(db, video, frame) for video in videos for frame in drafted_frames(db, video.id)]
    drafted = {classes[label] for draft in drafts if draft for label in draft.boxes.labels.tolist()}
    for name in _unlabelled(db, number, "classes", "class_id") - drafted:
        db.execute("DELETE FROM classes WHERE name = ?", (name,))
    unlabelled = _unlabelled(db, number, "videos", "video_id")
    for video in videos:
        if video.name in unlabelled and not drafted_frames(db, video.id):
            delete_video(db, video)
    db.execute("DELETE FROM imports WHERE id = ?", (number,))


def _outdate_models(db: Transaction, number: int) -> None:
    """Those that were trained after the import, on an operation that it labelled."""
    db.execute(
        """UPDATE models SET last_revision = ? WHERE id IN (SELECT models.id
        FROM (SELECT video_id, revision_id FROM coverage UNION SELECT video_id, revision_id FROM tags)
        JOIN revisions ON revisions.id = revision_id JOIN videos ON videos.id = video_id
        JOIN model_operations USING (operation_id) JOIN models ON models.id = model_operations.model_id
        WHERE revisions.import_id = ? AND revision_id <= last_revision)""",
        (NO_REVISION, number),
    )


def _unlabelled(db: Transaction, number: int, table: str, key: str) -> set[str]:
    """The names of the classes or videos that an import brought, and that no label refers to."""
    used = " UNION ".join(f"SELECT {key} FROM {labels}" for labels in ("coverage", "tags", "verdicts"))
    rows = db.execute(f"SELECT name FROM {table} WHERE import_id = ? AND id NOT IN ({used})", (number,))
    return {name for (name,) in rows}
