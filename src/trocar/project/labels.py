"""Classes, boxes and tags in the store. Outside it, a class is its position in `class_names`."""

import hashlib
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from trocar.core.arrays import Bools, Ints
from trocar.core.boxes import Boxes
from trocar.core.frames import FrameLabels
from trocar.core.keypoints import KeypointSchema
from trocar.core.labels import class_key
from trocar.core.tags import ABSENT, PRESENT, UNKNOWN, TagInterval, Tags, tags_from_intervals
from trocar.project.box_rows import BOX_COLUMNS, BoxRows
from trocar.project.completion import complete_from_log
from trocar.project.point_names import read_schema
from trocar.project.replay import ALL_FRAMES, replay_boxes, replay_tags, tagged_present
from trocar.project.store import Transaction
from trocar.project.videos import Video, list_videos

_NONE = Boxes.of()


def class_names(db: Transaction) -> list[str]:
    return db.column("SELECT name FROM current_classes ORDER BY id")


def labels_by_id(db: Transaction) -> dict[int, int]:
    """In the order of `class_names`. A class's id stays the same whatever becomes of its name or of other classes."""
    return {class_id: label for label, class_id in enumerate(db.column("SELECT id FROM current_classes ORDER BY id"))}


def merge_classes(db: Transaction, names: Sequence[str]) -> list[str]:
    """Add the classes that are new, and return the project's spelling of each name."""
    spelling = {class_key(name): name for name in class_names(db)}
    for name in names:
        if class_key(name) not in spelling:
            db.insert("classes", name=name)
            spelling[class_key(name)] = name
    return [spelling[class_key(name)] for name in names]


def write_boxes(
    db: Transaction,
    revision: int,
    video_id: int,
    frames: Mapping[int, tuple[Boxes, Bools]],
    assumed: Mapping[int, Bools] | None = None,
) -> None:
    """Give each frame its boxes of the classes that they cover. `assumed` are those of them that a file never names."""
    codec = box_rows(db)
    class_ids = list(codec.label_of)
    db.executemany(
        "INSERT INTO coverage (video_id, frame, class_id, revision_id, is_assumed) VALUES (?, ?, ?, ?, ?)",
        (
            (video_id, frame, class_ids[label], revision, bool(assumed and assumed[frame][label]))
            for frame, (_, covered) in frames.items()
            for label in np.flatnonzero(covered).tolist()
        ),
    )
    db.executemany(
        f"INSERT INTO boxes (video_id, frame, revision_id, class_id, {BOX_COLUMNS}) VALUES (?{', ?' * 11})",
        ((video_id, frame, revision, *row) for frame, (boxes, _) in frames.items() for row in codec.encode(boxes)),
    )
    if db.column("SELECT is_assisted FROM revisions WHERE id = ?", revision) == [True]:
        rows = [(video_id, frame) for frame in frames]  # to be boxed afresh if they are held out
        db.executemany("INSERT OR IGNORE INTO queue (video_id, frame, score) VALUES (?, ?, 0)", rows)
    if frames:
        replay_boxes(db, video_id, range(min(frames), max(frames) + 1))


def box_rows(db: Transaction) -> BoxRows:
    return BoxRows(labels_by_id(db), read_schema(db))


def write_tags(
    db: Transaction, revision: int, video_id: int, intervals: Iterable[TagInterval], implied: bool = False
) -> None:
    """Tags that are only `implied`, since someone watched and marked nothing, give way to all others."""
    class_ids = list(labels_by_id(db))
    rows = [
        (video_id, class_ids[tag.label], revision, tag.present, tag.frames.start, tag.frames.stop, tag.frames.step)
        for tag in intervals
    ]
    if not rows:
        return
    insert = f"""INSERT INTO {{}} (video_id, class_id, revision_id, is_present, start, stop, step, is_implied)
        VALUES (?, ?, ?, ?, ?, ?, ?, {implied:d})"""
    found_before = tagged_present(db, video_id)
    db.executemany(insert.format("tags"), rows)
    if db.column("SELECT is_personal FROM origins WHERE revision_id = ?", revision) == [True]:
        db.executemany(insert.format("current_tags"), rows)  # as a replay would have it, without the wait
    else:
        replay_tags(db, video_id)
    span = range(min(row[4] for row in rows), max(row[5] for row in rows))
    replay_boxes(db, video_id, span if tagged_present(db, video_id) == found_before else ALL_FRAMES)


def write_verdict(db: Transaction, revision: int, video_id: int, frame: int, box: Boxes, right: bool) -> None:
    """Judge one proposed box. The latest verdict on a box holds."""
    db.execute(
        """INSERT INTO verdicts (video_id, frame, class_id, x1, y1, x2, y2, revision_id, is_right)
        VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)""",
        (video_id, frame, list(labels_by_id(db))[box.labels.item()], *box.xyxy[0].tolist(), revision, right),
    )
    replay_boxes(db, video_id, range(frame, frame + 1))


def read_boxes(db: Transaction, video_id: int, span: range = ALL_FRAMES) -> tuple[dict[int, Boxes], dict[int, Bools]]:
    """By frame, ascending: the boxes, and the classes that they cover."""
    codec = box_rows(db)
    label_of = codec.label_of
    where, place = "WHERE video_id = ? AND frame >= ? AND frame < ?", (video_id, span.start, span.stop)
    covered: dict[int, Bools] = defaultdict(lambda: np.zeros(len(label_of), np.bool_))
    for frame, class_id in db.execute(f"SELECT frame, class_id FROM current_coverage {where} ORDER BY frame", place):
        covered[frame][label_of[class_id]] = True
    rows = defaultdict(list)
    query = f"SELECT frame, class_id, {BOX_COLUMNS} FROM current_boxes {where} ORDER BY frame, class_id, id"
    for frame, *row in db.execute(query, place):
        rows[frame].append(row)
    boxes = {frame: codec.decode(rows[frame]) for frame in covered}
    if boxes and codec.schema.names:
        complete_from_log(db, video_id, boxes, codec)
    return boxes, dict(covered)


def read_intervals(
    db: Transaction, table: str, video_id: int, condition: str = "TRUE", *parameters: int
) -> list[TagInterval]:
    """From `tags` or `current_tags`. Implied ones come first, so that they give way to all others."""
    label_of = labels_by_id(db)
    rows = db.execute(
        f"""SELECT coalesce(merged_into, class_id), is_present, start, stop, step FROM {table} AS tag
        JOIN classes ON classes.id = class_id JOIN origins USING (revision_id)
        WHERE video_id = ? AND {condition} ORDER BY is_implied DESC, tag.id""",
        (video_id, *parameters),
    )
    return [TagInterval(label_of[class_id], bool(present), range(*span)) for class_id, present, *span in rows]


def label_states(db: Transaction) -> dict[Video, str]:
    """By video, a digest that changes with its content, labels, split or stretches, or the time logged on it."""
    videos, classes = list_videos(db), [*labels_by_id(db), *read_schema(db).by_class]
    states: dict[int, list[object]] = {v.id: [v.content_hash, v.fps, v.split, classes] for v in videos}
    # After a snapshot is restored, a revision's number comes again, but with another time.
    labels = """SELECT video_id, rows, numbers, created FROM revisions JOIN (SELECT video_id, count(*) AS rows,
        total(revision_id) AS numbers, max(revision_id) AS id FROM {} GROUP BY video_id) USING (id)"""
    for query in (
        *map(labels.format, ("coverage", "boxes", "tags", "verdicts", "drafts")),
        "SELECT video_id, count(*), total(seconds) FROM work WHERE video_id NOT NULL GROUP BY video_id",
        "SELECT video_id, kind, start, stop FROM stretches WHERE video_id IN (SELECT id FROM videos)",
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
    """Those whose first boxes came from a file, so that nobody timed them."""
    imported_intervals: list[TagInterval]
    keypoints: KeypointSchema
    """The project's. The boxes of a frame on which no point is labelled may have no columns for them."""

    @classmethod
    def read(cls, db: Transaction, video_id: int) -> Self:
        imported_frames = db.column(
            """SELECT frame FROM (SELECT frame, min(revision_id) AS revision_id FROM coverage WHERE video_id = ?
            GROUP BY frame) JOIN origins USING (revision_id) WHERE NOT is_personal""",
            video_id,
        )
        [revision] = db.column(
            """SELECT coalesce(max(revision_id), 0) FROM (SELECT video_id, revision_id FROM current_coverage
            UNION ALL SELECT video_id, revision_id FROM current_tags
            UNION ALL SELECT video_id, revision_id FROM verdicts) WHERE video_id = ?""",
            video_id,
        )
        return cls(
            len(labels_by_id(db)),
            *read_boxes(db, video_id),
            intervals=read_intervals(db, "current_tags", video_id),
            revision=revision,
            confirmed=_read_verdicts(db, video_id, right=True),
            rejected=_read_verdicts(db, video_id, right=False),
            imported_frames=imported_frames,
            imported_intervals=read_intervals(db, "tags", video_id, "NOT is_personal"),
            keypoints=read_schema(db),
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

    def frame_labels(self, frames: Ints) -> list[FrameLabels]:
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
    label_of, rows = labels_by_id(db), defaultdict(list)
    query = """SELECT frame, class_id, x1, y1, x2, y2 FROM current_verdicts
        WHERE video_id = ? AND is_right = ? ORDER BY id"""
    for frame, class_id, *xyxy in db.execute(query, (video_id, right)):
        rows[frame].append((xyxy, label_of[class_id]))
    return {frame: Boxes.of(*zip(*judged, strict=True)) for frame, judged in rows.items()}


def _not_covered(verdicts: Boxes, covered: Bools) -> Boxes:
    """Once a class is boxed on a frame, verdicts on it have nothing to add."""
    return verdicts[~covered[verdicts.labels]]
