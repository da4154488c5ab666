"""The tags of a short stretch, read and erased without reading the rest of its video."""

import numpy as np

from trocar.core.arrays import Bools, Ints
from trocar.core.tags import ABSENT, UNKNOWN, TagInterval, Tags, intervals_from_tags, tags_from_intervals
from trocar.project.labels import labels_by_id, read_intervals, write_tags
from trocar.project.replay import replay_boxes, replay_tags
from trocar.project.store import Transaction

_NEAR = "start <= ? AND stop > ?"


def read_tags(db: Transaction, video_id: int, frames: Ints) -> Tags:
    """Ascending frames × classes."""
    intervals = read_intervals(db, "current_tags", video_id, _NEAR, int(frames[-1]), int(frames[0]))
    return tags_from_intervals(frames, intervals, len(labels_by_id(db)))


def intervals_on(frames: Ints, label: int, present: bool) -> list[TagInterval]:
    """On exactly these ascending frames, so that no gap in a sequence is bridged."""
    runs = intervals_from_tags(frames, np.full((len(frames), 1), present, np.int8))
    return [TagInterval(label, present, run.frames) for run in runs]


def erase_tags(db: Transaction, revision: int, video_id: int, label: int, frames: Ints) -> None:
    """The class becomes absent where somebody has looked, and unknown where an interval only bridged a jump."""
    looked = _looked_at(db, video_id, frames)
    write_tags(db, revision, video_id, intervals_on(frames[looked], label, False))
    if looked.all():
        return
    class_id, span = list(labels_by_id(db))[label], range(int(frames[0]), int(frames[-1]) + 1)
    for tag in intervals_on(frames[~looked], label, False):
        place = {"start": tag.frames.start, "stop": tag.frames.stop, "step": tag.frames.step}
        db.insert("tags", video_id=video_id, class_id=class_id, revision_id=revision, is_present=UNKNOWN, **place)
    replay_tags(db, video_id, span)
    replay_boxes(db, video_id, span)


def _looked_at(db: Transaction, video_id: int, frames: Ints) -> Bools:
    """Where anything was ever found absent, or an import has a tag."""
    spans = db.execute(
        f"""SELECT DISTINCT start, stop, step FROM tags JOIN origins USING (revision_id)
        WHERE video_id = ? AND {_NEAR} AND (is_present = {ABSENT} OR NOT is_personal)""",
        (video_id, int(frames[-1]), int(frames[0])),
    )
    looked = tags_from_intervals(frames, (TagInterval(0, True, range(*span)) for span in spans), 1)
    return np.asarray(looked[:, 0] != UNKNOWN)
