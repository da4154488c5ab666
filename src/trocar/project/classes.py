"""Renaming and merging classes, and following their former names."""

from collections.abc import Sequence

import numpy as np

from trocar.core.errors import ProjectError
from trocar.core.labels import class_key
from trocar.core.tags import ABSENT, PRESENT, UNKNOWN, intervals_from_tags
from trocar.project.labels import VideoLabels, class_names, write_tags
from trocar.project.origins import tag_revisions
from trocar.project.store import Transaction
from trocar.project.videos import Video, list_videos, open_source

_BOX = "x1, y1, x2, y2, score, is_ignored, track"


def present_names(db: Transaction, names: Sequence[str]) -> list[str]:
    """Each name as the project now spells it, after any renaming or merging. An unknown one stays as it is."""
    query = "SELECT former.name, classes.name FROM former_classes former JOIN classes ON classes.id = class_id"
    spelling = {class_key(former): name for former, name in db.execute(f"{query} ORDER BY former.id")}
    spelling |= {class_key(name): name for name in class_names(db)}
    return [spelling.get(class_key(name), name) for name in names]


def rename_class(db: Transaction, old: str, new: str) -> None:
    if others := [name for name in class_names(db) if name != old and class_key(name) == class_key(new)]:
        raise ProjectError(f"There is already a class called {others[0]}. Choose another name, or merge the two.")
    db.execute("UPDATE classes SET name = ? WHERE name = ?", (new, old))  # a trigger remembers the old one


def merge_class(db: Transaction, name: str, into: str) -> None:
    """Make two classes one, with the boxes of both, and present wherever either was."""
    gone, kept = _class_id(db, name), _class_id(db, into)
    _carry_boxes_forward(db, gone, kept)
    for video in list_videos(db):
        _let_presence_win(db, video, [class_names(db).index(each) for each in (name, into)])
    db.execute(
        "INSERT OR IGNORE INTO coverage SELECT video_id, frame, ?, revision_id FROM coverage WHERE class_id = ?",
        (kept, gone),
    )
    for table in ("boxes", "tags", "verdicts", "former_classes"):
        db.execute(f"UPDATE {table} SET class_id = ? WHERE class_id = ?", (kept, gone))
    db.execute(
        """DELETE FROM boxes WHERE class_id = :kept AND id NOT IN (
        SELECT min(id) FROM boxes WHERE class_id = :kept GROUP BY video_id, frame, revision_id, x1, y1, x2, y2)""",
        {"kept": kept},
    )
    db.execute("DELETE FROM coverage WHERE class_id = ?", (gone,))
    db.insert("former_classes", name=name, class_id=kept)
    db.execute("DELETE FROM classes WHERE id = ?", (gone,))


def _carry_boxes_forward(db: Transaction, one: int, other: int) -> None:
    """Only a class's latest revision holds, so where the two classes' differ, a new one gets the boxes of both.

    It is a person's if either was, so that imports go on respecting it.
    """
    frames = db.execute(
        """SELECT video_id, frame, min(revision_id), max(revision_id) FROM current_coverage WHERE class_id IN (?, ?)
        GROUP BY video_id, frame HAVING min(revision_id) < max(revision_id)""",
        (one, other),
    ).fetchall()
    for video_id, frame, earlier, later in frames:
        [revision] = db.column(
            """INSERT INTO revisions (annotator_id, import_id) SELECT annotator_id, import_id FROM revisions
            WHERE id IN (?, ?) ORDER BY annotator_id IS NULL, id DESC LIMIT 1 RETURNING id""",
            earlier,
            later,
        )
        db.insert("coverage", video_id=video_id, frame=frame, class_id=other, revision_id=revision)
        db.execute(
            f"""INSERT INTO boxes (video_id, frame, class_id, revision_id, {_BOX})
            SELECT video_id, frame, :other, :revision, {_BOX} FROM boxes
            WHERE video_id = :video AND frame = :frame AND class_id IN (:one, :other) AND revision_id = (
                SELECT max(revision_id) FROM coverage JOIN revisions ON revisions.id = revision_id
                WHERE (video_id, frame, class_id) = (:video, :frame, boxes.class_id)
                AND model_id IS NULL AND revision_id < :revision)""",
            {"video": video_id, "frame": frame, "one": one, "other": other, "revision": revision},
        )


def _let_presence_win(db: Transaction, video: Video, pair: list[int]) -> None:
    """The tag written last holds, so repeat each tag of presence that the other class contradicts, in its revision."""
    frames = open_source(db, video).frames
    tags, revisions = VideoLabels.read(db, video.id).tags(frames), tag_revisions(db, video.id, frames)
    contradicted = np.zeros_like(tags, np.bool_)
    contradicted[:, pair] = (tags[:, pair] == PRESENT) & (tags[:, pair[::-1]] == ABSENT)
    for revision in np.unique(revisions[contradicted]).tolist():
        repeated = np.where(contradicted & (revisions == revision), PRESENT, UNKNOWN).astype(np.int8)
        write_tags(db, revision, video.id, intervals_from_tags(frames, repeated))


def _class_id(db: Transaction, name: str) -> int:
    return db.column("SELECT id FROM classes WHERE name = ?", name)[0]
