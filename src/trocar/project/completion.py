"""Points and tracks often come in different files, so a box takes those that it lacks from other labels of its object.

This happens only on frames that have points, and as they are read, so that undoing either import leaves the other's.
"""

from collections import defaultdict
from dataclasses import replace
from itertools import groupby
from operator import itemgetter

import numpy as np

from trocar.core.boxes import NO_TRACK, Boxes, box_iou
from trocar.core.keypoints import UNLABELLED, padded_keypoints
from trocar.project.box_rows import BOX_COLUMNS, BoxRows
from trocar.project.replay import ASSISTED_AND_HELD_OUT
from trocar.project.store import Transaction

_SAME_OBJECT_IOU = 0.5


def completed(boxes: Boxes, other: Boxes) -> Boxes:
    """Where either has points, fill in the points and tracks that `boxes` lack from the same objects in `other`."""
    columns = max(boxes.keypoints.shape[1], other.keypoints.shape[1])
    if not (columns and len(boxes) and len(other)):
        return boxes
    overlap = box_iou(boxes.xyxy, other.xyxy) * (boxes.labels[:, None] == other.labels)
    best = overlap.argmax(axis=1)
    rows = np.arange(len(boxes))
    same = (overlap.argmax(axis=0)[best] == rows) & (overlap[rows, best] >= _SAME_OBJECT_IOU)
    ours, theirs = padded_keypoints(boxes.keypoints, columns), padded_keypoints(other.keypoints, columns)[best]
    lacking = same[:, None] & (ours[..., 2] == UNLABELLED)
    untracked = same & (boxes.tracks == NO_TRACK) & ~np.isin(other.tracks[best], boxes.tracks)
    return replace(
        boxes,
        keypoints=np.where(lacking[..., None], theirs, ours),
        tracks=np.where(untracked, other.tracks[best], boxes.tracks),
    )


def complete_from_log(db: Transaction, video_id: int, frames: dict[int, Boxes], rows: BoxRows) -> None:
    """The latest revision counts first, and none from before a person's, who has seen those and kept what was right."""
    log = db.execute(
        f"""SELECT frame, revision_id, is_personal, coalesce(merged_into, class_id), {BOX_COLUMNS}
        FROM boxes JOIN origins USING (revision_id) JOIN classes ON classes.id = class_id
        WHERE video_id = :video AND NOT {ASSISTED_AND_HELD_OUT.format("boxes")} AND frame IN (
            SELECT frame FROM boxes WHERE video_id = :video AND frame BETWEEN :first AND :last GROUP BY frame
            HAVING count(points) AND min(revision_id) < max(revision_id))
        ORDER BY frame, revision_id DESC, boxes.id""",
        {"video": video_id, "first": min(frames), "last": max(frames)},
    )
    settled: dict[int, list[int]] = defaultdict(list)
    for (frame, _, is_personal), group in groupby(log, itemgetter(0, 1, 2)):
        if frame in frames:
            other = rows.decode([row[3:] for row in group])
            other = replace(other, keypoints=padded_keypoints(other.keypoints, len(rows.schema.names)))
            frames[frame] = completed(frames[frame], other[~np.isin(other.labels, settled[frame])])
            if is_personal:
                settled[frame] += other.labels.tolist()
