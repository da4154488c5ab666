"""Taking revisions back, after which the labels are as if they had never been made."""

from trocar.project.replay import ALL_FRAMES, replay_boxes, replay_tags, tagged_present
from trocar.project.store import Transaction

NO_REVISION = 0


def take_back(db: Transaction, revision: int) -> None:
    """Its boxes, tags, verdicts, drafts and exclusions go. Taking one back twice does no harm."""
    touched = db.execute(
        """SELECT video_id, min(start), max(stop), max(is_tag), max(is_label) FROM (
            SELECT video_id, start, stop, 1 AS is_tag, 1 AS is_label FROM tags WHERE revision_id = :revision
            UNION ALL SELECT video_id, frame, frame + 1, 0, 1 FROM coverage WHERE revision_id = :revision
            UNION ALL SELECT video_id, frame, frame + 1, 0, 1 FROM verdicts WHERE revision_id = :revision
            UNION ALL SELECT video_id, frame, frame + 1, 0, 0 FROM drafts WHERE revision_id = :revision
        ) GROUP BY video_id""",
        {"revision": revision},
    ).fetchall()
    found_before = {video_id: tagged_present(db, video_id) for video_id, *_ in touched}
    db.execute("DELETE FROM revisions WHERE id = ?", (revision,))
    for video_id, start, stop, tagged, labelled in touched:
        if labelled:
            _outdate_models(db, video_id, revision)
        if tagged:
            replay_tags(db, video_id, range(start, stop))
        is_local = tagged_present(db, video_id) == found_before[video_id]
        replay_boxes(db, video_id, range(start, stop) if is_local else ALL_FRAMES)


def change_stamp(db: Transaction) -> str:
    """Cheap to ask for, and different after any edit, undo, import or change of split."""
    query = """SELECT (SELECT max(id) FROM revisions), (SELECT max(id) FROM work), (SELECT count(*) FROM imports),
        (SELECT total(video_id) FROM held_out)"""
    return str(db.execute(query).fetchone())


def _outdate_models(db: Transaction, video_id: int, revision: int) -> None:
    """Those that were trained on the video's operation after the revision."""
    db.execute(
        """UPDATE models SET last_revision = ? WHERE last_revision >= ? AND EXISTS (SELECT 1 FROM model_operations
        WHERE model_id = models.id AND operation_id = (SELECT operation_id FROM videos WHERE id = ?))""",
        (NO_REVISION, revision, video_id),
    )
