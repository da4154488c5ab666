"""Classes, boxes and tags in the store. Outside it, a class is its position in `class_names`."""

import json
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from trocar.core.arrays import Bools, Ints
from trocar.core.boxes import NO_TRACK, Boxes
from trocar.core.frames import Knowledge
from trocar.core.labels import LabelSet, class_key
from trocar.core.tags import ABSENT, PRESENT, UNKNOWN, TagInterval, Tags, tags_from_intervals
from trocar.project.store import Transaction


def class_names(db: Transaction) -> list[str]:
    return [name for (name,) in db.execute("SELECT name FROM classes ORDER BY id")]


def merge_classes(db: Transaction, names: Sequence[str]) -> list[str]:
    """Add the classes that are new, and return the project's spelling of each name."""
    spelling = {class_key(name): name for name in class_names(db)}
    for name in names:
        if class_key(name) not in spelling:
            db.insert("classes", name=name)
            spelling[class_key(name)] = name
    return [spelling[class_key(name)] for name in names]


def begin_import(db: Transaction, sets: Iterable[LabelSet]) -> int:
    """Record an import, and return the revision for its labels."""
    files = json.dumps([{"path": str(labels.path), "format": labels.format} for labels in sets])
    return db.insert("revisions", import_id=db.insert("imports", files=files))


def write_boxes(db: Transaction, revision: int, video_id: int, frames: Mapping[int, tuple[Boxes, Bools]]) -> None:
    """Give each frame its boxes, in place of any earlier ones of the classes that they cover."""
    class_ids = _class_ids(db)
    for frame, (boxes, covered) in frames.items():
        db.executemany(
            "INSERT INTO coverage VALUES (?, ?, ?, ?)",
            [(video_id, frame, class_ids[label], revision) for label in np.flatnonzero(covered)],
        )
        columns = (boxes.labels, boxes.xyxy, boxes.scores, boxes.ignore, boxes.tracks)
        db.executemany(
            f"INSERT INTO boxes VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, nullif(?, {NO_TRACK}))",
            [
                (video_id, frame, class_ids[label], revision, *xyxy, *rest)
                for label, xyxy, *rest in zip(*(column.tolist() for column in columns), strict=True)
            ],
        )
        db.execute("DELETE FROM queue WHERE video_id = ? AND frame = ?", (video_id, frame))


def write_tags(db: Transaction, revision: int, video_id: int, intervals: Iterable[TagInterval]) -> None:
    class_ids = _class_ids(db)
    db.executemany(
        "INSERT INTO tags VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)",
        [
            (video_id, class_ids[tag.label], revision, tag.present, tag.frames.start, tag.frames.stop, tag.frames.step)
            for tag in intervals
        ],
    )


@dataclass(frozen=True)
class VideoLabels:
    """The labels that now hold on one video."""

    classes: int
    boxes: dict[int, Boxes]
    """By frame, ascending, for every frame on which some class is boxed."""
    covered: dict[int, Bools]
    intervals: list[TagInterval]
    revision: int
    """The latest that touched this video, or 0."""

    @classmethod
    def read(cls, db: Transaction, video_id: int) -> Self:
        label_of = {class_id: label for label, class_id in enumerate(_class_ids(db))}
        covered: dict[int, Bools] = defaultdict(lambda: np.zeros(len(label_of), np.bool_))
        rows = defaultdict(list)
        for frame, class_id, x1, y1, x2, y2, *rest in db.execute(
            f"""SELECT frame, class_id, x1, y1, x2, y2, score, is_ignored, coalesce(track, {NO_TRACK})
            FROM current_coverage LEFT JOIN boxes USING (video_id, frame, class_id, revision_id)
            WHERE video_id = ? ORDER BY frame, class_id, boxes.id""",
            (video_id,),
        ):
            covered[frame][label_of[class_id]] = True
            if x1 is not None:
                rows[frame].append(((x1, y1, x2, y2), label_of[class_id], *rest))
        intervals = [
            TagInterval(label_of[class_id], bool(present), range(*span))
            for class_id, present, *span in db.execute(
                "SELECT class_id, is_present, start, stop, step FROM current_tags WHERE video_id = ? ORDER BY id",
                (video_id,),
            )
        ]
        boxes = {frame: Boxes.of(*zip(*rows[frame], strict=True)) for frame in covered}
        [revision] = db.column(
            """SELECT coalesce(max(revision_id), 0) FROM (SELECT video_id, revision_id FROM current_coverage
            UNION ALL SELECT video_id, revision_id FROM current_tags) WHERE video_id = ?""",
            video_id,
        )
        return cls(len(label_of), boxes, dict(covered), intervals, revision)

    def only(self, frames: Ints) -> Self:
        """Forget the boxes on all other frames."""
        kept = np.intersect1d(frames, list(self.boxes), assume_unique=True).astype(np.int64).tolist()
        return replace(self, boxes={n: self.boxes[n] for n in kept}, covered={n: self.covered[n] for n in kept})

    def tags(self, frames: Ints) -> Tags:
        """The tags as given, frames × classes, whatever the boxes say."""
        return tags_from_intervals(frames, self.intervals, self.classes)

    def is_tagged(self, frames: Ints) -> Bools:
        return np.asarray((self.tags(frames) != UNKNOWN).any(axis=1))

    def is_boxed(self, frames: Ints) -> Bools:
        return np.isin(frames, list(self.boxes))

    def knowledge(self, frames: Ints) -> list[Knowledge]:
        known = []
        for frame, tags in zip(frames.tolist(), self.tags(frames), strict=True):
            boxes = self.boxes.get(frame, Boxes.of())
            covered = self.covered.get(frame, np.zeros(self.classes, np.bool_))
            tags[covered] = ABSENT
            tags[boxes.labels] = UNKNOWN  # an ignore region alone settles nothing
            tags[boxes.objects.labels] = PRESENT
            known.append(Knowledge(boxes, covered, tags))
        return known


def _class_ids(db: Transaction) -> list[int]:
    return db.column("SELECT id FROM classes ORDER BY id")
