"""Which revision each label that now holds comes from, and which of those are a person's."""

from collections import defaultdict

import numpy as np

from trocar.core.arrays import Bools, Ints
from trocar.project.store import Transaction

NO_REVISION = 0


def box_revisions(db: Transaction, video_id: int) -> dict[int, Ints]:
    """Per class, for any frame."""
    labels = _labels(db)
    revisions: dict[int, Ints] = defaultdict(lambda: np.full(len(labels), NO_REVISION))
    query = "SELECT frame, class_id, revision_id FROM current_coverage WHERE video_id = ?"
    for frame, class_id, revision in db.execute(query, (video_id,)):
        revisions[frame][labels[class_id]] = revision
    return revisions


def tag_revisions(db: Transaction, video_id: int, frames: Ints) -> Ints:
    """Ascending frames × classes."""
    labels = _labels(db)
    revisions = np.full((len(frames), len(labels)), NO_REVISION)
    query = "SELECT class_id, revision_id, start, stop, step FROM current_tags WHERE video_id = ? ORDER BY id"
    for class_id, revision, start, stop, step in db.execute(query, (video_id,)):
        rows = np.arange(*np.searchsorted(frames, (start, stop)))
        revisions[rows[(frames[rows] - start) % step == 0], labels[class_id]] = revision
    return revisions


def drafted_frames(db: Transaction, video_id: int) -> set[int]:
    """Those that a person has begun and not finished."""
    return set(db.column("SELECT frame FROM queue WHERE video_id = ? AND state IN ('begun', 'passed')", video_id))


def is_personal(db: Transaction, revisions: Ints) -> Bools:
    return np.isin(revisions, db.column("SELECT id FROM revisions WHERE annotator_id IS NOT NULL"))


def _labels(db: Transaction) -> dict[int, int]:
    return {class_id: label for label, class_id in enumerate(db.column("SELECT id FROM classes ORDER BY id"))}
