"""Imports that version 1 of the store recorded, which kept only the labels that differed from the project's.

Where such an import repeated an earlier one, the label is on record only once, and would go with the earlier one.
"""

import logging
from collections.abc import Collection, Mapping

import numpy as np

from trocar.core.arrays import Bools
from trocar.core.errors import TrocarError
from trocar.core.tags import PRESENT, UNKNOWN, TagInterval, intervals_from_tags, tags_from_intervals
from trocar.formats.reading import read_labels
from trocar.project.imports import PastImport, list_imports
from trocar.project.labels import VideoLabels, labels_by_id, read_boxes, write_boxes, write_tags
from trocar.project.store import Transaction
from trocar.workflows.importing.matching import Matcher
from trocar.workflows.importing.staging import StagedBoxes, StagedLabels, StagedTags, differing_classes, stage

logger = logging.getLogger(__name__)


def hand_on_repeated_labels(db: Transaction, number: int) -> None:
    """Before an import is undone, credit to each later one of version 1 the labels that its files give too."""
    query = "SELECT import_id, min(revisions.id) FROM revisions JOIN imports ON imports.id = import_id"
    later = dict(db.execute(f"{query} WHERE digest IS NULL AND import_id > ? GROUP BY import_id", (number,)))
    going = set(db.column("SELECT id FROM revisions WHERE import_id = ?", number))
    for past in list_imports(db):
        if past.number in later and (staged := _read_again(db, past, number)):
            for video_id, frames in staged.boxes.items():
                _hand_on_boxes(db, going, later[past.number], video_id, frames)
            for video_id, tags in staged.tags.items():
                _hand_on_tags(db, going, later[past.number], video_id, tags)


def _read_again(db: Transaction, past: PastImport, undone: int) -> StagedLabels | None:
    """The classes and videos that the files would add by now are not kept."""
    db.execute("SAVEPOINT reading")
    try:
        paths = [path if path.exists() else db.folder / path for path in dict.fromkeys(past.files)]
        return stage(db, read_labels(paths), Matcher(db))[0]
    except TrocarError:
        logger.warning(
            "An earlier Trocar stored only what import %d changed, and %s cannot be read again. "
            "If it repeats labels of import %d, import it once more to get those back.",
            *(past.number, past.files[0], undone),
        )
        return None
    finally:
        db.execute("ROLLBACK TO reading")


def _hand_on_boxes(
    db: Transaction, going: Collection[int], heir: int, video_id: int, staged: Mapping[int, StagedBoxes]
) -> None:
    label_of, held = labels_by_id(db), read_boxes(db, video_id)[0]
    frames: dict[int, Bools] = {}
    for frame, class_id, revision in db.execute(
        "SELECT frame, class_id, max(revision_id) FROM current_coverage WHERE video_id = ? GROUP BY frame, class_id",
        (video_id,),
    ).fetchall():
        if revision in going and frame in staged:
            boxes, covered, _, _ = staged[frame]
            if covered[label := label_of[class_id]] and not differing_classes(boxes, held[frame], covered)[label]:
                frames.setdefault(frame, np.zeros_like(covered))[label] = True
    write_boxes(db, heir, video_id, {n: (held[n][same[held[n].labels]], same) for n, same in frames.items()})


def _hand_on_tags(db: Transaction, going: Collection[int], heir: int, video_id: int, staged: StagedTags) -> None:
    label_of, held = labels_by_id(db), VideoLabels.read(db, video_id).tags(staged.frames)
    query = """SELECT class_id, revision_id, start, stop, step FROM current_tags WHERE video_id = ?
        ORDER BY is_implied DESC, id"""
    origins = [
        TagInterval(label_of[class_id], revision in going, range(*span))
        for class_id, revision, *span in db.execute(query, (video_id,))
    ]
    is_going = tags_from_intervals(staged.frames, origins, len(label_of)) == PRESENT
    same = is_going & (staged.tags[:, : len(label_of)] == held)
    write_tags(db, heir, video_id, intervals_from_tags(staged.frames, np.where(same, held, np.int8(UNKNOWN))))
