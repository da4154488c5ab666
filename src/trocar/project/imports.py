"""The record of past imports, and taking one back."""

import json
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from trocar.core.labels import LabelSet
from trocar.project.classes import delete_class
from trocar.project.naming import file_stem, name_key, plain_name
from trocar.project.replay import replay_boxes
from trocar.project.revisions import take_back
from trocar.project.store import Transaction
from trocar.project.videos import Video, delete_video, list_videos, read_video, rename_video

_USES = """SELECT class_id, revisions.id AS revision_id FROM import_classes JOIN revisions USING (import_id)
    UNION ALL SELECT class_id, revision_id FROM coverage WHERE NOT is_assumed
    UNION ALL SELECT class_id, revision_id FROM tags
    UNION ALL SELECT class_id, revision_id FROM verdicts
    UNION ALL SELECT class_id, revision_id FROM draft_boxes JOIN drafts ON drafts.id = draft_id"""
"""Each revision that names a class."""


@dataclass(frozen=True)
class PastImport:
    number: int
    made: datetime
    files: list[Path]
    formats: list[str]
    boxed_frames: int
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
        FROM imports JOIN revisions ON import_id = imports.id LEFT JOIN (SELECT revision_id, video_id FROM tags
        UNION SELECT revision_id, video_id FROM stretches) ON revision_id = revisions.id
        GROUP BY imports.id ORDER BY imports.id"""
    )
    imports = []
    for number, created, text, tagged in rows:
        files, made = json.loads(text), datetime.fromisoformat(created).replace(tzinfo=UTC)
        paths, formats = [Path(file["path"]) for file in files], sorted({file["format"] for file in files})
        imports.append(PastImport(number, made, paths, formats, boxed.get(number, 0), tagged))
    return imports


def begin_import(db: Transaction, sets: Iterable[LabelSet], overwrites: bool = False, digest: str = "") -> int:
    """Record an import, and return the revision for its labels."""
    files = json.dumps([{"path": str(labels.path), "format": labels.format} for labels in sets])
    return db.insert("revisions", import_id=db.insert("imports", files=files, overwrites=overwrites, digest=digest))


def was_imported(db: Transaction, digest: str) -> bool:
    return bool(db.column("SELECT id FROM imports WHERE digest = ?", digest))


def credit_import(
    db: Transaction, revision: int, classes: Iterable[str], new_classes: Sequence[str], new_videos: Sequence[str]
) -> int:
    """Note the classes that an import names and the classes and videos that it brought, and return its number."""
    [number] = db.column("SELECT import_id FROM revisions WHERE id = ?", revision)
    db.executemany(
        "INSERT INTO import_classes SELECT ?, id FROM current_classes WHERE name = ?",
        [(number, name) for name in set(classes)],
    )
    db.executemany(
        "UPDATE classes SET is_imported = 1 WHERE name = ? AND merged_into IS NULL", [(name,) for name in new_classes]
    )
    db.executemany("UPDATE videos SET import_id = ? WHERE name = ?", [(number, name) for name in new_videos])
    return number


def disown_videos(db: Transaction, video_ids: Iterable[int]) -> None:
    """Videos that the user has added themselves stay when the import that first brought them is undone."""
    db.executemany("UPDATE videos SET import_id = NULL WHERE id = ?", [(video_id,) for video_id in video_ids])


def marks_out_of_body(db: Transaction, number: int) -> bool:
    return bool(
        db.column("SELECT 1 FROM stretches JOIN revisions ON revisions.id = revision_id WHERE import_id = ?", number)
    )


def delete_import(db: Transaction, number: int) -> None:
    """Leave the project as if the import had never been made, but for classes and videos that people have labelled."""
    brought = [read_video(db, each) for each in db.column("SELECT id FROM videos WHERE import_id = ?", number)]
    for revision in db.column("SELECT id FROM revisions WHERE import_id = ?", number):
        take_back(db, revision)
    db.execute("DELETE FROM imports WHERE id = ?", (number,))
    _drop_assumptions_about_later_classes(db)
    for class_id in _unneeded_classes(db):
        delete_class(db, class_id)
    for video in brought:
        _hand_on_or_delete(db, video)
    _shorten_names(db, brought)


def _drop_assumptions_about_later_classes(db: Transaction) -> None:
    """An import assumes the absence only of classes that the project has by then, which may now be fewer."""
    since: dict[int, float] = dict(  # the first revision at which each class exists
        db.execute(
            f"""SELECT id, iif(is_imported, coalesce(first, 1e999), 0) FROM classes LEFT JOIN (
            SELECT class_id AS id, min(revision_id) AS first FROM ({_USES}) GROUP BY class_id) USING (id)"""
        )
    )
    for gone, kept, after in db.execute("SELECT class_id, into_id, after_revision FROM merges ORDER BY id").fetchall():
        since[kept] = min(since[kept], max(since[gone], after + 1))
    delete = "DELETE FROM coverage WHERE is_assumed AND class_id = ? AND revision_id < ? RETURNING video_id"
    videos: set[int] = set()
    for class_id, revision in since.items():
        videos.update(db.column(delete, class_id, revision))
    for video_id in videos:
        replay_boxes(db, video_id)


def _unneeded_classes(db: Transaction) -> list[int]:
    """Those that only imports had brought, and that now no import names and no label or draft refers to."""
    return db.column(
        f"""SELECT coalesce(merged_into, id) AS present FROM classes
        GROUP BY present HAVING min(is_imported AND id NOT IN (SELECT class_id FROM ({_USES})))"""
    )


def _hand_on_or_delete(db: Transaction, video: Video) -> None:
    """A video of an undone import passes to the next import that labels it. A person's work keeps it too."""
    revisions = " UNION ".join(
        f"SELECT revision_id FROM {table} WHERE video_id = :video"
        for table in ("coverage", "tags", "verdicts", "drafts")
    )
    count, heir = db.execute(
        f"""SELECT count(*), min(import_id) FROM revisions WHERE id IN ({revisions})
        OR import_id NOT NULL AND id IN (SELECT revision_id FROM stretches WHERE video_id = :video)""",
        {"video": video.id},
    ).fetchone()
    if count:
        db.execute("UPDATE videos SET import_id = ? WHERE id = ?", (heir, video.id))
    else:
        delete_video(db, video)


def _shorten_names(db: Transaction, brought: Sequence[Video]) -> None:
    """A video that had its folder put before its name, to tell it from one that has now gone, gets that name back."""
    videos, shared = list_videos(db), {plain_name(video.name) for video in brought}
    uses = Counter(key for video in videos for key in {plain_name(video.name), name_key(file_stem(video.name))})
    for video in set(videos) - set(brought):
        if (key := plain_name(video.name)) in shared and uses[key] == 1:
            rename_video(db, video, video.name.rpartition("/")[2])
