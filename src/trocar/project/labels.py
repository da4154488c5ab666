"""Classes, boxes and tags in the store. Outside it, a class is its position in `class_names`."""

import hashlib
import json
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from trocar.core.arrays import Bools, Ints
from trocar.core.boxes import NO_TRACK, Boxes
from trocar.core.frames import FrameLabels
from trocar.core.labels import LabelSet, class_key
from trocar.core.tags import ABSENT, PRESENT, UNKNOWN, TagInterval, Tags, tags_from_intervals
from trocar.project.store import Transaction
from trocar.project.videos import Video, list_videos

_ALL_FRAMES = range(2**63 - 1)
_NONE = Boxes.of()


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


def write_verdict(db: Transaction, revision: int, video_id: int, frame: int, box: Boxes, right: bool) -> None:
    """Judge one proposed box, in place of any earlier verdict on it."""
    place = (video_id, frame, _class_ids(db)[box.labels.item()], *box.xyxy[0].tolist())
    db.execute("DELETE FROM verdicts WHERE (video_id, frame, class_id, x1, y1, x2, y2) = (?, ?, ?, ?, ?, ?, ?)", place)
    db.execute(
        """INSERT INTO verdicts (video_id, frame, class_id, x1, y1, x2, y2, revision_id, is_right)
        VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)""",
        (*place, revision, right),
    )


def read_boxes(db: Transaction, video_id: int, span: range = _ALL_FRAMES) -> tuple[dict[int, Boxes], dict[int, Bools]]:
    """By frame, ascending: the boxes, and the classes that they cover."""
    label_of = _labels_by_id(db)
    covered: dict[int, Bools] = defaultdict(lambda: np.zeros(len(label_of), np.bool_))
    rows = defaultdict(list)
    for frame, class_id, x1, y1, x2, y2, *rest in db.execute(
        f"""SELECT frame, class_id, x1, y1, x2, y2, score, is_ignored, coalesce(track, {NO_TRACK})
        FROM current_coverage LEFT JOIN boxes USING (video_id, frame, class_id, revision_id)
        WHERE video_id = ? AND frame >= ? AND frame < ? ORDER BY frame, class_id, boxes.id""",
        (video_id, span.start, span.stop),
    ):
        covered[frame][label_of[class_id]] = True
        if x1 is not None:
            rows[frame].append(((x1, y1, x2, y2), label_of[class_id], *rest))
    return {frame: Boxes.of(*zip(*rows[frame], strict=True)) for frame in covered}, dict(covered)


def label_states(db: Transaction) -> dict[Video, str]:
    """By video, a digest that changes with its content, labels, split or stretches, or the time logged on it."""
    videos, classes = list_videos(db), _class_ids(db)
    states: dict[int, list[object]] = {v.id: [v.content_hash, v.fps, v.split, classes] for v in videos}
    # After a snapshot is restored, a revision's number comes again, but with another time.
    labels = """SELECT video_id, rows, numbers, created FROM revisions JOIN (SELECT video_id, count(*) AS rows,
        total(revision_id) AS numbers, max(revision_id) AS id FROM {} GROUP BY video_id) USING (id)"""
    for query in (
        *map(labels.format, ("coverage", "boxes", "tags", "verdicts")),
        "SELECT video_id, count(*), total(seconds) FROM work WHERE video_id NOT NULL GROUP BY video_id",
        "SELECT video_id, kind, start, stop FROM stretches",
    ):
        for video_id, *row in db.execute(query):
            states[video_id].append(row)
    return {video: hashlib.sha256(repr(states[video.id]).encode()).hexdigest() for video in videos}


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
    confirmed: dict[int, Boxes]
    """By frame, the proposals that a person has judged right."""
    rejected: dict[int, Boxes]
    imported_frames: list[int]
    """Those whose boxes came from a file, so that nobody timed them."""
    imported_intervals: list[TagInterval]

    @classmethod
    def read(cls, db: Transaction, video_id: int) -> Self:
        label_of = _labels_by_id(db)
        intervals = [
            (TagInterval(label_of[class_id], bool(present), range(*span)), imported)
            for class_id, present, imported, *span in db.execute(
                """SELECT class_id, is_present, import_id IS NOT NULL, start, stop, step FROM current_tags
                JOIN revisions ON revisions.id = revision_id WHERE video_id = ? ORDER BY current_tags.id""",
                (video_id,),
            )
        ]
        imported_frames = db.column(
            """SELECT DISTINCT frame FROM coverage JOIN revisions ON revisions.id = revision_id
            WHERE video_id = ? AND import_id IS NOT NULL""",
            video_id,
        )
        [revision] = db.column(
            """SELECT coalesce(max(revision_id), 0) FROM (SELECT video_id, revision_id FROM current_coverage
            UNION ALL SELECT video_id, revision_id FROM current_tags
            UNION ALL SELECT video_id, revision_id FROM verdicts) WHERE video_id = ?""",
            video_id,
        )
        return cls(
            len(label_of),
            *read_boxes(db, video_id),
            intervals=[interval for interval, _ in intervals],
            revision=revision,
            confirmed=_read_verdicts(db, video_id, right=True),
            rejected=_read_verdicts(db, video_id, right=False),
            imported_frames=imported_frames,
            imported_intervals=[interval for interval, imported in intervals if imported],
        )

    def only(self, frames: Ints) -> Self:
        """Forget the boxes on all other frames."""
        kept = np.intersect1d(frames, list(self.boxes), assume_unique=True).astype(np.int64).tolist()
        return replace(self, boxes={n: self.boxes[n] for n in kept}, covered={n: self.covered[n] for n in kept})

    def tags(self, frames: Ints) -> Tags:
        """The tags as given, frames × classes, whatever the boxes say."""
        first, last = frames[[0, -1]].tolist() if len(frames) else (0, 0)
        near = (each for each in self.intervals if each.frames.start <= last and first < each.frames.stop)
        return tags_from_intervals(frames, near, self.classes)

    def is_tagged(self, frames: Ints) -> Bools:
        """A verdict counts too: like a tag, it tells of a frame without boxing it."""
        judged = np.isin(frames, [*self.confirmed, *self.rejected])
        return np.asarray((self.tags(frames) != UNKNOWN).any(axis=1) | judged)

    def is_boxed(self, frames: Ints) -> Bools:
        return np.isin(frames, list(self.boxes))

    def knowledge(self, frames: Ints) -> list[FrameLabels]:
        known = []
        for frame, tags in zip(frames.tolist(), self.tags(frames), strict=True):
            boxes = self.boxes.get(frame, _NONE)
            covered = self.covered.get(frame, np.zeros(self.classes, np.bool_))
            if frame in self.confirmed:
                boxes = Boxes.join([boxes, _not_covered(self.confirmed[frame], covered)])
            tags[covered] = ABSENT
            tags[boxes.labels] = UNKNOWN  # an ignore region alone settles nothing
            tags[boxes.objects.labels] = PRESENT
            known.append(FrameLabels(boxes, covered, tags, _not_covered(self.rejected.get(frame, _NONE), covered)))
        return known


def _read_verdicts(db: Transaction, video_id: int, right: bool) -> dict[int, Boxes]:
    label_of, rows = _labels_by_id(db), defaultdict(list)
    query = "SELECT frame, class_id, x1, y1, x2, y2 FROM verdicts WHERE video_id = ? AND is_right = ? ORDER BY id"
    for frame, class_id, *xyxy in db.execute(query, (video_id, right)):
        rows[frame].append((xyxy, label_of[class_id]))
    return {frame: Boxes.of(*zip(*judged, strict=True)) for frame, judged in rows.items()}


def _not_covered(verdicts: Boxes, covered: Bools) -> Boxes:
    """Once a class is boxed on a frame, verdicts on it have nothing to add."""
    return verdicts[~covered[verdicts.labels]]


def _labels_by_id(db: Transaction) -> dict[int, int]:
    return {class_id: label for label, class_id in enumerate(_class_ids(db))}


def _class_ids(db: Transaction) -> list[int]:
    return db.column("SELECT id FROM classes ORDER BY id")
